cmake_minimum_required(VERSION 3.16)
project(consumer C CXX)

find_package(quern 0.1 REQUIRED COMPONENTS codec)

add_executable(with_shared consumer.cc)
target_link_libraries(with_shared PRIVATE quern::quern)

add_executable(with_static consumer.cc)
target_link_libraries(with_static PRIVATE quern::static)

add_executable(codec_shared from_files.c)
target_link_libraries(codec_shared PRIVATE quern::codec)

add_executable(codec_static from_files.c)
target_link_libraries(codec_static PRIVATE quern::codec_static)

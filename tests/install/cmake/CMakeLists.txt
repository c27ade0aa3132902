cmake_minimum_required(VERSION 3.16)
project(consumer CXX)

find_package(quern 0.1 REQUIRED)

add_executable(with_shared consumer.cc)
target_link_libraries(with_shared PRIVATE quern::quern)

add_executable(with_static consumer.cc)
target_link_libraries(with_static PRIVATE quern::static)

# A library of its own on the public headers alone, so that libquern gains no dependency.
codec_sources = files(
  'batch.c',
  'decode.c',
  'jpeg.c',
  'orientation.c',
  'png.c',
  'row_writer.c',
  'turn_rgb.c',
  'webp.c',
)

libquern_codec = library('quern-codec', codec_sources,
  dependencies: [quern_dep, format_libraries],
  gnu_symbol_visibility: 'hidden',
  version: meson.project_version(),
  soversion: 0,
  install_rpath: '$ORIGIN',
  install: true)

quern_codec_dep = declare_dependency(link_with: libquern_codec, dependencies: quern_dep)

# The fuzzer also reaches the hidden parsers of metadata. One file needs nothing of libquern.
quern_codec_internal_dep = declare_dependency(
  link_with: static_library('quern_codec_internal', build_by_default: false,
                            objects: libquern_codec.extract_all_objects(recursive: true)),
  include_directories: [public_include, include_directories('.')],
  dependencies: format_libraries)

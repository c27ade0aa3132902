test_files_dep = declare_dependency(sources: files('files.c'),
  compile_args: '-DSOURCE_ROOT="@0@"'.format(meson.project_source_root()),
  dependencies: [test_support_dep, dependency('zlib')])

# The codec's objects call the same copy of libquern as the tests do.
test('codec',
  executable('test_codec', 'samples.c', 'test_batch.c', 'test_decode.c', 'test_refusals.c',
    objects: libquern_codec.extract_all_objects(recursive: true),
    dependencies: [test_files_dep, format_libraries]),
  suite: 'codec',
  timeout: 120)

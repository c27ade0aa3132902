test('api', executable('test_api', 'test_tensor.c', dependencies: test_support_dep), suite: 'api')

if cc.has_header('dlpack/dlpack.h', required: tests_option.enabled() and not meson.is_cross_build())
  test('dlpack', executable('test_dlpack', 'test_dlpack.c', dependencies: test_support_dep),
    suite: 'api')
endif

test('presets', executable('test_presets', 'test_arrange.c', 'test_size_rules.c',
                           dependencies: test_support_dep),
  suite: 'api')

if not meson.is_cross_build()
  checksums = meson.project_source_root() / 'tests/frameworks/checksums.tsv'
  test('preset_checksums',
    executable('test_preset_checksums', 'test_preset_checksums.c',
               c_args: '-DRECORDED_CHECKSUMS="@0@"'.format(checksums),
               dependencies: [test_support_dep, dependency('zlib')]),
    suite: 'api')
endif

test('api', executable('test_api', 'test_tensor.c', dependencies: test_support_dep), suite: 'api')

# No filter may leave this one out: it is what shows that an emulated run tested its tier.
test('dispatch', executable('test_dispatch', 'test_dispatch.c', dependencies: test_support_dep),
  env: {'CRITERION_TEST_PATTERN': '*'}, suite: 'kernels')

if cc.has_header('dlpack/dlpack.h', required: tests_option.enabled() and not meson.is_cross_build())
  test('dlpack', executable('test_dlpack', 'test_dlpack.c', dependencies: test_support_dep),
    suite: 'api')
endif

test('presets', executable('test_presets', 'test_arrange.c', 'test_size_rules.c',
                           dependencies: test_support_dep),
  suite: 'api')

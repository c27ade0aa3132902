# No filter may leave this one out: it is what shows that an emulated run tested its tier.
test('dispatch', executable('test_dispatch', 'test_dispatch.c', dependencies: test_support_dep),
     env: {'CRITERION_TEST_PATTERN': '*'}, suite: 'kernels')

test('two-tap', executable('test_two_tap', 'test_two_tap.c', dependencies: test_support_dep),
     suite: 'kernels', timeout: 300)

test('references', executable('test_references', 'test_references.c', 'test_formulas.c',
                              'test_weights.c', dependencies: resize_trials_dep),
     suite: 'kernels', timeout: 300)

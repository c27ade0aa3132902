unfold_tests = executable('test_unfold', 'oracle.c', 'test_calls.c', 'test_geometry.c',
                          dependencies: test_support_dep)
test('unfold', unfold_tests, suite: 'kernels', timeout: 300)

unfold_large_tests = executable('test_unfold_large', 'oracle.c', 'test_large.c',
                                dependencies: test_support_dep)
test('unfold-large', unfold_large_tests, suite: 'large', timeout: 300, is_parallel: false)

test('unfold', executable('test_unfold', 'oracle.c', 'test_geometry.c',
                          dependencies: test_support_dep),
     suite: 'kernels', timeout: 300)

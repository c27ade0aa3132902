test('fold', executable('test_fold', 'oracle.c', 'test_calls.c', 'test_geometry.c',
                        dependencies: resize_trials_dep),
     suite: 'kernels', timeout: 300)

test('preprocess', executable('test_preprocess', 'test_refusals.c', 'test_plans.c',
                              'test_steps.c', dependencies: resize_oracle_dep),
     suite: 'api', timeout: 300)

preprocess_tests = executable('test_preprocess',
  'test_plans.c',
  'test_refusals.c',
  'test_reported.c',
  'test_steps.c',
  dependencies: resize_oracle_dep)
test('preprocess', preprocess_tests, suite: 'api', timeout: 300)

test('batches', executable('test_batches', 'batch_trials.c', 'test_batches.c',
                           dependencies: resize_oracle_dep),
     suite: 'api', timeout: 300)

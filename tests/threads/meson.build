threads_tests = executable('test_threads',
  'harness.c',
  'test_schedule.c',
  dependencies: test_support_dep)
test('threads', threads_tests, suite: 'threads', timeout: 300)

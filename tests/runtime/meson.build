runtime_tests = executable('test_runtime', harness, 'test_schedule.c', 'test_settings.c',
  dependencies: runner_dep)
test('runtime', runtime_tests, env: asan_env, suite: 'threads', timeout: 300)

balance_tests = executable('test_balance', harness, 'test_balance.c',
  link_args: '-Wl,--wrap=quern_schedule', dependencies: runner_dep)
test('balance', balance_tests, suite: 'threads')

grid_tests = executable('test_grid', harness, 'test_grid.c',
  link_args: '-Wl,--wrap=quern_schedule', dependencies: runner_dep)
test('grid', grid_tests, env: asan_env, suite: 'threads', timeout: 300)

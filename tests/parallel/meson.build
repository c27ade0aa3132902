runner_dep = test_support_dep
if get_option('b_sanitize') == 'thread'
  runner_dep = declare_dependency(sources: files('../support/support.c', 'tsan/runner.c'),
    include_directories: include_directories('tsan', '..'), dependencies: quern_internal_dep)
endif

# LeakSanitizer 14 can crash when it guesses at the thread-local storage of a dlopen'ed library.
asan_env = ['ASAN_OPTIONS=intercept_tls_get_addr=0']

harness = files('environment.c', 'harness.c')

threads_tests = executable('test_threads',
  harness,
  'host/test_placement.c',
  'host/test_quota.c',
  'real_job.c',
  'test_guest.c',
  'test_inheritance.c',
  'test_parallel_for.c',
  dependencies: runner_dep)
test('threads', threads_tests, env: asan_env, suite: 'threads', timeout: 300)

wraps = []
foreach name : ['aligned_alloc', 'calloc', 'free', 'pthread_create', 'sched_setaffinity']
  wraps += '-Wl,--wrap=' + name
endforeach
shortage_tests = executable('test_shortage', harness, 'test_shortage.c',
  link_args: wraps, dependencies: runner_dep)
test('shortage', shortage_tests, suite: 'threads', timeout: 300)

host_process = executable('host_process', 'real_job.c',
  'process/life.c', 'process/limits.c', 'process/main.c', 'process/scheduling.c',
  dependencies: [quern_dep, dependency('openmp'), dependency('threads')])
host_runs = {
  'exit during a job': ['exits', []],
  'OMP_PLACES': ['places', ['OMP_PLACES=threads']],
  'OMP_THREAD_LIMIT': ['results', ['OMP_THREAD_LIMIT=3', 'OMP_DYNAMIC=true']],
  'bad OMP values': ['results', ['OMP_NUM_THREADS=0', 'OMP_PROC_BIND=?', 'OMP_PLACES={']],
  'RLIMIT_NPROC': ['process_limit', []],
  'a stack that cannot exist': ['whole_team', ['OMP_STACKSIZE=1000000G']],
  'fork under OMP_PLACES': ['fork_with_places', ['OMP_PLACES=threads']],
  'fork under a list of OMP_PLACES': ['fork_with_listed_places', []],
  'GOMP_CPU_AFFINITY': ['gomp_cpu_affinity', []],
  'KMP_AFFINITY': ['kmp_affinity', []],
  'a confined child': ['confined_child', []],
  'a confined process': ['confined_process', []],
  'a confined team shrinks': ['confined_team_shrinks', []],
  'a cancelled caller': ['cancelled_caller', []],
  'a first caller of low priority': ['low_priority', []],
}
# ThreadSanitizer has a thread of its own, which keeps the process alive.
if get_option('b_sanitize') != 'thread'
  # glibc does not free a main thread's dlerror() state.
  no_leak_check = ['LSAN_OPTIONS=detect_leaks=0']
  host_runs += {'pthread_exit': ['main_thread_ends', no_leak_check],
                'pthread_exit after the team': ['main_thread_ends_last', no_leak_check],
                'a confined only thread': ['confined_only_thread', []]}
endif
# A sanitizer's allocator has locks of its own, which a fork can copy while another thread has them.
# It also holds freed memory back, and reserves terabytes of addresses.
if get_option('b_sanitize') == 'none'
  host_runs += {'fork at any moment': ['forks', []],
                'a thread for each request': ['thread_per_request', []]}
  foreach variable : ['OMP_STACKSIZE', 'GOMP_STACKSIZE', 'KMP_STACKSIZE']
    host_runs += {variable + ' under RLIMIT_AS': ['address_limit', [variable + '=512M']]}
  endforeach
endif
foreach name, run : host_runs
  test(name, host_process, args: run[0], env: run[1] + asan_env, suite: 'threads', timeout: 300)
endforeach

if get_option('default_library') != 'static'
  shared_quern = get_option('default_library') == 'both' ? libquern.get_shared_lib() : libquern
  unload = executable('unload', 'unload.c', include_directories: public_include,
    dependencies: [dependency('dl'), dependency('threads')])
  test('dlclose', unload, args: shared_quern, env: asan_env, suite: 'threads')
  # Without -z nodelete it is really unloaded, and leaves the topology behind as a leak.
  if get_option('b_sanitize') == 'none'
    plugin = shared_module('plugin', objects: libquern.extract_all_objects(recursive: true),
      dependencies: library_deps)
    test('dlclose of a serial plugin', unload, args: plugin, env: 'QUERN_NUM_THREADS=1',
      suite: 'threads')
  endif
endif

if have_command and not meson.is_cross_build()
  tools_tests = executable('test_tools', 'environment.c', 'test_tools.c',
    '../codec/files.c', '../command/harness.c', '../../tools/quern/tune/trial.c',
    c_args: ['-DQUERN_COMMAND="@0@"'.format(quern_command.full_path()),
             '-DSOURCE_ROOT="@0@"'.format(meson.project_source_root())],
    include_directories: include_directories('../../tools/quern'),
    dependencies: [test_support_dep, dependency('zlib')])
  test('info and tune', tools_tests, depends: quern_command, suite: 'threads', timeout: 120)
endif

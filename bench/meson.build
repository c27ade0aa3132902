# Each file adds its own cases; see shim.h.
bench_cases = files(
  'copy.c',
  'fold.c',
  'growth.c',
  'preprocess.c',
  'preprocess_options.c',
  'ratios.c',
  'resize.c',
  'unfold.c',
)

bench_args = []
bench_deps = []
if have_codec
  bench_cases += files('decode.c')
  bench_deps += [quern_codec_dep, dependency('libjpeg', include_type: 'system')]
  bench_args += '-DPHOTO="@0@"'.format(meson.project_source_root() / 'photos/rocket.jpg')
endif
if have_command
  bench_cases += files('command.c')
  bench_args += '-DQUERN_COMMAND="@0@"'.format(quern_command.full_path())
endif

executable('quern_bench', 'shim.cc', 'support.c', bench_cases,
  c_args: bench_args,
  link_depends: have_command ? quern_command : [],
  dependencies: [quern_dep, bench_deps, benchmark_dep, libm])

scaling_sources = files(
  'scaling/ceiling.c',
  'scaling/crew.c',
  'scaling/overhead.c',
  'scaling/pages.c',
  'scaling/replay.c',
  'scaling/sweep.c',
  'scaling/timing.c',
  'scaling/waking.c',
  'scaling/workload.c',
)

# It links the library's own objects, so that scaling/replay.c can stand in for the thread pool.
executable('quern_scaling', 'shim.cc', 'support.c', scaling_sources,
  link_args: '-Wl,--wrap=quern_pool_run',
  dependencies: [quern_internal_dep, benchmark_dep])

executable('quern_cliffs', 'cliffs.c', 'support.c', dependencies: [quern_dep, libm])

# Each file adds its own cases; see shim.h.
bench_cases = files(
  'copy.c',
  'growth.c',
  'preprocess.c',
  'resize.c',
  'unfold.c',
)

executable('quern_bench', 'shim.cc', 'support.c', bench_cases,
  dependencies: [quern_dep, benchmark_dep])

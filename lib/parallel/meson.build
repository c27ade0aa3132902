library_sources += files(
  'host/binding.c',
  'host/cpu_set.c',
  'host/placement.c',
  'host/quota.c',
  'host/topology.c',
  'openmp.c',
  'parallel_for.c',
  'process.c',
  'range.c',
  'scratch.c',
  'team.c',
  'wait.c',
)

command_sources = files(
  'cli/flags.c',
  'cli/names.c',
  'cli/report.c',
  'cli/values.c',

  'main.c',
)

quern_command = executable('quern', command_sources,
  dependencies: [quern_dep, libm],
  install_rpath: installed_rpath,
  install: true)

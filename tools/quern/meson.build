format_sources = files(
  'formats/npy_data.c',
  'formats/npy_header.c',
  'formats/picture.c',
  'formats/problem.c',
  'formats/write_png.c',
)

formats_dep = declare_dependency(sources: format_sources,
  include_directories: [public_include, include_directories('.')],
  dependencies: format_libraries)

command_sources = files(
  'cli/flags.c',
  'cli/names.c',
  'cli/report.c',
  'cli/values.c',

  'job/file_list.c',
  'job/job.c',
  'job/memory.c',
  'job/png_names.c',
  'job/sink.c',
  'job/source.c',
  'job/staging.c',
  'job/workers.c',

  'tune/trial.c',
  'tune/tune.c',
  'tune/workload.c',

  'info.c',
  'main.c',
  'preprocess.c',
  'resize.c',
  'resize_flags.c',
  'unfold.c',
)

quern_command = executable('quern', command_sources,
  dependencies: [quern_codec_dep, formats_dep, dependency('threads'), libm],
  install_rpath: installed_rpath,
  install: true)

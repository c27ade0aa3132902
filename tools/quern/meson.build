# Apart, for the fuzzer.
npy_dep = declare_dependency(
  sources: files('formats/npy_data.c', 'formats/npy_header.c', 'formats/problem.c'),
  include_directories: [public_include, include_directories('.')])

command_sources = files(
  'cli/flags.c',
  'cli/names.c',
  'cli/report.c',
  'cli/values.c',

  'formats/read_picture.c',
  'formats/write_jpeg.c',
  'formats/write_picture.c',
  'formats/write_png.c',
  'formats/write_webp.c',

  'job/file_list.c',
  'job/job.c',
  'job/job_flags.c',
  'job/library_problem.c',
  'job/memory.c',
  'job/output_names.c',
  'job/pictures.c',
  'job/sink.c',
  'job/source.c',
  'job/staging.c',

  'preprocess/preprocess.c',
  'preprocess/recipe.c',
  'preprocess/warnings.c',

  'tune/trial.c',
  'tune/tune.c',
  'tune/workload.c',

  'fold.c',
  'info.c',
  'main.c',
  'resize.c',
  'resize_flags.c',
  'unfold.c',
  'window_flags.c',
)

quern_command = executable('quern', command_sources,
  dependencies: [quern_codec_dep, npy_dep, format_libraries, dependency('threads'), libm],
  install_rpath: installed_rpath,
  install: true)

# The programs of docs/examples, built as a user's would be: against the public header alone.
examples = meson.project_source_root() / 'docs/examples'

# The expected outputs come from models of the arithmetic in numpy, never from Quern.
foreach name : ['first_resize', 'server', 'own_pool', 'tflite_operator', 'recipes']
  example = executable(name, examples / name + '.c',
    dependencies: [quern_dep, dependency('threads')])
  test(name, find_program('prints.sh'), args: [files(name + '.txt'), example], suite: 'examples')
endforeach

if have_codec and not meson.is_cross_build()
  photos = meson.project_source_root() / 'photos'
  test('from_files', find_program('prints.sh'),
    args: [files('from_files.txt'),
           executable('from_files', examples / 'from_files.c', dependencies: quern_codec_dep),
           photos / 'rocket.jpg', photos / 'README.md', photos / 'chelsea.png'],
    suite: 'examples')
endif

onnxruntime_library = dependency('', required: false)
if have_onnxruntime
  onnxruntime_library = cc.find_library('onnxruntime', dirs: onnxruntime_libdir, required: false)
endif
if onnxruntime_library.found()
  test('in_onnxruntime', find_program('prints.sh'),
    args: [files('in_onnxruntime.txt'),
           executable('in_onnxruntime', examples / 'in_onnxruntime.c',
                      dependencies: [onnxruntime_headers, onnxruntime_library]),
           onnxruntime_provider, examples / 'enlarge.onnx'],
    suite: 'onnxruntime')
endif

mpi_dep = dependency('mpi', language: 'c', required: get_option('mpi'), include_type: 'system')
if mpi_dep.found()
  mpi_resize = executable('mpi_resize', examples / 'mpi_resize.c',
    dependencies: [quern_dep, mpi_dep])
  if have_command
    test('mpi_resize', find_program('mpi.sh'),
      args: [mpi_resize, quern_command, meson.project_source_root() / 'photos'],
      suite: 'mpi', timeout: 120)
  endif
endif

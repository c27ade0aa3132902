package_dir = python.get_install_dir() / 'quern'

# On the stable ABI, with both libraries inside it and none of their symbols exported. It is also
# ONNX Runtime's plug-in, so that the wheel holds the kernels once.
shared_module('_core',
  files(
    'extension/arrow.c',
    'extension/batch.c',
    'extension/context.c',
    'extension/files.c',
    'extension/module.c',
    'extension/operations.c',
    'extension/plan.c',
    'extension/rules.c',
    'extension/settings.c',
    'extension/tensor.c',
  ),
  objects: have_onnxruntime ? onnxruntime_provider.extract_all_objects(recursive: false) : [],
  name_prefix: '',
  name_suffix: 'abi3.so',
  c_args: '-DPy_LIMITED_API=0x030b0000',
  dependencies: [python_dep, quern_codec_internal_dep, quern_internal_dep],
  link_args: ['-Wl,--exclude-libs,ALL', '-Wl,-z,nodelete'],
  gnu_symbol_visibility: 'hidden',
  install: true,
  install_dir: package_dir,
  install_tag: 'python-runtime')

install_subdir('quern',
  install_dir: python.get_install_dir(),
  exclude_files: '_core.abi3.so',
  exclude_directories: ['__pycache__', 'transformers/__pycache__'],
  install_tag: 'python-runtime')

# ONNX Runtime hands a plug-in its functions, so the provider needs only its headers.
onnxruntime_prefix = get_option('onnxruntime_prefix')

# Where the headers are in a release's archive, after `cmake --install`, and in conda-forge's package.
if onnxruntime_option.allowed()
  foreach prefix : onnxruntime_prefix != '' ? [onnxruntime_prefix] : ['/usr/local', '/usr']
    foreach folder : ['include', 'include/onnxruntime', 'include/onnxruntime/core/session']
      if not have_onnxruntime and import('fs').exists(prefix / folder / 'onnxruntime_c_api.h')
        onnxruntime_headers = declare_dependency(compile_args: ['-idirafter', prefix / folder])
        onnxruntime_libdir = prefix / 'lib'
        have_onnxruntime = cc.get_define('ORT_API_VERSION', dependencies: onnxruntime_headers,
                                         prefix: '#include <onnxruntime_c_api.h>').to_int() >= 24
      endif
    endforeach
  endforeach
endif
onnxruntime_option.require(have_onnxruntime,
  error_message: 'no headers of ONNX Runtime 1.24 or later; -Donnxruntime_prefix names their folder')
if not have_onnxruntime
  subdir_done()
endif

onnxruntime_provider = shared_module('onnxruntime_providers_quern',
  files(
    'choose.c',
    'element.c',
    'factory.c',
    'general.c',
    'geometry.c',
    'graph.c',
    'images.c',
    'kernel.c',
    'neighbours.c',
    'ort.c',
    'plan_cache.c',
    'provider.c',
    'resize.c',
  ),
  dependencies: [quern_dep, onnxruntime_headers, dependency('threads'), libm],
  # ONNX Runtime's threads outlive the plug-in, and a static libquern frees their scratch at exit.
  link_args: ['-Wl,--exclude-libs,ALL', '-Wl,-z,nodelete', '-Wl,--no-undefined'],
  gnu_symbol_visibility: 'hidden',
  install_rpath: '$ORIGIN',
  install: true)

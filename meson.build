project('quern', 'c',
  version: '0.2.0',
  meson_version: '>=1.0.1',
  default_options: ['c_std=c11', 'buildtype=release', 'b_ndebug=if-release', 'warning_level=2',
                    'default_library=both', 'cpp_std=c++14'])

cc = meson.get_compiler('c')

# Results must not depend on the compiler, so each fused multiply-add is written by hand.
# Nothing traps, and until GCC is told so it vectorizes no loop that compares floats.
add_project_arguments('-D_GNU_SOURCE', '-ffp-contract=off', '-fno-math-errno', '-fno-trapping-math',
                      '-Wshadow', '-Wmissing-prototypes', '-Wvla', language: 'c')

public_include = include_directories('include')

tools_option = get_option('tools').disable_auto_if(meson.is_subproject())
tests_option = get_option('tests').disable_auto_if(meson.is_subproject())
benchmarks_option = get_option('benchmarks').disable_auto_if(meson.is_subproject())
onnxruntime_option = get_option('onnxruntime').disable_auto_if(meson.is_subproject())

if get_option('python')
  subdir('python/prerequisites')
endif

subdir('lib')

# The command reads its pictures through the codec, so asking for it asks for both. So
# do the Python package and the Triton backend.
codec_option = get_option('codec').disable_auto_if(meson.is_subproject())
if tools_option.enabled()
  codec_option = tools_option
elif get_option('python') or get_option('triton').enabled()
  codec_option = true
endif
format_libraries = []
have_codec = true
foreach name : ['libjpeg', 'libpng', 'libwebp', 'libwebpdemux', 'libexif']
  format_libraries += dependency(name, required: codec_option, include_type: 'system')
  have_codec = have_codec and format_libraries[-1].found()
endforeach
if have_codec
  subdir('lib/codec')
endif
subdir('packaging')

have_command = have_codec and tools_option.allowed()
if have_command
  subdir('tools/quern')
endif

have_onnxruntime = false
if onnxruntime_option.allowed() or get_option('triton').allowed()
  subdir('integrations')
endif

if get_option('python')
  subdir('python')
endif

if dependency('criterion', required: tests_option).found()
  subdir('tests')
endif

benchmark_dep = dependency('benchmark', required: benchmarks_option, include_type: 'system')
if benchmark_dep.found() and add_languages('cpp', required: benchmarks_option, native: false)
  subdir('bench')
endif

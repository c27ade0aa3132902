project('quern', 'c',
  version: '0.1.0',
  meson_version: '>=1.0.1',
  default_options: ['c_std=c11', 'buildtype=release', 'b_ndebug=if-release', 'warning_level=2',
                    'default_library=both'])

cc = meson.get_compiler('c')

# Results must not depend on the compiler, so each fused multiply-add is written by hand.
add_project_arguments('-D_GNU_SOURCE', '-ffp-contract=off', '-fno-math-errno', '-Wshadow',
                      '-Wmissing-prototypes', '-Wvla', language: 'c')

public_include = include_directories('include')

subdir('lib')
subdir('tests')

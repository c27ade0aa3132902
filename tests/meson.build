recorded_vectors = meson.current_source_dir() / 'resample/vectors.tsv'

test_support_dep = declare_dependency(
  link_whole: static_library('test_support', 'support/support.c', 'simd/tiers.c',
                             'support/emulator.c', 'support/vectors_path.c',
                             c_args: '-DRECORDED_VECTORS="@0@"'.format(recorded_vectors),
                             dependencies: [dependency('criterion'), quern_internal_dep]),
  include_directories: include_directories('.'),
  dependencies: [dependency('criterion'), quern_internal_dep])

if get_option('b_sanitize').contains('address')
  test_support_dep = declare_dependency(
    link_whole: static_library('leak_check', 'support/leak_check.c',
                               dependencies: quern_internal_dep),
    link_args: '-Wl,--wrap=criterion_internal_test_main,--wrap=quern_openmp_region',
    dependencies: test_support_dep)
  executable('planted_leak', 'support/planted_leak.c', dependencies: test_support_dep)
endif

# The suite "large" needs gigabytes, so it runs only when `--suite large` asks for it.
add_test_setup('quick', exclude_suites: 'large', is_default: true)

subdir('api')
subdir('examples')
subdir('resample')
subdir('simd')
subdir('api/preprocess')
subdir('memory')
subdir('parallel')
subdir('runtime')
subdir('unfold')
subdir('fold')

if have_codec and not meson.is_cross_build()
  subdir('codec')
endif
if have_command and not meson.is_cross_build()
  subdir('command')
endif
subdir('fuzz')

private_include = include_directories('.')
libm = cc.find_library('m', required: false)
library_deps = [dependency('openmp'), dependency('hwloc', version: '>=2.5'), dependency('threads'), libm]

# Each folder includes only those before it; `./dev lint` checks that.
library_sources = []
subdir('base')
subdir('tensor')
subdir('parallel')
subdir('simd')
subdir('runtime')
subdir('filter')
subdir('resample')
subdir('unfold')
subdir('fold')
subdir('api')

libquern = library('quern', library_sources,
  objects: tier_objects,
  c_args: ['-DQUERN_VERSION_TEXT="@0@"'.format(meson.project_version())] + tier_defines,
  include_directories: [public_include, private_include],
  dependencies: library_deps,
  # A team's threads run the library's code, so dlclose must leave it in place.
  link_args: '-Wl,-z,nodelete',
  gnu_symbol_visibility: 'hidden',
  version: meson.project_version(),
  soversion: 0, # for good: no release breaks an earlier one's programs
  install: true)

quern_dep = declare_dependency(link_with: libquern, include_directories: public_include)

# Tests reach hidden symbols by linking the objects themselves.
quern_internal_dep = declare_dependency(
  link_with: static_library('quern_internal', build_by_default: false,
                            objects: libquern.extract_all_objects(recursive: true)),
  include_directories: [public_include, private_include],
  dependencies: library_deps)

# How other builds find Quern: as a subproject, through pkg-config, and through CMake.
meson.override_dependency('quern', quern_dep)

install_headers('../include/quern/quern.h', '../include/quern/dlpack.h',
  '../include/quern/preset.h', subdir: 'quern')

import('pkgconfig').generate(libquern,
  libraries_private: '-Wl,-z,nodelete',
  description: 'Resize, unfold and preprocess NCHW and NHWC tensors on the CPU')

if have_codec
  meson.override_dependency('quern-codec', quern_codec_dep)
  install_headers('../include/quern/codec.h', subdir: 'quern')
  import('pkgconfig').generate(libquern_codec,
    requires: libquern,
    description: 'JPEG, PNG and WebP files to upright pixels, or to the input of a model')
endif

# Installed files find each other by relative paths, so that the tree can be moved.
to_prefix = {}
foreach folder : ['bindir', 'libdir']
  path = '.'
  foreach part : get_option(folder).split('/')
    path = path / '..'
  endforeach
  to_prefix += {folder: get_option(folder).startswith('/') ? get_option('prefix') : path}
endforeach
installed_rpath = '$ORIGIN' / to_prefix['bindir'] / get_option('libdir')

# Meson's own module for CMake packages would make CMake a dependency of the build.
foreach name : ['quern-config.cmake', 'quern-config-version.cmake']
  configure_file(input: name + '.in', output: name,
    install_dir: get_option('libdir') / 'cmake/quern',
    configuration: {
      'version': meson.project_version(),
      'libraries': get_option('default_library'),
      'includedir': to_prefix['libdir'] / get_option('includedir'),
      'codec': have_codec.to_string(),
      'openmp': cc.get_id() == 'clang' ? '-fopenmp=libomp' : '-lgomp',
      'pointer_bytes': cc.sizeof('void *'),
    })
endforeach

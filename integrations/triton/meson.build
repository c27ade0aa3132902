# Both libraries are inside it, and none of their symbols is exported. It gets their objects, but
# not their private headers.
triton_libraries = []
foreach library : [quern_codec_internal_dep, quern_internal_dep]
  triton_libraries += library.partial_dependency(links: true, link_args: true)
endforeach

shared_module('triton_quern',
  files(
    'backend.c',
    'choices.c',
    'config.c',
    'context.c',
    'errors.c',
    'images.c',
    'model.c',
    'response.c',
    'settings.c',
    'tensors.c',
    'values.c',
  ),
  include_directories: public_include,
  dependencies: [triton_libraries, jansson_dep, dependency('threads'), libm],
  link_args: ['-Wl,--exclude-libs,ALL', '-Wl,-z,nodelete'],
  gnu_symbol_visibility: 'hidden',
  install: true,
  install_dir: 'backends/quern',
  install_tag: 'triton')

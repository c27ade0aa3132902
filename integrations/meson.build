# Plug-ins for inference servers, each optional, and each on the public headers alone.

jansson_dep = dependency('jansson', required: get_option('triton'), include_type: 'system')
if jansson_dep.found() and have_codec
  subdir('triton')
endif

subdir('onnxruntime')

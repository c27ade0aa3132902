test_support_dep = declare_dependency(
  link_whole: static_library('test_support', 'support/support.c',
                             dependencies: [dependency('criterion'), quern_internal_dep]),
  include_directories: include_directories('.'),
  dependencies: [dependency('criterion'), quern_internal_dep])

subdir('api')
subdir('threads')

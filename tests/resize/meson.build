resize_trials_dep = declare_dependency(
  link_with: static_library('resize_trials', 'arrays.c', 'tiers.c', 'trials.c',
                            dependencies: test_support_dep.partial_dependency(
                              compile_args: true, includes: true)),
  dependencies: test_support_dep)

foreach name : ['vectors', 'twins']
  test(name, executable('test_' + name, 'test_@0@.c'.format(name), dependencies: resize_trials_dep),
       suite: 'kernels', timeout: 300)
endforeach

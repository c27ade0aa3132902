test_headers_dep = test_support_dep.partial_dependency(compile_args: true, includes: true)

resize_trials_dep = declare_dependency(
  link_with: static_library('resize_trials', 'arrays.c', 'trials.c',
                            dependencies: test_headers_dep),
  dependencies: test_support_dep)

test('vectors', executable('test_vectors', 'test_vectors.c', dependencies: resize_trials_dep),
     suite: 'kernels', timeout: 300)

resize_oracle_dep = declare_dependency(
  link_with: static_library('resize_oracle', 'oracle.c', dependencies: test_headers_dep),
  dependencies: resize_trials_dep)

resize_tests = executable('test_resize',
  'test_accuracy.c',
  'test_area.c',
  'test_boxes.c',
  'test_conversions.c',
  'test_onnx.c',
  'test_refusals.c',
  'test_reported.c',
  'test_same_bytes.c',
  'test_strips.c',
  dependencies: resize_oracle_dep)
test('resize', resize_tests, suite: 'api', timeout: 300)

test('resize-large', executable('test_resize_large', 'test_large.c', dependencies: resize_trials_dep),
     suite: 'large', timeout: 300, is_parallel: false)

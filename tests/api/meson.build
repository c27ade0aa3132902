test('api', executable('test_api', 'test_tensor.c', dependencies: test_support_dep), suite: 'api')

memory_wraps = []
foreach name : ['aligned_alloc', 'calloc', 'free', 'malloc', 'realloc']
  memory_wraps += '-Wl,--wrap=' + name
endforeach

test('memory', executable('test_memory', 'ledger.c', 'test_memory.c', '../parallel/harness.c',
                          link_args: memory_wraps,
                          dependencies: resize_trials_dep),
     suite: 'api', timeout: 300)

# Sanitizers and unoptimized code have far larger frames.
if get_option('b_sanitize') == 'none' and get_option('optimization') in ['2', '3']
  test('stack', executable('test_stack', 'test_stack.c', dependencies: resize_trials_dep),
       suite: 'api', timeout: 300)
endif

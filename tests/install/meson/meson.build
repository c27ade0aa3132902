project('consumer', 'c')

executable('first_resize', 'first_resize.c', dependencies: dependency('quern'))

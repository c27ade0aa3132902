library_sources += files(
  'arithmetic.c',
  'arithmetic_table.c',
  'axis.c',
  'weights.c',
  'windows.c',
)

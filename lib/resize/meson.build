library_sources += files(
  'arithmetic.c',
  'arithmetic_table.c',
  'axis.c',
  'conversions.c',
  'convolution_plan.c',
  'convolution_run.c',
  'resize.c',
  'resizer.c',
  'two_tap_plan.c',
  'two_tap_run.c',
  'weights.c',
  'windows.c',
)

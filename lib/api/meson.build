library_sources += files(
  'context_report.c',
  'conversions.c',
  'fit.c',
  'preprocess.c',
  'resize.c',
  'unfold.c',
)

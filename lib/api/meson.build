library_sources += files(
  'arrange.c',
  'context_report.c',
  'conversions.c',
  'fit.c',
  'fold.c',
  'parallel_for.c',
  'preprocess.c',
  'preprocess_checks.c',
  'presets.c',
  'resize.c',
  'size_rules.c',
  'unfold.c',
)

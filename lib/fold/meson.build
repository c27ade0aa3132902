library_sources += files(
  'elements.c',
  'plan.c',
  'run.c',
  'strip.c',
  'taps.c',
)

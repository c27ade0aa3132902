library_sources += files(
  'addressing.c',
  'converter.c',
  'convolution_horizontal.c',
  'convolution_plan.c',
  'convolution_planes.c',
  'convolution_run.c',
  'extrapolation.c',
  'resampler.c',
  'sink.c',
  'source.c',
  'two_tap_plan.c',
  'two_tap_run.c',
)

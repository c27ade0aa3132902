library_sources += files(
  'convolution_horizontal.c',
  'convolution_plan.c',
  'convolution_run.c',
  'pixel_sink.c',
  'resampler.c',
  'two_tap_plan.c',
  'two_tap_run.c',
)

library_sources += files(
  'dtype.c',
  'fp_mode.c',
  'status.c',
)

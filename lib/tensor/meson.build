library_sources += files(
  'dlpack.c',
  'view.c',
)

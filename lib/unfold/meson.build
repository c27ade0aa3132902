library_sources += files(
  'geometry.c',
  'lines.c',
  'unfold.c',
)

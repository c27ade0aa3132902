library_sources += files(
  'geometry.c',
  'lines.c',
  'pixels.c',
  'planes_plan.c',
  'planes_run.c',
  'unfold.c',
)

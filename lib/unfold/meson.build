library_sources += files(
  'copy.c',
  'geometry.c',
  'lines.c',
  'pixels_plan.c',
  'pixels_run.c',
  'planes_plan.c',
  'planes_run.c',
  'unfold.c',
)

library_sources += files(
  'call.c',
  'context.c',
  'grid.c',
  'partition.c',
  'plan.c',
  'schedule.c',
  'settings.c',
)

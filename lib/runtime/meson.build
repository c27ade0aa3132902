library_sources += files(
  'batch.c',
  'call.c',
  'context.c',
  'partition.c',
  'plan.c',
  'schedule.c',
  'settings.c',
)

/* A call over many images of any sizes: every one is checked before any is written. */
#ifndef QUERN_BATCH_H
#define QUERN_BATCH_H

#include "schedule.h"

/* Checks one member of the batch, and gives its work. Runs in the default floating-point mode. */
typedef quern_status measure_fn(const void *job, size_t index, struct piece *piece);

/* A message about one of the `count` starts with `member` and its index, unless that is NULL. */
quern_status quern_run_batch(quern_context *context, size_t count, const char *member,
                             measure_fn *measure, share_fn *run, const void *job);

#endif

/* A call over many images of any sizes: every one is checked before any is written. */
#ifndef QUERN_RUNTIME_BATCH_H
#define QUERN_RUNTIME_BATCH_H

#include "runtime/schedule.h"

/* Checks one member of the batch, and gives its work. Runs in the default floating-point mode. */
typedef quern_status measure_fn(const void *job, size_t index, struct task *task);

/* A message about one of the `count` starts with `member` and its index, unless that is NULL. */
quern_status quern_run_batch(quern_context *context, size_t count, const char *member,
                             measure_fn *measure, range_fn *run, const void *job);

#endif

/* The clock, rates and medians. */
#ifndef QUERN_BENCH_SCALING_TIMING_H
#define QUERN_BENCH_SCALING_TIMING_H

#include <stddef.h>

/* `thread` tells a crew's threads apart, and is 0 elsewhere. */
typedef void task_fn(void *argument, int thread);

/* In seconds. */
double now(void);

/* Calls a second, back to back for at least `seconds`, after one call to warm up. */
double rate_of(task_fn *task, void *argument, int thread, double seconds);

/* Sorts the values. */
double median(double *values, size_t count);

#endif

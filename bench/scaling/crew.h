/* Plain threads that do what Quern's are compared with, on the CPUs that a context would use. */
#ifndef QUERN_BENCH_SCALING_CREW_H
#define QUERN_BENCH_SCALING_CREW_H

#include "support.h"
#include "timing.h"

struct crew;

/* As many threads as `context` has, each pinned as the context's own would be. */
struct crew *crew_start(const quern_context *context);

int crew_threads(const struct crew *crew);

/* Calls `task` once on each thread, and waits for them all. */
void crew_run(struct crew *crew, task_fn *task, void *argument);

/* The mean of the threads' rate_of(task), all at once. A slow thread holds no other back, as if the
 * work were perfectly balanced. */
double crew_rate(struct crew *crew, task_fn *task, void *argument, double seconds);

void crew_end(struct crew *crew);

#endif

/* Plain threads that do what Quern's are compared with, on the CPUs that a context would use. */
#ifndef QUERN_BENCH_SCALING_CREW_H
#define QUERN_BENCH_SCALING_CREW_H

#include "support.h"

struct crew;

/* As many threads as `context` has, each pinned as the context's own would be. */
struct crew *crew_start(const quern_context *context);

/* Calls `task` once on each thread, and waits for them all. */
void crew_run(struct crew *crew, void (*task)(void *argument, int thread), void *argument);

void crew_end(struct crew *crew);

/* Pages that nobody has touched, so that each will lie near the thread that writes it first. */
void *untouched_memory(int64_t bytes);
void release_memory(void *memory, int64_t bytes);

#endif

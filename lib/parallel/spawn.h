/* Making a team's threads in a way that the host survives. */
#ifndef QUERN_PARALLEL_SPAWN_H
#define QUERN_PARALLEL_SPAWN_H

#include "parallel/openmp.h"

/* Runs `body` on up to `threads` <= MAX_CPUS threads, with the caller as thread 0, and returns when
 * all have. They are an OpenMP region if `prefers_openmp` and the runtime is sure to get them,
 * since it ends the process when it does not. Otherwise they are as many POSIX threads as can be
 * had. */
void quern_spawn(int threads, bool prefers_openmp, region_fn *body, void *argument);

#endif

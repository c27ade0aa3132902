/* Every dealing with the OpenMP runtime, which the host may be using too. */
#ifndef QUERN_PARALLEL_OPENMP_H
#define QUERN_PARALLEL_OPENMP_H

#include "parallel/host/cpu_set.h"

/* Starts the runtime, if the host has not, and gives its limit on threads. libomp confines all its
 * threads for good to the CPUs of the thread that starts it, so that thread must be one of the
 * host's, and not a team's leader. The caller's affinity is kept. */
int quern_openmp_start(void);

/* Gives the union of OpenMP's places; false if it binds no threads. `*binds_main` is whether the
 * main thread's affinity is OpenMP's doing. The caller's affinity is kept. */
bool quern_openmp_places(struct cpu_set *set, bool *binds_main);

/* False inside one of the host's regions, and once the process is exiting. A thread that is
 * `in_job` may be inside a team's region, which does not count. */
bool quern_openmp_allows_team(bool in_job);

typedef void region_fn(void *argument, int thread, int threads);

/* Runs `body` on each thread of a new region, which may be smaller than `threads`. Whoever
 * makes `body` return must hold the exit back until this thread has ended. */
void quern_openmp_region(int threads, region_fn *body, void *argument);

#endif

/* What the host's threads have been given: a priority, and CPUs. */
#ifndef QUERN_PARALLEL_HOST_THREADS_H
#define QUERN_PARALLEL_HOST_THREADS_H

#include "parallel/host/cpu_set.h"

/* The kernel's id of the calling thread. */
pid_t quern_thread_id(void);

struct priority {
    int policy, nice;
    struct sched_param realtime;
};

/* The process's priority: of all its threads', the nearest to the default. False if the caller's is
 * lower, since its new threads would inherit that, and only a privileged one could raise it. */
bool quern_priority_of_process(struct priority *priority);

/* For the calling thread. */
void quern_priority_set(const struct priority *priority);

/* How many threads the process has if none of them may run outside `set`; else 0. */
int quern_threads_within(const struct cpu_set *set);

#endif

/* Keeps the workers of a team on their CPUs. Wherever the kernel refuses, they go on unpinned. */
#ifndef QUERN_PARALLEL_HOST_BINDING_H
#define QUERN_PARALLEL_HOST_BINDING_H

#include "parallel/host/topology.h"

/* Where a team's threads may run. It outlives the team. */
struct cpu_domain {
    const struct topology *topology;
    struct cpu_set allowed;
    struct cpu *cpus;  /* one for each thread, the caller's first; NULL if they are not pinned */
    bool openmp_binds; /* OMP_PROC_BIND or OMP_PLACES binds them instead */
};

struct binding;

/* NULL if memory ran out. To be freed. */
struct binding *quern_binding_create(const struct cpu_domain *domain, int workers);

/* Before the workers start, which in a forked child is for the second time. */
void quern_binding_reset(struct binding *binding);

/* Lets the calling thread run on all the allowed CPUs, and no others. */
void quern_binding_confine(const struct binding *binding);

/* Puts the calling thread where `worker` belongs. */
void quern_binding_bind_self(struct binding *binding, int worker);

/* Callers are never pinned, so one may be running on a worker's core while the CPU that was left
 * for it lies idle. That worker then moves there. */
void quern_binding_avoid_caller(struct binding *binding);

/* A caller that is about to sleep offers its CPU to a pinned worker, which may be waiting for its
 * own with work in hand. The kernel moves it only if so. The worker later takes its pin back. */
void quern_binding_widen_pin(struct binding *binding, int worker);
void quern_binding_restore_pin(struct binding *binding, int worker);

/* The kernel often wakes an unpinned thread on its waker's CPU, where it waits for milliseconds. So
 * the waker bars a sleeping worker from that CPU and the caller's, and once awake the worker lifts
 * the bar. */
void quern_binding_before_wake(const struct binding *binding, int worker);
void quern_binding_after_wake(const struct binding *binding);

#endif

/* Keeps the workers of a team on their CPUs. Wherever the kernel refuses, they go on unpinned.
 *
 * The affinity of the team's leader is set once, so any later change to it comes from outside, as
 * by `taskset -a`. No worker is ever moved beyond it. */
#ifndef QUERN_PARALLEL_HOST_BINDING_H
#define QUERN_PARALLEL_HOST_BINDING_H

#include "parallel/host/topology.h"

/* Where a team's threads may run. It outlives the team. */
struct cpu_domain {
    const struct topology *topology;
    struct cpu_set allowed;
    struct cpu *cpus;  /* one for each thread, the caller's first; NULL if they are not pinned */
    bool openmp_binds; /* the OpenMP runtime binds them instead */
    /* A process's only thread that moves to a single CPU has confined it, and not pinned itself. */
    bool follows_only_thread;
};

struct binding;

/* NULL if memory ran out. To be freed. */
struct binding *quern_binding_create(const struct cpu_domain *domain, int workers);

/* Before the leader starts, which in a forked child is for the second time. */
void quern_binding_reset(struct binding *binding);

/* Gives the leader the allowed CPUs. False if it gets others, since the process has been confined.
 */
bool quern_binding_confine_leader(const struct binding *binding);

/* The same, once OpenMP has done its own binding. The workers wait for this. */
void quern_binding_bind_leader(struct binding *binding);

/* Puts the calling thread where `worker` belongs, and at the end back where it was. */
void quern_binding_bind_worker(struct binding *binding, int worker);
void quern_binding_unbind_worker(struct binding *binding, const struct cpu_set *previous);

/* The CPUs that were last seen to be left, if the process has been confined; else MAX_CPUS. */
int quern_binding_cpus_left(const struct binding *binding);

/* Callers are never pinned, so one may be running on a worker's core while the CPU that was left
 * for it lies idle. That worker then moves there. */
void quern_binding_avoid_caller(struct binding *binding);

/* A caller that is about to sleep offers its CPU to a pinned worker, which may be waiting for its
 * own with work in hand. The kernel moves it only if so. The worker later restores its pin. */
void quern_binding_widen_pin(struct binding *binding, int worker);
void quern_binding_restore_pin(struct binding *binding, int worker);

/* The kernel often wakes an unpinned thread on its waker's CPU, where it waits for milliseconds. So
 * the waker bars a sleeping worker from that CPU and the caller's, and once awake the worker lifts
 * the bar. Any worker that wakes also counts the CPUs that are left. */
void quern_binding_before_wake(struct binding *binding, int worker);
void quern_binding_after_wake(struct binding *binding);

#endif

/* Keeps the members of a team on their CPUs. Wherever the kernel refuses, they go on unpinned. */
#ifndef QUERN_PARALLEL_HOST_BINDING_H
#define QUERN_PARALLEL_HOST_BINDING_H

#include "parallel/host/topology.h"

/* Where a team's threads may run. It outlives the team. */
struct territory {
    const struct topology *topology;
    struct cpu_set allowed;
    struct cpu *places; /* one for each thread, the caller's first; NULL if they are not pinned */
    bool openmp_binds;  /* OMP_PROC_BIND or OMP_PLACES places them instead */
};

struct binding;

/* NULL if memory ran out. To be freed. */
struct binding *quern_binding_create(const struct territory *territory, int members);

/* Before the members start, which in a forked child is for the second time. */
void quern_binding_reset(struct binding *binding);

/* Lets the calling thread run on all the allowed CPUs, and no others. */
void quern_binding_confine(const struct binding *binding);

/* Puts the calling thread where `member` belongs. */
void quern_binding_settle(struct binding *binding, int member);

/* Callers are never pinned, so one may be running on a member's core while the place that was left
 * for it lies idle. That member then moves there. */
void quern_binding_make_room(struct binding *binding);

/* A caller that is about to sleep offers its CPU to a pinned member, which may be waiting for its
 * own with work in hand. The kernel moves it only if so. The member later takes its pin back. */
void quern_binding_loosen(struct binding *binding, int member);
void quern_binding_tighten(struct binding *binding, int member);

/* The kernel often wakes an unpinned thread on its waker's CPU, where it waits for milliseconds. So
 * the waker bars a sleeping member from that CPU and the caller's, and once awake the member lifts
 * the bar. */
void quern_binding_steer(const struct binding *binding, int member);
void quern_binding_unsteer(const struct binding *binding);

#endif

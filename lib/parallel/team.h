/* The threads that help a context's callers: how they start, wait and end.
 *
 * A leader thread holds one OpenMP region for the team's life. A region on a caller's own thread
 * would give every caller a team, hang a forked child, and pin the host's OpenMP threads. The
 * leader does no work: it has OpenMP's first place, where the main thread is too, and binding.h
 * needs a thread that is never moved. */
#ifndef QUERN_PARALLEL_TEAM_H
#define QUERN_PARALLEL_TEAM_H

#include <stdint.h>

#include "parallel/host/binding.h"
#include "parallel/host/threads.h"

/* What a worker does after each notification; true if any of it was meant for this worker. */
typedef bool work_fn(void *argument, int worker);

struct team_spec {
    int threads; /* with the caller: one more than the workers */
    const struct cpu_domain *domain;
    int64_t spin_ns;   /* how long a thread stays awake with nothing to do */
    bool sized_stacks; /* the OpenMP runtime has been told its threads' stack size */
};

struct team;

/* Makes no thread yet. NULL if memory ran out. */
struct team *quern_team_create(const struct team_spec *spec, work_fn *work, void *argument);

/* Once for each process, under its lock. It does not wait for the workers. */
void quern_team_start(struct team *team, const struct priority *priority);

/* Ends the workers, if this process has any. */
void quern_team_destroy(struct team *team);

/* The workers that there are or soon will be. It falls if the system grants fewer, or the process
 * is confined to fewer CPUs. */
int quern_team_workers(const struct team *team);

/* The spec's, unless the process has been confined to fewer CPUs than the team has threads. */
int64_t quern_team_spin_ns(const struct team *team);

/* See quern_binding_avoid_caller. */
void quern_team_avoid_caller(struct team *team);

/* See quern_binding_widen_pin. */
void quern_team_offer_cpu(struct team *team, int worker);

/* Sends every worker that is awake to its work. One that is asleep goes when it is woken. */
void quern_team_notify(struct team *team);

bool quern_team_is_asleep(const struct team *team, int worker);

/* False if the worker was awake already. */
bool quern_team_wake(struct team *team, int worker);

#endif

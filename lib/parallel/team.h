/* The threads that help a context's callers: how they start, wait and end.
 *
 * A leader thread opens one OpenMP region for the team's life. A region on a caller's own thread
 * would give every caller a team, hang a forked child, and pin the host's OpenMP threads. */
#ifndef QUERN_PARALLEL_TEAM_H
#define QUERN_PARALLEL_TEAM_H

#include <stdint.h>

#include "parallel/host/binding.h"

/* What a member does after each announcement; true if any of it was meant for this member. */
typedef bool duty_fn(void *argument, int member);

struct team_spec {
    int threads; /* with the caller: one more than the members */
    const struct territory *territory;
    int64_t spin_ns; /* how long a thread stays awake with nothing to do */
};

struct team;

/* Makes no thread yet. NULL if memory ran out. */
struct team *quern_team_create(const struct team_spec *spec, duty_fn *duty, void *argument);

/* Once for each process, under its lock. It does not wait for the members. */
void quern_team_start(struct team *team);

/* Ends the members, if this process has any. */
void quern_team_destroy(struct team *team);

/* The members that there are or soon will be. It falls if the system grants fewer. */
int quern_team_members(const struct team *team);

/* See quern_binding_make_room. */
void quern_team_make_room(struct team *team);

/* See quern_binding_loosen. */
void quern_team_offer_cpu(struct team *team, int member);

/* Sends every member that is awake to its duty. One that is asleep goes when it is woken. */
void quern_team_announce(struct team *team);

bool quern_team_is_asleep(const struct team *team, int member);

/* False if the member was awake already. */
bool quern_team_wake(struct team *team, int member);

#endif

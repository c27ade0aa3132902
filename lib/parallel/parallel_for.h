/* Runs loops on a pool of threads that any number of callers share. */
#ifndef QUERN_PARALLEL_PARALLEL_FOR_H
#define QUERN_PARALLEL_PARALLEL_FOR_H

#include "parallel/range.h"
#include "parallel/team.h"

/* What one thread keeps through one loop. */
struct loop_local {
    void *scratch;
    int64_t state; /* the body's own; 0 at the thread's first call */
};

struct loop {
    void (*body)(const void *argument, struct steps range, struct loop_local *local);
    /* Optional: where an initial range that begins at a step ends, for `threads` threads. */
    int64_t (*range_end)(const void *argument, int64_t begin);
    const void *argument;
    int64_t steps; /* from 1 to MAX_STEPS, all of one cost */
    int64_t least; /* steps that are worth a call of their own; at least 1 */
    int64_t scratch_bytes;
    int threads; /* at most this many take part */
    bool brief;  /* over before a sleeping thread could wake */
    bool nests;  /* the body may run loops of its own, and uses no scratch */
};

/* The end of a rank's initial range, given its beginning. The same on every run of the same loop,
 * so that caches and first-touch pages stay local. */
static inline int64_t initial_range_end(const struct loop *loop, int rank, int threads,
                                        int64_t begin)
{
    if (loop->range_end && threads == loop->threads && rank + 1 < threads && begin < loop->steps)
        return loop->range_end(loop->argument, begin);
    return begin < loop->steps ? loop->steps * (rank + 1) / threads : begin;
}

struct pool;

/* For two threads or more, which start at the first loop. NULL if memory ran out. */
struct pool *quern_pool_create(const struct team_spec *spec);
/* The caller holds the exit back: see process.h. */
void quern_pool_destroy(struct pool *pool);

/* Whether a loop that this thread ran now would have the whole team. Only a hint. */
bool quern_pool_is_idle(struct pool *pool);

/* Calls the body on ranges that cover [0, steps) once. The caller works too, in `scratch`, and
 * waits only for ranges that others have begun; when no help is to be had, it makes one call. */
void quern_pool_run(struct pool *pool, const struct loop *loop, void *scratch);

#endif

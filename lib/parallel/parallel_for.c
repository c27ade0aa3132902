#include "parallel/parallel_for.h"

#include <string.h>

#include "base/util.h"
#include "parallel/openmp.h"
#include "parallel/process.h"
#include "parallel/scratch.h"

enum {
    /* One bit each in pool.open. They go in pairs, a pair to a caller, since a worker may still be
     * leaving the caller's last job. Further callers find every worker busy, and work alone. */
    JOB_SLOTS = 64,
    /* Each thread wakes this many before each range, so the team wakes as a tree, and a late worker
     * leaves its part of the waking to the others. */
    WAKES_PER_RANGE = 2
};

enum { CALLER_ASLEEP = 1, EVENT = 2 };

/* Rank 0 is the caller's, and the others belong to consecutive workers, wrapping round. */
struct ranks {
    atomic_int first_worker, workers, threads;
};

/* The job whose body a thread is in, and the worker that it is there, or replaces. */
struct nesting {
    struct job *job;
    int worker;
};

static _Thread_local struct nesting enclosing;

/* A posted loop. It lives in the pool, so that a worker that comes late finds valid memory. The
 * loop's argument is the caller's, and is touched only by a thread that holds unfinished steps. */
struct job {
    struct {
        alignas(APART) struct loop loop;
        struct ranks ranks;
        struct shared_range *ranges;
        struct nesting parent; /* of the thread that posted it */
    };
    struct {
        alignas(APART) atomic_uint users; /* the slot can be filled anew only at 0 */
        atomic_uint unfinished;           /* steps */
        atomic_uint events;               /* a count of EVENTs for the caller, and CALLER_ASLEEP */
    };
    struct {
        alignas(APART) atomic_int next_to_wake;
    };
};

struct pool {
    struct job jobs[JOB_SLOTS];
    struct {
        alignas(APART) _Atomic uint64_t open;
        _Atomic int64_t last_brief_ns; /* when a brief loop last ended without waking anybody */
    };
    struct {
        alignas(APART) struct team *team;
        struct worker_scratch *scratch;
        struct shared_range *ranges;
        int threads;
        atomic_uint generation; /* of the process in which the team was started */
    };
};

#define PEEK(atom) atomic_load_explicit(atom, memory_order_relaxed)
#define POKE(atom, value) atomic_store_explicit(atom, value, memory_order_relaxed)

static int worker_of_rank(const struct ranks *ranks, int rank)
{
    int worker = PEEK(&ranks->first_worker) + rank - 1;
    return worker < PEEK(&ranks->workers) ? worker : worker - PEEK(&ranks->workers);
}

/* 0 if the worker has none. */
static int rank_of_worker(const struct ranks *ranks, int worker)
{
    int workers = PEEK(&ranks->workers);
    int rank = worker - PEEK(&ranks->first_worker) + 1;
    if (rank < 1)
        rank += workers;
    return worker < workers && rank < PEEK(&ranks->threads) ? rank : 0;
}

/* ---- Any thread that has a rank ---- */

/* Threads that race here only look at a rank twice. */
static void wake_some(struct pool *pool, struct job *job)
{
    int threads = PEEK(&job->ranks.threads);
    int rank = PEEK(&job->next_to_wake);
    if (rank == threads)
        return;
    for (int woken = 0; rank < threads && woken < WAKES_PER_RANGE; rank++)
        woken += quern_team_wake(pool->team, worker_of_rank(&job->ranks, rank));
    POKE(&job->next_to_wake, rank);
}

/* Tells the caller that the job is finished, or that another was posted from within it. */
static void notify_caller(struct job *job)
{
    if (atomic_fetch_add(&job->events, EVENT) & CALLER_ASLEEP)
        quern_wake_all(&job->events);
}

static void drain_range(struct pool *pool, struct job *job, struct shared_range *shared,
                        bool as_owner, struct loop_local *local)
{
    unsigned done = 0;
    struct steps range;
    while (quern_range_take(shared, as_owner, job->loop.least, &range)) {
        wake_some(pool, job);
        job->loop.body(job->loop.argument, range, local);
        done += (unsigned)(range.end - range.begin);
    }
    if (done && atomic_fetch_sub(&job->unfinished, done) == done)
        notify_caller(job);
}

/* The thread's own range, then its neighbours' in turn. Nothing is left to take afterwards. */
static void work(struct pool *pool, struct job *job, int rank, void *scratch)
{
    struct loop_local local = {.scratch = scratch};
    int threads = PEEK(&job->ranks.threads);
    __builtin_prefetch(job->loop.argument);
    for (int turn = 0; turn < threads && PEEK(&job->unfinished); turn++) {
        int owner = rank + turn < threads ? rank + turn : rank + turn - threads;
        drain_range(pool, job, &job->ranges[owner], owner == rank, &local);
    }
}

static void work_as_worker(struct pool *pool, struct job *job, int worker, void *scratch)
{
    struct nesting outer = enclosing;
    enclosing = (struct nesting){job, worker};
    work(pool, job, rank_of_worker(&job->ranks, worker), scratch);
    enclosing = outer;
    quern_scratch_return(scratch, job->loop.scratch_bytes);
}

/* ---- Workers ---- */

static bool visit(struct pool *pool, int slot, int worker)
{
    struct job *job = &pool->jobs[slot];
    /* Only a hint, as the slot may be being refilled; it keeps other workers off `users`. */
    int likely_rank = rank_of_worker(&job->ranks, worker);
    if (!likely_rank)
        return false;
    /* Each of these lines comes from the caller's core, and they may as well travel together. */
    __builtin_prefetch(&job->ranges[likely_rank], 1);
    __builtin_prefetch(&job->next_to_wake);
    atomic_fetch_add(&job->users, 1);
    int rank = atomic_load(&pool->open) >> slot & 1 ? rank_of_worker(&job->ranks, worker) : 0;
    void *scratch =
        rank ? quern_worker_scratch_borrow(&pool->scratch[worker], job->loop.scratch_bytes) : NULL;
    if (scratch)
        work_as_worker(pool, job, worker, scratch);
    atomic_fetch_sub(&job->users, 1);
    return true;
}

static bool visit_open_jobs(void *argument, int worker)
{
    struct pool *pool = argument;
    bool has_rank = false;
    for (uint64_t open = atomic_load(&pool->open); open; open &= open - 1)
        has_rank |= visit(pool, __builtin_ctzll(open), worker);
    return has_rank;
}

/* ---- Callers ---- */

/* False if the team is left for a caller of higher priority to start. In a forked child, this
 * abandons the jobs of the parent's other threads. */
static bool start_once(struct pool *pool)
{
    unsigned generation = quern_process_generation();
    if (atomic_load(&pool->generation) == generation)
        return true;
    struct priority priority;
    if (!quern_priority_of_process(&priority))
        return false;
    quern_process_lock();
    if (atomic_load(&pool->generation) != generation) {
        atomic_store(&pool->open, 0);
        for (int slot = 0; slot < JOB_SLOTS; slot++)
            atomic_store(&pool->jobs[slot].users, 0);
        for (int worker = 0; worker < pool->threads - 1; worker++)
            quern_worker_scratch_clear(&pool->scratch[worker]);
        quern_team_start(pool->team, &priority);
        atomic_store(&pool->generation, generation);
    }
    quern_process_unlock();
    return true;
}

/* Any worker may get a rank, so all get scratch. Gives how many, from the first, have it. */
static int reserve_worker_scratch(struct pool *pool, int64_t bytes)
{
    int workers = quern_team_workers(pool->team);
    for (int worker = 0; worker < workers; worker++) {
        if (!quern_worker_scratch_reserve(&pool->scratch[worker], bytes))
            return worker;
    }
    return workers;
}

/* Negative if there is none. */
static int claim_slot(struct pool *pool)
{
    uint64_t open = atomic_load(&pool->open);
    for (int slot = 0; slot < JOB_SLOTS; slot++) {
        unsigned nobody = 0;
        if (!(open >> (slot & ~1) & 3) &&
            atomic_compare_exchange_strong(&pool->jobs[slot].users, &nobody, 1))
            return slot;
    }
    return -1;
}

/* A lone caller always gets the same workers, and concurrent callers get different ones. */
static void fill_job(struct job *job, const struct loop *loop, int slot, int workers)
{
    int threads = (int)min64(loop->threads, workers + 1);
    job->loop = *loop;
    job->parent = enclosing;
    POKE(&job->ranks.first_worker, slot / 2 * (threads - 1) % workers);
    POKE(&job->ranks.workers, workers);
    POKE(&job->ranks.threads, threads);
    POKE(&job->next_to_wake, 1);
    POKE(&job->events, 0);
    POKE(&job->unfinished, (unsigned)loop->steps);
    struct steps initial = {0};
    for (int rank = 0; rank < threads; rank++) {
        initial = (struct steps){initial.end, initial_range_end(loop, rank, threads, initial.end)};
        quern_range_fill(&job->ranges[rank], initial);
    }
}

/* A worker that posts a job from within `parent` cannot also take its own rank there, so the caller
 * of `parent`, which has nothing left to do, takes it. It helps no other job, which could keep it
 * past its own. */
static void help_nested_jobs(struct pool *pool, const struct job *parent)
{
    for (uint64_t open = atomic_load(&pool->open); open; open &= open - 1) {
        int slot = __builtin_ctzll(open);
        struct job *job = &pool->jobs[slot];
        atomic_fetch_add(&job->users, 1);
        bool has_rank = atomic_load(&pool->open) >> slot & 1 && job->parent.job == parent &&
                        rank_of_worker(&job->ranks, job->parent.worker);
        void *scratch = has_rank ? quern_caller_scratch(job->loop.scratch_bytes) : NULL;
        if (scratch)
            work_as_worker(pool, job, job->parent.worker, scratch);
        atomic_fetch_sub(&job->users, 1);
    }
}

static void sleep_until_event(const struct pool *pool, struct job *job, unsigned seen)
{
    for (int rank = 1; rank < PEEK(&job->ranks.threads) && PEEK(&job->events) == seen; rank++)
        quern_team_offer_cpu(pool->team, worker_of_rank(&job->ranks, rank));
    atomic_fetch_or(&job->events, CALLER_ASLEEP);
    quern_sleep_while(&job->events, seen | CALLER_ASLEEP);
    atomic_fetch_and(&job->events, ~(unsigned)CALLER_ASLEEP);
}

static void await_finish(struct pool *pool, struct job *job)
{
    for (;;) {
        unsigned seen = atomic_load(&job->events);
        unsigned left = atomic_load(&job->unfinished);
        if (!left)
            return;
        if (job->loop.nests)
            help_nested_jobs(pool, job);
        /* The count of steps falls one cache miss sooner than the event comes. */
        int64_t deadline_ns = quern_now_ns() + quern_team_spin_ns(pool->team);
        if (!(job->loop.nests ? quern_spin_while(&job->events, seen, deadline_ns)
                              : quern_spin_while(&job->unfinished, left, deadline_ns)))
            sleep_until_event(pool, job, seen);
    }
}

static void run_job(struct pool *pool, int slot, void *scratch)
{
    struct job *job = &pool->jobs[slot];
    uint64_t bit = UINT64_C(1) << slot;
    /* Several callers at once would only chase the workers about. */
    if (!atomic_load(&pool->open))
        quern_team_avoid_caller(pool->team);
    atomic_fetch_or(&pool->open, bit);
    quern_team_notify(pool->team);
    if (job->parent.job)
        notify_caller(job->parent.job);
    work(pool, job, 0, scratch);
    await_finish(pool, job);
    atomic_fetch_and(&pool->open, ~bit);
    atomic_fetch_sub(&job->users, 1);
}

/* Waking a thread costs the caller more than a brief loop gains, unless more of them follow. */
static bool lets_team_sleep(struct pool *pool, const struct loop *loop)
{
    return loop->brief && quern_team_is_asleep(pool->team, 0) &&
           quern_now_ns() - PEEK(&pool->last_brief_ns) >= quern_team_spin_ns(pool->team) / 2;
}

bool quern_pool_is_idle(struct pool *pool)
{
    if (enclosing.job || !quern_openmp_allows_team(false))
        return false;
    return atomic_load(&pool->generation) != quern_process_generation() ||
           (!PEEK(&pool->open) && quern_team_workers(pool->team) == pool->threads - 1);
}

void quern_pool_run(struct pool *pool, const struct loop *loop, void *scratch)
{
    int workers = 0;
    if (quern_openmp_allows_team(enclosing.job != NULL) && start_once(pool))
        workers = reserve_worker_scratch(pool, loop->scratch_bytes);
    bool resting = workers && lets_team_sleep(pool, loop);
    int slot = workers && !resting ? claim_slot(pool) : -1;
    if (slot >= 0) {
        fill_job(&pool->jobs[slot], loop, slot, workers);
        run_job(pool, slot, scratch);
        return;
    }
    loop->body(loop->argument, (struct steps){0, loop->steps},
               &(struct loop_local){.scratch = scratch});
    if (resting)
        POKE(&pool->last_brief_ns, quern_now_ns());
}

struct pool *quern_pool_create(const struct team_spec *spec)
{
    struct pool *pool = aligned_alloc(APART, sizeof *pool);
    if (!pool)
        return NULL;
    memset(pool, 0, sizeof *pool);
    size_t threads = (size_t)spec->threads;
    pool->threads = spec->threads;
    pool->ranges = aligned_alloc(APART, JOB_SLOTS * threads * sizeof *pool->ranges);
    pool->scratch = calloc(threads - 1, sizeof *pool->scratch);
    pool->team = quern_team_create(spec, visit_open_jobs, pool);
    if (!pool->ranges || !pool->scratch || !pool->team) {
        quern_pool_destroy(pool);
        return NULL;
    }
    for (size_t slot = 0; slot < JOB_SLOTS; slot++)
        pool->jobs[slot].ranges = pool->ranges + slot * threads;
    return pool;
}

void quern_pool_destroy(struct pool *pool)
{
    if (!pool)
        return;
    quern_team_destroy(pool->team);
    for (int worker = 0; pool->scratch && worker < pool->threads - 1; worker++)
        quern_worker_scratch_clear(&pool->scratch[worker]);
    free(pool->scratch);
    free(pool->ranges);
    free(pool);
}

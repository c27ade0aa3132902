#include "parallel/parallel_for.h"

#include <string.h>

#include "base/util.h"
#include "parallel/openmp.h"
#include "parallel/process.h"
#include "parallel/scratch.h"

enum {
    /* One bit each in pool.open. They go in pairs, a pair to a caller, since a member may still be
     * leaving the caller's last job. Further callers find every member busy, and work alone. */
    JOB_SLOTS = 64,
    /* Each thread wakes this many before each range, so the team wakes as a tree, and a late member
     * leaves its part of the waking to the others. */
    WAKES_PER_RANGE = 2
};

enum { CALLER_ASLEEP = 1, EVENT = 2 };

/* Seat 0 is the caller's, and the others belong to consecutive members, wrapping round. */
struct seating {
    atomic_int first_member, members, seats;
};

/* The job whose body a thread is in, and the member that it is there, or replaces. */
struct nesting {
    struct job *job;
    int member;
};

static _Thread_local struct nesting enclosing;

/* A posted loop. It lives in the pool, so that a member that comes late finds valid memory. The
 * loop's argument is the caller's, and is touched only by a thread that holds unfinished steps. */
struct job {
    struct {
        alignas(APART) struct loop loop;
        struct seating seating;
        struct home *homes;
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
        struct mailbox *mailboxes;
        struct home *homes;
        int threads;
        int64_t spin_ns;
        atomic_uint generation; /* of the process in which the team was started */
    };
};

#define PEEK(atom) atomic_load_explicit(atom, memory_order_relaxed)
#define POKE(atom, value) atomic_store_explicit(atom, value, memory_order_relaxed)

static int member_in_seat(const struct seating *seating, int seat)
{
    int member = PEEK(&seating->first_member) + seat - 1;
    return member < PEEK(&seating->members) ? member : member - PEEK(&seating->members);
}

/* 0 if the member has none. */
static int seat_of_member(const struct seating *seating, int member)
{
    int members = PEEK(&seating->members);
    int seat = member - PEEK(&seating->first_member) + 1;
    if (seat < 1)
        seat += members;
    return member < members && seat < PEEK(&seating->seats) ? seat : 0;
}

/* ---- Any thread that has a seat ---- */

/* Threads that race here only look at a seat twice. */
static void wake_some(struct pool *pool, struct job *job)
{
    int seats = PEEK(&job->seating.seats);
    int seat = PEEK(&job->next_to_wake);
    if (seat == seats)
        return;
    for (int woken = 0; seat < seats && woken < WAKES_PER_RANGE; seat++)
        woken += quern_team_wake(pool->team, member_in_seat(&job->seating, seat));
    POKE(&job->next_to_wake, seat);
}

/* Tells the caller that the job is finished, or that another was posted from within it. */
static void notify_caller(struct job *job)
{
    if (atomic_fetch_add(&job->events, EVENT) & CALLER_ASLEEP)
        quern_wake_all(&job->events);
}

static void empty_home(struct pool *pool, struct job *job, struct home *home, bool as_owner,
                       struct worker *worker)
{
    unsigned done = 0;
    struct steps range;
    while (quern_home_take(home, as_owner, job->loop.least, &range)) {
        wake_some(pool, job);
        job->loop.body(job->loop.argument, range, worker);
        done += (unsigned)(range.end - range.begin);
    }
    if (done && atomic_fetch_sub(&job->unfinished, done) == done)
        notify_caller(job);
}

/* The thread's own range, then its neighbours' in turn. Nothing is left to take afterwards. */
static void work(struct pool *pool, struct job *job, int seat, void *scratch)
{
    struct worker worker = {.scratch = scratch};
    int seats = PEEK(&job->seating.seats);
    __builtin_prefetch(job->loop.argument);
    for (int turn = 0; turn < seats && PEEK(&job->unfinished); turn++) {
        int owner = seat + turn < seats ? seat + turn : seat + turn - seats;
        empty_home(pool, job, &job->homes[owner], owner == seat, &worker);
    }
}

static void work_as_member(struct pool *pool, struct job *job, int member, void *scratch)
{
    struct nesting outer = enclosing;
    enclosing = (struct nesting){job, member};
    work(pool, job, seat_of_member(&job->seating, member), scratch);
    enclosing = outer;
    quern_scratch_return(scratch, job->loop.scratch_bytes);
}

/* ---- Members ---- */

static bool visit(struct pool *pool, int slot, int member)
{
    struct job *job = &pool->jobs[slot];
    /* Only a hint, as the slot may be changing hands; it keeps bystanders off the counter. */
    int likely_seat = seat_of_member(&job->seating, member);
    if (!likely_seat)
        return false;
    /* Each of these lines comes from the caller's core, and they may as well travel together. */
    __builtin_prefetch(&job->homes[likely_seat], 1);
    __builtin_prefetch(&job->next_to_wake);
    atomic_fetch_add(&job->users, 1);
    int seat = atomic_load(&pool->open) >> slot & 1 ? seat_of_member(&job->seating, member) : 0;
    void *scratch =
        seat ? quern_mailbox_borrow(&pool->mailboxes[member], job->loop.scratch_bytes) : NULL;
    if (scratch)
        work_as_member(pool, job, member, scratch);
    atomic_fetch_sub(&job->users, 1);
    return true;
}

static bool visit_open_jobs(void *argument, int member)
{
    struct pool *pool = argument;
    bool seated = false;
    for (uint64_t open = atomic_load(&pool->open); open; open &= open - 1)
        seated |= visit(pool, __builtin_ctzll(open), member);
    return seated;
}

/* ---- Callers ---- */

/* In a forked child, this abandons the jobs of the parent's other threads. */
static void start_once(struct pool *pool)
{
    unsigned generation = quern_process_generation();
    if (atomic_load(&pool->generation) == generation)
        return;
    quern_process_lock();
    if (atomic_load(&pool->generation) != generation) {
        atomic_store(&pool->open, 0);
        for (int slot = 0; slot < JOB_SLOTS; slot++)
            atomic_store(&pool->jobs[slot].users, 0);
        for (int member = 0; member < pool->threads - 1; member++)
            quern_mailbox_clear(&pool->mailboxes[member]);
        quern_team_start(pool->team);
        atomic_store(&pool->generation, generation);
    }
    quern_process_unlock();
}

/* Any member may be seated, so all get scratch. Gives how many of them, from the first, have it. */
static int equip_members(struct pool *pool, int64_t bytes)
{
    int members = quern_team_members(pool->team);
    for (int member = 0; member < members; member++) {
        if (!quern_mailbox_reserve(&pool->mailboxes[member], bytes))
            return member;
    }
    return members;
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

/* A lone caller always gets the same members, and concurrent callers get different ones. */
static void fill_job(struct job *job, const struct loop *loop, int slot, int members)
{
    int seats = (int)min64(loop->threads, members + 1);
    job->loop = *loop;
    job->parent = enclosing;
    POKE(&job->seating.first_member, slot / 2 * (seats - 1) % members);
    POKE(&job->seating.members, members);
    POKE(&job->seating.seats, seats);
    POKE(&job->next_to_wake, 1);
    POKE(&job->events, 0);
    POKE(&job->unfinished, (unsigned)loop->steps);
    struct steps home = {0};
    for (int seat = 0; seat < seats; seat++) {
        home = (struct steps){home.end, end_of_home(loop, seat, seats, home.end)};
        quern_home_fill(&job->homes[seat], home);
    }
}

/* A member that posts a job from within `parent` cannot also take its own seat there, so the caller
 * of `parent`, which has nothing left to do, takes it. It helps no other job, which could keep it
 * past its own. */
static void help_nested_jobs(struct pool *pool, const struct job *parent)
{
    for (uint64_t open = atomic_load(&pool->open); open; open &= open - 1) {
        int slot = __builtin_ctzll(open);
        struct job *job = &pool->jobs[slot];
        atomic_fetch_add(&job->users, 1);
        bool seated = atomic_load(&pool->open) >> slot & 1 && job->parent.job == parent &&
                      seat_of_member(&job->seating, job->parent.member);
        void *scratch = seated ? quern_caller_scratch(job->loop.scratch_bytes) : NULL;
        if (scratch)
            work_as_member(pool, job, job->parent.member, scratch);
        atomic_fetch_sub(&job->users, 1);
    }
}

static void await_event(const struct pool *pool, struct job *job, unsigned seen)
{
    if (quern_spin_while(&job->events, seen, quern_now_ns() + pool->spin_ns))
        return;
    for (int seat = 1; seat < PEEK(&job->seating.seats) && PEEK(&job->events) == seen; seat++)
        quern_team_offer_cpu(pool->team, member_in_seat(&job->seating, seat));
    atomic_fetch_or(&job->events, CALLER_ASLEEP);
    quern_sleep_while(&job->events, seen | CALLER_ASLEEP);
    atomic_fetch_and(&job->events, ~(unsigned)CALLER_ASLEEP);
}

static void await_finish(struct pool *pool, struct job *job)
{
    for (;;) {
        unsigned seen = atomic_load(&job->events);
        if (!atomic_load(&job->unfinished))
            return;
        if (job->loop.nests)
            help_nested_jobs(pool, job);
        await_event(pool, job, seen);
    }
}

static void run_job(struct pool *pool, int slot, void *scratch)
{
    struct job *job = &pool->jobs[slot];
    uint64_t bit = UINT64_C(1) << slot;
    /* Several callers at once would only chase the members about. */
    if (!atomic_load(&pool->open))
        quern_team_make_room(pool->team);
    atomic_fetch_or(&pool->open, bit);
    quern_team_announce(pool->team);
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
           quern_now_ns() - PEEK(&pool->last_brief_ns) >= pool->spin_ns / 2;
}

void quern_pool_run(struct pool *pool, const struct loop *loop, void *scratch)
{
    int members = 0;
    if (quern_openmp_allows_team(enclosing.job != NULL)) {
        start_once(pool);
        members = equip_members(pool, loop->scratch_bytes);
    }
    bool resting = members && lets_team_sleep(pool, loop);
    int slot = members && !resting ? claim_slot(pool) : -1;
    if (slot >= 0) {
        fill_job(&pool->jobs[slot], loop, slot, members);
        run_job(pool, slot, scratch);
        return;
    }
    loop->body(loop->argument, (struct steps){0, loop->steps},
               &(struct worker){.scratch = scratch});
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
    pool->spin_ns = spec->spin_ns;
    pool->homes = aligned_alloc(APART, JOB_SLOTS * threads * sizeof *pool->homes);
    pool->mailboxes = calloc(threads - 1, sizeof *pool->mailboxes);
    pool->team = quern_team_create(spec, visit_open_jobs, pool);
    if (!pool->homes || !pool->mailboxes || !pool->team) {
        quern_pool_destroy(pool);
        return NULL;
    }
    for (size_t slot = 0; slot < JOB_SLOTS; slot++)
        pool->jobs[slot].homes = pool->homes + slot * threads;
    return pool;
}

void quern_pool_destroy(struct pool *pool)
{
    if (!pool)
        return;
    quern_team_destroy(pool->team);
    for (int member = 0; pool->mailboxes && member < pool->threads - 1; member++)
        quern_mailbox_clear(&pool->mailboxes[member]);
    free(pool->mailboxes);
    free(pool->homes);
    free(pool);
}

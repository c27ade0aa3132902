#include "parallel/team.h"

#include <pthread.h>
#include <signal.h>
#include <stdalign.h>
#include <sys/prctl.h>

#include "base/fp_mode.h"
#include "base/util.h"
#include "parallel/openmp.h"
#include "parallel/process.h"
#include "parallel/wait.h"

/* While a worker is WAKING, its waker has it to itself. */
enum state { AWAKE, ASLEEP, WAKING };

struct team {
    struct team_spec spec;
    work_fn *work;
    void *argument;
    struct binding *binding;
    pthread_t leader;
    unsigned generation; /* of the process that has the leader; 0 if none has */
    atomic_int workers;
    atomic_uint stopping;
    struct {
        alignas(APART) atomic_uint count;
    } notifications;
    atomic_uint states[];
};

/* What a thread had before it became a worker. libomp hands it on to the host afterwards. */
struct saved_state {
    struct cpu_set affinity;
    sigset_t signals;
    fp_mode fp;
    char name[16];
};

/* The host's signals are for the host's threads. Faults and profiling concern any thread. */
static void block_signals(sigset_t *previous)
{
    static const int kept[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS, SIGABRT, SIGPROF};
    sigset_t blocked;
    sigfillset(&blocked);
    for (size_t i = 0; i < COUNT_OF(kept); i++)
        sigdelset(&blocked, kept[i]);
    pthread_sigmask(SIG_SETMASK, &blocked, previous);
}

static void enter_team(struct team *team, int worker, struct saved_state *before)
{
    quern_affinity_get(0, &before->affinity);
    quern_binding_bind_self(team->binding, worker);
    block_signals(&before->signals);
    before->fp = quern_fp_enter();
    prctl(PR_GET_NAME, before->name);
    prctl(PR_SET_NAME, "quern");
}

static void leave_team(const struct saved_state *before)
{
    prctl(PR_SET_NAME, before->name);
    quern_fp_leave(before->fp);
    pthread_sigmask(SIG_SETMASK, &before->signals, NULL);
    quern_affinity_set(0, &before->affinity);
}

/* The worker marks itself before it looks again, and a waker notifies before it looks at the mark,
 * so one of them always sees the other. */
static void sleep_until_woken(struct team *team, int worker, unsigned heard)
{
    atomic_uint *state = &team->states[worker];
    atomic_store(state, ASLEEP);
    unsigned unclaimed = ASLEEP;
    if (atomic_load(&team->notifications.count) != heard &&
        atomic_compare_exchange_strong(state, &unclaimed, AWAKE))
        return;
    quern_sleep_while(state, ASLEEP);
    quern_sleep_while(state, WAKING);
    quern_binding_after_wake(team->binding);
}

static void serve(struct team *team, int worker)
{
    bool needed = true;
    int64_t spin_deadline_ns = 0;
    for (;;) {
        unsigned heard = atomic_load(&team->notifications.count);
        if (atomic_load(&team->stopping))
            return;
        quern_binding_restore_pin(team->binding, worker);
        /* Jobs for other workers are no reason to stay up. */
        if (team->work(team->argument, worker) || needed)
            spin_deadline_ns = quern_now_ns() + team->spec.spin_ns;
        quern_binding_restore_pin(team->binding, worker);
        needed = !quern_spin_while(&team->notifications.count, heard, spin_deadline_ns);
        if (needed)
            sleep_until_woken(team, worker, heard);
    }
}

/* OpenMP binds a region's first thread to the first place, where the host's main thread is too.
 * The leader then stands for the caller, and does no work. */
static int idle_leaders(const struct team *team)
{
    return team->spec.domain->openmp_binds;
}

static void run_thread(void *argument, int thread, int threads)
{
    struct team *team = argument;
    int worker = thread - idle_leaders(team);
    if (thread == 0)
        atomic_store(&team->workers, threads - idle_leaders(team));
    if (worker < 0) {
        quern_binding_confine(team->binding);
        quern_sleep_while(&team->stopping, false);
        return;
    }
    struct saved_state before;
    enter_team(team, worker, &before);
    serve(team, worker);
    leave_team(&before);
}

static void *lead(void *argument)
{
    struct team *team = argument;
    /* New threads take after this one, which took after whoever called first. */
    quern_binding_confine(team->binding);
    (void)quern_fp_enter();
    int others = quern_openmp_probe(team->spec.threads - 2 + idle_leaders(team));
    quern_openmp_region(1 + others, run_thread, team);
    return NULL;
}

struct team *quern_team_create(const struct team_spec *spec, work_fn *work, void *argument)
{
    int workers = spec->threads - 1;
    size_t bytes = sizeof(struct team) + (size_t)workers * sizeof(atomic_uint);
    struct team *team = aligned_alloc(APART, (size_t)round_up((int64_t)bytes, APART));
    if (!team)
        return NULL;
    *team = (struct team){.spec = *spec, .work = work, .argument = argument};
    team->binding = quern_binding_create(spec->domain, workers);
    if (!team->binding) {
        free(team);
        return NULL;
    }
    quern_openmp_start();
    return team;
}

void quern_team_start(struct team *team)
{
    int workers = team->spec.threads - 1;
    for (int worker = 0; worker < workers; worker++)
        atomic_store(&team->states[worker], AWAKE);
    atomic_store(&team->workers, workers);
    quern_binding_reset(team->binding);

    sigset_t signals;
    block_signals(&signals);
    bool started = pthread_create(&team->leader, NULL, lead, team) == 0;
    pthread_sigmask(SIG_SETMASK, &signals, NULL);
    team->generation = started ? quern_process_generation() : 0;
    if (!started)
        atomic_store(&team->workers, 0);
}

void quern_team_destroy(struct team *team)
{
    if (!team)
        return;
    if (team->generation == quern_process_generation()) {
        atomic_store(&team->stopping, true);
        quern_wake_all(&team->stopping);
        quern_team_notify(team);
        for (int worker = 0; worker < team->spec.threads - 1; worker++)
            quern_team_wake(team, worker);
        pthread_join(team->leader, NULL);
    }
    free(team->binding);
    free(team);
}

int quern_team_workers(const struct team *team)
{
    return atomic_load(&team->workers);
}

void quern_team_avoid_caller(struct team *team)
{
    quern_binding_avoid_caller(team->binding);
}

void quern_team_offer_cpu(struct team *team, int worker)
{
    if (!quern_team_is_asleep(team, worker))
        quern_binding_widen_pin(team->binding, worker);
}

void quern_team_notify(struct team *team)
{
    atomic_fetch_add(&team->notifications.count, 1);
}

bool quern_team_is_asleep(const struct team *team, int worker)
{
    return atomic_load(&team->states[worker]) == ASLEEP;
}

bool quern_team_wake(struct team *team, int worker)
{
    atomic_uint *state = &team->states[worker];
    unsigned unclaimed = ASLEEP;
    if (atomic_load(state) != ASLEEP || !atomic_compare_exchange_strong(state, &unclaimed, WAKING))
        return false;
    quern_binding_before_wake(team->binding, worker);
    atomic_store(state, AWAKE);
    quern_wake_all(state);
    return true;
}

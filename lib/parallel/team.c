#include "parallel/team.h"

#include <stdalign.h>
#include <sys/prctl.h>

#include "base/fp_mode.h"
#include "base/util.h"
#include "parallel/daemon.h"
#include "parallel/process.h"
#include "parallel/scratch.h"
#include "parallel/spawn.h"
#include "parallel/wait.h"

/* While a worker is WAKING, its waker has it to itself. */
enum state { AWAKE, ASLEEP, WAKING };

struct team {
    struct team_spec spec;
    work_fn *work;
    void *argument;
    struct binding *binding;
    int thread_limit; /* OpenMP's */
    struct priority priority;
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

static void enter_team(struct team *team, int worker, struct saved_state *before)
{
    quern_affinity_get(0, &before->affinity);
    quern_binding_bind_worker(team->binding, worker);
    quern_block_signals(&before->signals);
    before->fp = quern_fp_enter();
    prctl(PR_GET_NAME, before->name);
    prctl(PR_SET_NAME, "quern");
}

static void leave_team(struct team *team, const struct saved_state *before)
{
    quern_caller_scratch_free();
    prctl(PR_SET_NAME, before->name);
    quern_fp_leave(before->fp);
    pthread_sigmask(SIG_SETMASK, &before->signals, NULL);
    quern_binding_unbind_worker(team->binding, &before->affinity);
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
            spin_deadline_ns = quern_now_ns() + quern_team_spin_ns(team);
        quern_binding_restore_pin(team->binding, worker);
        needed = !quern_spin_while(&team->notifications.count, heard, spin_deadline_ns);
        if (needed)
            sleep_until_woken(team, worker, heard);
    }
}

static void run_thread(void *argument, int thread, int threads)
{
    struct team *team = argument;
    quern_daemon_register();
    if (thread == 0) {
        atomic_store(&team->workers, threads - 1);
        prctl(PR_SET_NAME, "quern-leader");
        quern_binding_bind_leader(team->binding);
        if (threads > 1)
            quern_sleep_while(&team->stopping, false);
        return;
    }
    struct saved_state before;
    enter_team(team, thread - 1, &before);
    serve(team, thread - 1);
    leave_team(team, &before);
}

static void *lead(void *argument)
{
    struct team *team = argument;
    /* New threads take after this one, which took after whoever called first. */
    quern_priority_set(&team->priority);
    (void)quern_fp_enter();
    bool has_all_cpus = quern_binding_confine_leader(team->binding);
    /* A runtime ends the process over a CPU that it has lost, or a stack that it cannot have. Nor
     * does OpenMP promise anything of a forked child, whose siblings race it for threads. */
    bool prefers_openmp = has_all_cpus && !team->spec.sized_stacks && !quern_process_is_forked();
    quern_spawn((int)min64(team->spec.threads, team->thread_limit), prefers_openmp, run_thread,
                team);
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
    team->thread_limit = quern_openmp_start();
    return team;
}

void quern_team_start(struct team *team, const struct priority *priority)
{
    int workers = team->spec.threads - 1;
    for (int worker = 0; worker < workers; worker++)
        atomic_store(&team->states[worker], AWAKE);
    atomic_store(&team->workers, workers);
    quern_binding_reset(team->binding);
    team->priority = *priority;
    bool started = quern_daemon_create(&team->leader, lead, team);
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
        int cancel_state = 0;
        pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
        pthread_join(team->leader, NULL);
        pthread_setcancelstate(cancel_state, NULL);
    }
    free(team->binding);
    free(team);
}

int quern_team_workers(const struct team *team)
{
    /* One stays in use, since it is on waking a worker that more CPUs are noticed. */
    int64_t most = max64(quern_binding_cpus_left(team->binding) - 1, 1);
    return (int)min64(atomic_load(&team->workers), most);
}

int64_t quern_team_spin_ns(const struct team *team)
{
    return quern_binding_cpus_left(team->binding) < team->spec.threads ? 0 : team->spec.spin_ns;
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

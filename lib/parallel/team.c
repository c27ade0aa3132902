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

/* While a member is WAKING, its waker has it to itself. */
enum state { AWAKE, ASLEEP, WAKING };

struct team {
    struct team_spec spec;
    duty_fn *duty;
    void *argument;
    struct binding *binding;
    pthread_t leader;
    unsigned generation; /* of the process that has the leader; 0 if none has */
    atomic_int members;
    atomic_uint stopping;
    struct {
        alignas(APART) atomic_uint count;
    } announcements;
    atomic_uint states[];
};

/* What a thread had before it became a member. libomp hands it on to the host afterwards. */
struct civilian {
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

static void enlist(struct team *team, int member, struct civilian *before)
{
    quern_affinity_get(0, &before->affinity);
    quern_binding_settle(team->binding, member);
    block_signals(&before->signals);
    before->fp = quern_fp_enter();
    prctl(PR_GET_NAME, before->name);
    prctl(PR_SET_NAME, "quern");
}

static void discharge(const struct civilian *before)
{
    prctl(PR_SET_NAME, before->name);
    quern_fp_leave(before->fp);
    pthread_sigmask(SIG_SETMASK, &before->signals, NULL);
    quern_affinity_set(0, &before->affinity);
}

/* The member marks itself before it looks again, and a waker announces before it looks at the mark,
 * so one of them always sees the other. */
static void sleep_until_woken(struct team *team, int member, unsigned heard)
{
    atomic_uint *state = &team->states[member];
    atomic_store(state, ASLEEP);
    unsigned unclaimed = ASLEEP;
    if (atomic_load(&team->announcements.count) != heard &&
        atomic_compare_exchange_strong(state, &unclaimed, AWAKE))
        return;
    quern_sleep_while(state, ASLEEP);
    quern_sleep_while(state, WAKING);
    quern_binding_unsteer(team->binding);
}

static void serve(struct team *team, int member)
{
    bool needed = true;
    int64_t bedtime_ns = 0;
    for (;;) {
        unsigned heard = atomic_load(&team->announcements.count);
        if (atomic_load(&team->stopping))
            return;
        quern_binding_tighten(team->binding, member);
        /* Jobs for other members are no reason to stay up. */
        if (team->duty(team->argument, member) || needed)
            bedtime_ns = quern_now_ns() + team->spec.spin_ns;
        quern_binding_tighten(team->binding, member);
        needed = !quern_spin_while(&team->announcements.count, heard, bedtime_ns);
        if (needed)
            sleep_until_woken(team, member, heard);
    }
}

/* OpenMP binds a region's first thread to the first place, where the host's main thread is too.
 * The leader then stands for the caller, and does no work. */
static int idle_leaders(const struct team *team)
{
    return team->spec.territory->openmp_binds;
}

static void run_thread(void *argument, int thread, int threads)
{
    struct team *team = argument;
    int member = thread - idle_leaders(team);
    if (thread == 0)
        atomic_store(&team->members, threads - idle_leaders(team));
    if (member < 0) {
        quern_binding_confine(team->binding);
        quern_sleep_while(&team->stopping, false);
        return;
    }
    struct civilian before;
    enlist(team, member, &before);
    serve(team, member);
    discharge(&before);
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

struct team *quern_team_create(const struct team_spec *spec, duty_fn *duty, void *argument)
{
    int members = spec->threads - 1;
    size_t bytes = sizeof(struct team) + (size_t)members * sizeof(atomic_uint);
    struct team *team = aligned_alloc(APART, (size_t)round_up((int64_t)bytes, APART));
    if (!team)
        return NULL;
    *team = (struct team){.spec = *spec, .duty = duty, .argument = argument};
    team->binding = quern_binding_create(spec->territory, members);
    if (!team->binding) {
        free(team);
        return NULL;
    }
    quern_openmp_start();
    return team;
}

void quern_team_start(struct team *team)
{
    int members = team->spec.threads - 1;
    for (int member = 0; member < members; member++)
        atomic_store(&team->states[member], AWAKE);
    atomic_store(&team->members, members);
    quern_binding_reset(team->binding);

    sigset_t signals;
    block_signals(&signals);
    bool started = pthread_create(&team->leader, NULL, lead, team) == 0;
    pthread_sigmask(SIG_SETMASK, &signals, NULL);
    team->generation = started ? quern_process_generation() : 0;
    if (!started)
        atomic_store(&team->members, 0);
}

void quern_team_destroy(struct team *team)
{
    if (!team)
        return;
    if (team->generation == quern_process_generation()) {
        atomic_store(&team->stopping, true);
        quern_wake_all(&team->stopping);
        quern_team_announce(team);
        for (int member = 0; member < team->spec.threads - 1; member++)
            quern_team_wake(team, member);
        pthread_join(team->leader, NULL);
    }
    free(team->binding);
    free(team);
}

int quern_team_members(const struct team *team)
{
    return atomic_load(&team->members);
}

void quern_team_make_room(struct team *team)
{
    quern_binding_make_room(team->binding);
}

void quern_team_offer_cpu(struct team *team, int member)
{
    if (!quern_team_is_asleep(team, member))
        quern_binding_loosen(team->binding, member);
}

void quern_team_announce(struct team *team)
{
    atomic_fetch_add(&team->announcements.count, 1);
}

bool quern_team_is_asleep(const struct team *team, int member)
{
    return atomic_load(&team->states[member]) == ASLEEP;
}

bool quern_team_wake(struct team *team, int member)
{
    atomic_uint *state = &team->states[member];
    unsigned unclaimed = ASLEEP;
    if (atomic_load(state) != ASLEEP || !atomic_compare_exchange_strong(state, &unclaimed, WAKING))
        return false;
    quern_binding_steer(team->binding, member);
    atomic_store(state, AWAKE);
    quern_wake_all(state);
    return true;
}

/* Affinity, floating-point mode and signals pass neither from the host to a team, nor back. */
#include <fenv.h>
#include <omp.h>
#include <signal.h>
#include <unistd.h>

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

#include "harness.h"

TestSuite(inheritance, .init = clear_environment);

struct state {
    struct cpu_set affinity;
    bool default_fp, hears_signals;
};

static void note_state(void *states, int rank)
{
    volatile float subnormal = 0x1p-140F;
    volatile float tiny = 0x1p-30F;
    sigset_t blocked;
    pthread_sigmask(SIG_SETMASK, NULL, &blocked);
    ((struct state *)states)[rank] =
        (struct state){.affinity = affinity_of(0),
                       .default_fp = subnormal * 0.5F != 0 && 1 + tiny == 1,
                       .hears_signals = !sigismember(&blocked, SIGTERM)};
}

static void spoil_fp_mode(void)
{
    fesetround(FE_UPWARD);
#if defined(__x86_64__)
    _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON);
#elif defined(__aarch64__)
    uint64_t fpcr = 0;
    __asm__ volatile("mrs %0, fpcr" : "=r"(fpcr));
    __asm__ volatile("msr fpcr, %0" : : "r"(fpcr | 1 << 24));
#endif
}

Test(inheritance, a_pinned_first_caller_with_flush_to_zero_passes_on_neither)
{
    struct cpu_set all = affinity_of(0);
    quern_context *context = make_team(QUERN_PIN_NONE);
    pin_self();
    struct cpu_set pinned = affinity_of(0);
    spoil_fp_mode();
    struct state states[TEAM + 1];
    cr_assert(gather(context, TEAM, note_state, states));
    for (int rank = 0; rank < TEAM; rank++) {
        cr_expect(states[rank].default_fp, "rank %d", rank);
        cr_expect(same_cpus(states[rank].affinity, rank ? all : pinned), "rank %d", rank);
        cr_expect_eq(states[rank].hears_signals, rank == 0);
    }
    note_state(states, TEAM);
    cr_expect(!states[TEAM].default_fp && states[TEAM].hears_signals);
    cr_expect(same_cpus(states[TEAM].affinity, pinned));
    quern_context_destroy(context);
}

static void *report_default_config(void *config)
{
    pin_self();
    return quern_context_config(NULL, config) == QUERN_OK ? config : NULL;
}

Test(inheritance, a_pinned_first_caller_does_not_narrow_the_default_context)
{
    quern_config config;
    cr_assert_not_null(join_thread(start_thread(report_default_config, &config)));
    struct cpu_set cpus;
    cr_assert(quern_cpus_parse(config.cpus, &cpus));
    cr_expect(same_cpus(cpus, affinity_of(0)));
}

Test(inheritance, workers_stay_within_the_given_cpus_under_every_policy)
{
    struct cpu_set all = affinity_of(0);
    pin_self();
    struct cpu_set one = affinity_of(0);
    quern_affinity_set(0, &all);
    char *list = quern_cpus_format(&one);
    for (quern_pinning pinning = QUERN_PIN_AUTO; pinning <= QUERN_PIN_SPREAD; pinning++) {
        quern_context *context =
            make_context((quern_config){.threads = TEAM, .pinning = pinning, .cpus = list});
        struct state states[TEAM];
        cr_assert(gather(context, TEAM, note_state, states));
        for (int rank = 0; rank < TEAM; rank++)
            cr_expect(same_cpus(states[rank].affinity, rank ? one : all));
        quern_context_destroy(context);
    }
    free(list);
}

struct pinned_team {
    quern_context *context;
    int threads;
};

struct meeting {
    struct state *states;
    int threads;
    atomic_int noted;
};

static void note_and_stay(void *argument, int rank)
{
    struct meeting *meeting = argument;
    note_state(meeting->states, rank);
    meeting->noted++;
    await_count(&meeting->noted, meeting->threads);
}

/* Not at once: for a moment after a long wait, a worker may use the caller's CPU too. */
static bool have_a_cpu_each(void *argument)
{
    const struct pinned_team *team = argument;
    struct state states[TEAM];
    struct meeting meeting = {.states = states, .threads = team->threads};
    cr_assert(gather(team->context, team->threads, note_and_stay, &meeting));
    struct cpu_set used = {0};
    int pins = 0;
    for (int rank = 0; rank < team->threads; rank++) {
        pins += quern_cpus_count(&states[rank].affinity);
        quern_cpus_unite(&used, &states[rank].affinity);
    }
    return pins == team->threads && quern_cpus_count(&used) == team->threads;
}

Test(inheritance, pinned_workers_have_a_cpu_each_and_leave_the_callers_free)
{
    struct cpu_set all = affinity_of(0);
    struct pinned_team team = {.threads = (int)min64(quern_cpus_count(&all), TEAM)};
    team.context =
        make_context((quern_config){.threads = team.threads, .pinning = QUERN_PIN_COMPACT});
    for (int turn = 0; turn < 2 * team.threads; turn++) {
        quern_cpu cpu;
        ASSERT_OK(quern_context_thread_cpu(team.context, (turn + 1) % team.threads, &cpu));
        struct cpu_set own = {0};
        quern_cpus_add(&own, cpu.number);
        cr_assert(quern_affinity_set(0, &own));
        cr_assert(eventually(have_a_cpu_each, &team));
    }
    quern_context_destroy(team.context);
}

static bool has_cpus(void *count)
{
    struct cpu_set own = affinity_of(0);
    return quern_cpus_count(&own) == *(int *)count;
}

/* Clears the count once the worker has that many CPUs. */
static void await_offer(void *count, int rank)
{
    if (rank && eventually(has_cpus, count))
        *(int *)count = 0;
}

Test(inheritance, a_caller_that_waits_long_offers_its_cpu_to_a_pinned_worker)
{
    struct cpu_set all = affinity_of(0);
    quern_context *context =
        make_context((quern_config){.threads = 2, .pinning = QUERN_PIN_COMPACT});
    pin_self();
    int awaited = (int)min64(quern_cpus_count(&all), 2);
    cr_assert(gather(context, 2, await_offer, &awaited));
    cr_expect_eq(awaited, 0);
    quern_context_destroy(context);
}

/* A worker is woken away from the caller's CPU, which must not last. */
Test(inheritance, an_unpinned_worker_has_every_cpu_after_a_sleep)
{
    quern_context *context = make_context((quern_config){.threads = 2, .pinning = QUERN_PIN_NONE});
    for (int turn = 0; turn < 10; turn++) {
        struct state states[2];
        cr_assert(gather(context, 2, note_state, states));
        cr_expect(same_cpus(states[1].affinity, affinity_of(0)));
        usleep(2000);
    }
    quern_context_destroy(context);
}

static void expect_host_team_untouched(struct cpu_set all)
{
    struct state states[TEAM];
    omp_set_dynamic(0);
#pragma omp parallel num_threads(TEAM)
    note_state(states, omp_get_thread_num());
    for (int thread = 0; thread < TEAM; thread++)
        cr_expect(same_cpus(states[thread].affinity, all), "thread %d", thread);
}

/* libomp passes its workers between the host's regions and a team's. */
Test(inheritance, the_hosts_openmp_threads_keep_their_affinity)
{
    struct cpu_set all = affinity_of(0);
    for (int turn = 0; turn < 2; turn++) {
        quern_context *context = make_team(QUERN_PIN_COMPACT);
        cr_assert(gather(context, TEAM, NULL, NULL));
        if (turn)
            expect_host_team_untouched(all);
        quern_context_destroy(context);
        expect_host_team_untouched(all);
    }
}

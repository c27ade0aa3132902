/* A context of 8 threads inside a host process: callers, forks, and the life of its threads. */
#include <omp.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#include "harness.h"
#include "parallel/scratch.h"
#include "real_job.h"

static void set_up(void)
{
    clear_environment();
    cr_assert(prepare_real_job());
}

TestSuite(guest, .init = set_up);

/* On this host the team fits, so its workers spin before they sleep. */
static void set_up_spinning(void)
{
    setenv("HWLOC_SYNTHETIC", BIG_HOST, 1);
    set_up();
}

TestSuite(spinning_guest, .init = set_up_spinning);

/* ---- Many callers ---- */

enum { CALLERS = 32 };

struct callers {
    quern_context *context;
    atomic_int seeds, held, finished, dismissed, faults;
};

static void *call_often(void *argument)
{
    struct callers *callers = argument;
    for (int i = 0; i < 10; i++) {
        callers->faults += !real_job_is_right(callers->context);
        callers->faults +=
            audit_random_job(callers->context, (uint64_t)callers->seeds++).fault != NULL;
    }
    callers->finished++;
    await_count(&callers->dismissed, 1);
    return NULL;
}

/* Gives the most threads that the process had meanwhile. */
static int run_callers(quern_context *context)
{
    struct callers callers = {.context = context};
    pthread_t threads[CALLERS];
    for (int i = 0; i < CALLERS; i++)
        threads[i] = start_thread(call_often, &callers);
    int most = 0;
    for (bool over = false; !over; usleep(200)) {
        over = callers.finished == CALLERS;
        most = (int)max64(most, count_threads());
    }
    callers.dismissed = 1;
    for (int i = 0; i < CALLERS; i++)
        pthread_join(threads[i], NULL);
    cr_expect_eq(callers.faults, 0);
    return most;
}

Test(guest, many_callers_share_one_team)
{
    int before = count_threads_at_rest();
    quern_context *context = make_team(QUERN_PIN_AUTO);
    cr_expect_leq(run_callers(context), before + CALLERS + TEAM);
    cr_expect(gather(context, TEAM, NULL, NULL));
    quern_context_destroy(context);
}

Test(guest, callers_that_come_first_together_share_one_default_context)
{
    setenv("QUERN_NUM_THREADS", "8", 1);
    setenv("QUERN_GRAIN_SIZE", "1", 1);
    int before = count_threads_at_rest();
    pthread_t threads[CALLERS];
    for (int i = 0; i < CALLERS; i++)
        threads[i] = start_thread(repeat_real_job, NULL);
    while (repeats_done() < 4 * CALLERS)
        usleep(200);
    cr_expect_leq(count_threads(), before + CALLERS + TEAM);
    stop_repeating();
    for (int i = 0; i < CALLERS; i++)
        cr_expect_null(join_thread(threads[i]));
}

static void hold_range(const void *job, const struct task_range *range)
{
    struct callers *callers = (struct callers *)job;
    callers->finished += (int)(range->end - range->begin);
    callers->held++;
    await_count(&callers->dismissed, 1);
}

static void *call_and_hold(void *argument)
{
    struct callers *callers = argument;
    struct task task = {.rows = 2 * TEAM, .row_elements = 1, .row_cost = 1};
    callers->faults += quern_schedule(callers->context, &task, 1, hold_range, callers) != QUERN_OK;
    return NULL;
}

Test(guest, no_caller_waits_for_another_however_many_there_are)
{
    enum { HOLDERS = 80 };
    struct callers callers = {.context = make_team(QUERN_PIN_NONE)};
    pthread_t threads[HOLDERS];
    for (int i = 0; i < HOLDERS; i++)
        threads[i] = start_thread(call_and_hold, &callers);
    cr_assert(await_count(&callers.held, HOLDERS + TEAM - 1));
    cr_expect(real_job_is_right(callers.context));
    callers.dismissed = 1;
    for (int i = 0; i < HOLDERS; i++)
        pthread_join(threads[i], NULL);
    cr_expect(callers.finished == HOLDERS * 2 * TEAM && !callers.faults);
    quern_context_destroy(callers.context);
}

Test(guest, a_real_call_works_inside_the_hosts_region)
{
    quern_context *context = make_team(QUERN_PIN_COMPACT);
    atomic_int right = 0;
#pragma omp parallel for num_threads(4)
    for (int i = 0; i < 12; i++)
        right += real_job_is_right(context);
    cr_expect_eq(right, 12);
    quern_context_destroy(context);
}

/* ---- Forks ---- */

static int use_whole_team(void *context)
{
    bool right = real_job_is_right(context) && gather(context, TEAM, NULL, NULL) &&
                 !audit_random_job(context, 1).fault;
    quern_context_destroy(context);
    return !right;
}

static int only_destroy(void *context)
{
    quern_context_destroy(context);
    return 0;
}

static int fork_again(void *context)
{
    return !gather(context, TEAM, NULL, NULL) || status_of_child(use_whole_team, context);
}

Test(guest, a_child_forked_after_use_has_a_team_of_its_own)
{
    quern_context *context = make_team(QUERN_PIN_AUTO);
    cr_assert(gather(context, TEAM, NULL, NULL));
    cr_expect_eq(status_of_child(use_whole_team, context), 0);
    cr_expect_eq(status_of_child(only_destroy, context), 0);
    cr_expect_eq(status_of_child(fork_again, context), 0);
    cr_expect_eq(use_whole_team(context), 0);
}

/* The other threads are held inside the job, where they cannot be in a sanitizer's allocator, whose
 * locks a fork does not take. process/life.c forks at any moment. */
Test(guest, a_child_forked_during_a_job_abandons_it)
{
    struct callers callers = {.context = make_team(QUERN_PIN_COMPACT)};
    pthread_t caller = start_thread(call_and_hold, &callers);
    cr_assert(await_count(&callers.held, TEAM));
    cr_expect_eq(status_of_child(use_whole_team, callers.context), 0);
    callers.dismissed = 1;
    pthread_join(caller, NULL);
    cr_expect_eq(callers.finished, 2 * TEAM);
    quern_context_destroy(callers.context);
}

/* ---- Late and idle workers ---- */

static atomic_int stalled, released;

static void stall(int signal)
{
    (void)signal;
    stalled++;
    while (!released)
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
}

Test(spinning_guest, stalled_workers_delay_nobody)
{
    quern_context *context = make_team(QUERN_PIN_NONE);
    pthread_t threads[TEAM];
    cr_assert(gather(context, TEAM, note_thread, threads));
    sigaction(SIGPROF, &(struct sigaction){.sa_handler = stall}, NULL);
    for (int rank = 1; rank < TEAM; rank++) {
        pthread_kill(threads[rank], SIGPROF);
        cr_assert(await_count(&stalled, rank));
        for (int i = 0; i < 10; i++)
            cr_assert(real_job_is_right(context));
    }
    released = 1;
    cr_expect(gather(context, TEAM, NULL, NULL));
    quern_context_destroy(context);
}

static int64_t cpu_time_ns(const pthread_t *threads)
{
    int64_t sum = 0;
    for (int rank = 1; rank < TEAM; rank++) {
        clockid_t clock = 0;
        struct timespec time = {0};
        cr_assert(!pthread_getcpuclockid(threads[rank], &clock) && !clock_gettime(clock, &time));
        sum += time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
    }
    return sum;
}

static bool use_no_cpu(void *threads)
{
    int64_t before = cpu_time_ns(threads);
    usleep(200000);
    return cpu_time_ns(threads) == before;
}

Test(spinning_guest, an_idle_context_uses_no_cpu)
{
    quern_context *context = make_team(QUERN_PIN_NONE);
    pthread_t threads[TEAM];
    cr_assert(gather(context, TEAM, note_thread, threads));
    cr_expect(eventually(use_no_cpu, threads));
    cr_expect(gather(context, TEAM, NULL, NULL));
    quern_context_destroy(context);
}

static bool has_at_most(void *threads)
{
    return count_threads() <= *(int *)threads;
}

Test(guest, destroying_a_context_ends_its_threads)
{
    int allowed = count_threads_at_rest();
#ifdef KMP_VERSION_MAJOR
    allowed += TEAM - 1; /* libomp keeps a region's workers for the next one */
#endif
    for (int i = 0; i < 20; i++) {
        quern_context *context = make_team(QUERN_PIN_AUTO);
        /* Every other team is destroyed while it is still starting. */
        cr_assert(i % 2 ? real_job_is_right(context) : gather(context, TEAM, NULL, NULL));
        quern_context_destroy(context);
        cr_assert(eventually(has_at_most, &allowed));
    }
}

/* ---- Scratch ---- */

enum { HUGE_SCRATCH = 3 * SCRATCH_KEPT_BYTES };

static void fill_scratch(const void *job, const struct task_range *range)
{
    memset(range->scratch, 1, HUGE_SCRATCH);
    *(void **)job = range->scratch;
}

Test(guest, the_scratch_of_a_huge_call_does_not_stay_resident)
{
    quern_context *context = make_team(QUERN_PIN_NONE);
    char *scratch = NULL;
    struct task task = {.rows = 1, .row_elements = 1, .row_cost = 1, .scratch_bytes = HUGE_SCRATCH};
    ASSERT_OK(quern_schedule(context, &task, 1, fill_scratch, &scratch));
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    static unsigned char pages[HUGE_SCRATCH / 4096];
    cr_assert_eq(mincore(scratch - (uintptr_t)scratch % page, HUGE_SCRATCH, pages), 0);
    size_t resident = 0;
    for (size_t i = 0; i < HUGE_SCRATCH / page; i++)
        resident += pages[i] & 1 ? page : 0;
    cr_expect_leq(resident, SCRATCH_KEPT_BYTES + 2 * page);
    quern_context_destroy(context);
}

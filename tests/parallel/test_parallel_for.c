/* The user's own tasks on a context's team. */
#include "harness.h"

TestSuite(parallel_for, .init = clear_environment);

enum { TASKS = 200 };

struct tally {
    quern_context *context;
    uint8_t runs[TASKS]; /* not atomic, so that ThreadSanitizer checks the hand-over */
    atomic_int begun, finished, faults;
    pthread_t caller;
    int threads;
};

static void count_run(void *argument, int64_t index)
{
    struct tally *tally = argument;
    tally->runs[index]++;
}

Test(parallel_for, runs_each_task_once)
{
    for (int threads = 1; threads <= TEAM; threads *= 2) {
        quern_context *context = make_context((quern_config){.threads = threads});
        for (int count = 0; count <= TASKS; count += 1 + count / 4) {
            struct tally tally = {0};
            ASSERT_OK(quern_parallel_for(context, count, count_run, &tally));
            for (int i = 0; i < TASKS; i++)
                cr_assert_eq(tally.runs[i], i < count);
        }
        quern_context_destroy(context);
    }
}

Test(parallel_for, refuses_bad_arguments)
{
    cr_assert_eq(quern_parallel_for(NULL, -1, count_run, NULL), QUERN_INVALID_ARGUMENT);
    cr_assert_not_null(strstr(quern_last_error(), "count is -1"));
    cr_assert_eq(quern_parallel_for(NULL, 1, NULL, NULL), QUERN_INVALID_ARGUMENT);
    cr_assert_not_null(strstr(quern_last_error(), "task is NULL"));
}

static void outlast_the_others(void *argument, int64_t index)
{
    struct tally *tally = argument;
    if (index == 0)
        tally->faults += !await_count(&tally->finished, TASKS - 1);
    tally->finished++;
}

Test(parallel_for, a_long_task_holds_no_other_back_whatever_the_grain)
{
    struct tally tally = {0};
    quern_context *context = make_context((quern_config){.threads = 2, .grain_size = INT64_MAX});
    ASSERT_OK(quern_parallel_for(context, TASKS, outlast_the_others, &tally));
    cr_assert_eq(tally.faults, 0);
    quern_context_destroy(context);
}

static void run_audited_job(void *argument, int64_t index)
{
    struct tally *tally = argument;
    tally->faults += audit_random_job(tally->context, (uint64_t)index).fault != NULL;
    tally->finished++;
}

static void run_inner_loop(void *argument, int64_t index)
{
    struct tally *tally = argument;
    tally->faults += quern_parallel_for(tally->context, index, run_audited_job, tally) != QUERN_OK;
}

Test(parallel_for, tasks_may_call_any_context)
{
    quern_context *outer = make_team(QUERN_PIN_AUTO);
    quern_context *contexts[] = {outer, make_team(QUERN_PIN_NONE)};
    for (size_t i = 0; i < COUNT_OF(contexts); i++) {
        struct tally tally = {.context = contexts[i]};
        ASSERT_OK(quern_parallel_for(outer, 20, run_inner_loop, &tally));
        cr_assert_eq(tally.faults, 0);
        cr_assert_eq(tally.finished, 19 * 20 / 2);
    }
    quern_context_destroy(contexts[0]);
    quern_context_destroy(contexts[1]);
}

static void gather_team(void *argument, int64_t index)
{
    (void)index;
    struct tally *tally = argument;
    tally->faults += !gather(tally->context, tally->threads, NULL, NULL);
}

/* Of two tasks, the one that is not on the caller goes on. */
static void gather_team_on_a_worker(void *argument, int64_t index)
{
    struct tally *tally = argument;
    tally->begun++;
    tally->faults += !await_count(&tally->begun, 2);
    if (!pthread_equal(pthread_self(), tally->caller))
        gather_team(tally, index);
}

Test(parallel_for, the_last_task_has_the_help_of_every_thread)
{
    for (int threads = 2; threads <= TEAM; threads *= 2) {
        struct tally tally = {.context = make_context((quern_config){.threads = threads}),
                              .caller = pthread_self(),
                              .threads = threads};
        ASSERT_OK(quern_parallel_for(tally.context, 1, gather_team, &tally));
        ASSERT_OK(quern_parallel_for(tally.context, 2, gather_team_on_a_worker, &tally));
        cr_assert_eq(tally.faults, 0);
        quern_context_destroy(tally.context);
    }
}

/* The promises of schedule.h, and the contract's rules for dividing work. */
#include <omp.h>

#include "parallel/harness.h"
#include "runtime/partition.h"

TestSuite(schedule, .init = clear_environment);

Test(schedule, every_row_is_done_once_whatever_the_batch)
{
    static const int threads[] = {1, 2, 3, TEAM};
    static const int64_t grains[] = {0, 1, 5000, INT64_MAX};
    for (size_t t = 0; t < COUNT_OF(threads); t++) {
        for (size_t g = 0; g < COUNT_OF(grains); g++) {
            quern_context *context =
                make_context((quern_config){.threads = threads[t], .grain_size = grains[g]});
            for (uint64_t seed = 0; seed < 100; seed++) {
                struct audit audit = audit_random_job(context, seed + 100 * t);
                cr_assert_null(audit.fault, "%s: %d threads, grain %ld, seed %lu", audit.fault,
                               threads[t], grains[g], seed);
                cr_assert_leq(audit.threads, threads[t]);
            }
            quern_context_destroy(context);
        }
    }
}

Test(schedule, saturated_costs_are_still_divided)
{
    quern_context *context = make_context((quern_config){.threads = TEAM});
    struct task tasks[40];
    for (size_t i = 0; i < COUNT_OF(tasks); i++)
        tasks[i] = (struct task){.rows = 50, .row_elements = INT64_MAX, .row_cost = INT64_MAX};
    struct totals totals = quern_job_totals(tasks, COUNT_OF(tasks));
    cr_expect_eq(quern_job_threads(&(quern_config){.threads = TEAM}, &totals, COUNT_OF(tasks)),
                 TEAM);
    cr_expect_null(audit_job(context, tasks, COUNT_OF(tasks)).fault);
    quern_context_destroy(context);
}

static void add_rows(const void *job, const struct task_range *range)
{
    *(_Atomic int64_t *)job += range->end - range->begin;
}

Test(schedule, rows_may_outnumber_the_steps_of_a_loop)
{
    quern_context *context = make_team(QUERN_PIN_NONE);
    struct task task = {.rows = (INT64_C(1) << 50) + 7, .row_elements = 1, .row_cost = 1};
    _Atomic int64_t rows = 0;
    ASSERT_OK(quern_schedule(context, &task, 1, add_rows, &rows));
    cr_expect_eq(rows, task.rows);
    quern_context_destroy(context);
}

static void expect_serial(quern_context *context)
{
    struct task tasks[] = {{.rows = 60, .row_elements = 10, .row_cost = 100000},
                           {.rows = 0},
                           {.rows = 40, .row_elements = 10, .row_cost = 100000}};
    struct audit audit = audit_job(context, tasks, COUNT_OF(tasks));
    cr_expect_null(audit.fault, "%s", audit.fault);
    cr_expect_eq(audit.ranges, 2);
    cr_expect_eq(audit.threads, 1);
}

Test(schedule, a_serial_job_is_one_range_a_task_and_starts_no_thread)
{
    int before = count_threads_at_rest();
    quern_context *alone = make_context((quern_config){.threads = 1, .grain_size = 1});
    quern_context *one_grain = make_context((quern_config){.threads = TEAM, .grain_size = 1000});
    expect_serial(alone);
    expect_serial(one_grain);
    cr_expect_eq(count_threads(), before);
    quern_context_destroy(alone);
    quern_context_destroy(one_grain);
}

Test(schedule, a_call_inside_the_hosts_region_is_serial)
{
    quern_context *context = make_team(QUERN_PIN_AUTO);
    cr_assert(gather(context, TEAM, NULL, NULL));
    struct audit audits[3] = {0};
    omp_set_dynamic(0);
#pragma omp parallel num_threads(3)
    {
        struct task task = {.rows = 500, .row_elements = 100, .row_cost = 100000};
        audits[omp_get_thread_num()] = audit_job(context, &task, 1);
    }
    for (size_t i = 0; i < COUNT_OF(audits); i++) {
        cr_expect_null(audits[i].fault);
        cr_expect_eq(audits[i].ranges, 1);
    }
    quern_context_destroy(context);
}

static int threads_for(int threads, int64_t grain_size, struct task task)
{
    struct totals totals = quern_job_totals(&task, 1);
    return quern_job_threads(&(quern_config){.threads = threads, .grain_size = grain_size}, &totals,
                             1);
}

Test(schedule, a_given_grain_counts_elements_whatever_they_cost)
{
    struct task cheap = {.rows = 1200, .row_elements = 10, .row_cost = 1};
    struct task dear = {.rows = 1200, .row_elements = 10, .row_cost = 1 << 30};
    cr_expect_eq(threads_for(TEAM, 12000, dear), 1);
    cr_expect_eq(threads_for(TEAM, 11999, cheap), 2);
    cr_expect_eq(threads_for(TEAM, 4000, dear), 3);
    cr_expect_eq(threads_for(TEAM, 1, cheap), TEAM);
    cr_expect_eq(threads_for(TEAM, 0, cheap), 1);
    cr_expect_eq(threads_for(TEAM, 0, dear), TEAM);
}

Test(schedule, the_default_grain_grows_with_the_cost_of_starting)
{
    struct task task = {.rows = 1000, .row_elements = 10, .row_cost = 10000};
    cr_expect_eq(threads_for(100, 0, task), 100);
    task.start_cost = 1000000;
    cr_expect_eq(threads_for(100, 0, task), 10);
}

Test(schedule, no_more_threads_take_part_than_there_are_grains)
{
    quern_context *context = make_context((quern_config){.threads = TEAM, .grain_size = 1000});
    for (int run = 0; run < 100; run++) {
        cr_assert(gather(context, TEAM, NULL, NULL));
        struct task task = {.rows = 300, .row_elements = 10, .row_cost = 1000};
        cr_assert_leq(audit_job(context, &task, 1).threads, 3);
    }
    quern_context_destroy(context);
}

Test(schedule, ranges_are_few_by_default)
{
    quern_context *context = make_context((quern_config){.threads = TEAM});
    struct task task = {.rows = 100000, .row_elements = 1000, .row_cost = 10000};
    cr_expect_leq(audit_job(context, &task, 1).ranges, 5 * TEAM);
    quern_context_destroy(context);
}

Test(schedule, a_thread_has_the_same_range_on_every_run)
{
    quern_context *context = make_team(QUERN_PIN_NONE);
    pthread_t first[TEAM] = {0};
    cr_assert(gather(context, TEAM, note_thread, first));
    cr_expect_eq(first[0], pthread_self());
    for (int run = 0; run < 20; run++) {
        pthread_t again[TEAM] = {0};
        cr_assert(gather(context, TEAM, note_thread, again));
        cr_assert_arr_eq(first, again, sizeof first);
    }
    quern_context_destroy(context);
}

enum { SLOW_ROWS = 1600 };

struct slow_job {
    pthread_t caller;
    atomic_int done;
    int64_t rows_of_caller;
};

/* The caller sticks in its first task range until every other row is done. */
static void stick(const void *argument, const struct task_range *range)
{
    struct slow_job *job = (struct slow_job *)argument;
    job->done += (int)(range->end - range->begin);
    if (pthread_equal(pthread_self(), job->caller)) {
        job->rows_of_caller += range->end - range->begin;
        await_count(&job->done, SLOW_ROWS);
    }
}

Test(schedule, the_others_finish_the_range_of_a_slow_thread)
{
    quern_context *context = make_context((quern_config){.threads = TEAM});
    struct slow_job job = {.caller = pthread_self()};
    struct task task = {.rows = SLOW_ROWS, .row_elements = 1000, .row_cost = 100000};
    ASSERT_OK(quern_schedule(context, &task, 1, stick, &job));
    cr_expect_eq(job.done, SLOW_ROWS);
    cr_expect_leq(job.rows_of_caller, SLOW_ROWS / TEAM / 2);
    quern_context_destroy(context);
}

static void extend(const void *job, const struct task_range *range)
{
    int64_t *end = (int64_t *)job;
    cr_assert(range->begin == *end && range->end > *end && !range->resumed);
    *end = range->end;
}

Test(schedule, parts_tile_the_rows)
{
    quern_context *context = make_team(QUERN_PIN_NONE);
    static const int64_t rows[] = {1, 5, 1000, INT64_MAX};
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        struct task task = {.rows = rows[i], .row_elements = 1, .row_cost = 1};
        int64_t end = 0;
        for (int64_t part = 0; part < 7; part++)
            ASSERT_OK(quern_schedule_part(&task, part, 7, extend, &end));
        cr_expect_eq(end, rows[i]);
    }
    quern_context_destroy(context);
}

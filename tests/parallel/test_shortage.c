/* When the system refuses memory, threads or binding. The linker sends those calls through here. */
#include <errno.h>
#include <omp.h>
#include <sys/resource.h>

#include "harness.h"
#include "parallel/host/quota.h"

TestSuite(shortage, .init = clear_environment);

static atomic_int allocations, failing_allocation;
static atomic_int threads_left = INT32_MAX;
static atomic_int bindings_denied;
static atomic_bool denies_binding;

static _Atomic(void *) live_blocks[256];

/* Puts `after` in place of one `before`, if there is any. */
static void *swap_block(void *before, void *after)
{
    for (size_t i = 0; i < COUNT_OF(live_blocks); i++) {
        void *expected = before;
        if (atomic_compare_exchange_strong(&live_blocks[i], &expected, after))
            break;
    }
    return after;
}

static int count_live_blocks(void)
{
    int count = 0;
    for (size_t i = 0; i < COUNT_OF(live_blocks); i++)
        count += live_blocks[i] != NULL;
    return count;
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the names are the linker's. */
void *__real_calloc(size_t count, size_t size);
void *__wrap_calloc(size_t count, size_t size);
void *__real_aligned_alloc(size_t alignment, size_t size);
void *__wrap_aligned_alloc(size_t alignment, size_t size);
void __real_free(void *block);
void __wrap_free(void *block);
int __real_pthread_create(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *);
int __wrap_pthread_create(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *);
int __real_sched_setaffinity(pid_t thread, size_t size, const cpu_set_t *set);
int __wrap_sched_setaffinity(pid_t thread, size_t size, const cpu_set_t *set);

void *__wrap_calloc(size_t count, size_t size)
{
    return ++allocations == failing_allocation ? NULL
                                               : swap_block(NULL, __real_calloc(count, size));
}

void *__wrap_aligned_alloc(size_t alignment, size_t size)
{
    return ++allocations == failing_allocation
               ? NULL
               : swap_block(NULL, __real_aligned_alloc(alignment, size));
}

void __wrap_free(void *block)
{
    swap_block(block, NULL);
    __real_free(block);
}

int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                          void *(*routine)(void *), void *argument)
{
    return threads_left-- > 0 ? __real_pthread_create(thread, attributes, routine, argument)
                              : EAGAIN;
}

int __wrap_sched_setaffinity(pid_t thread, size_t size, const cpu_set_t *set)
{
    if (!denies_binding)
        return __real_sched_setaffinity(thread, size, set);
    bindings_denied++;
    errno = EPERM;
    return -1;
}
/* NOLINTEND(bugprone-reserved-identifier) */

static const struct task TASK = {
    .rows = 400, .row_elements = 100, .row_cost = 10000, .scratch_bytes = 5000};

static void count_rows(const void *job, const struct task_range *range)
{
    memset(range->scratch, 0, (size_t)TASK.scratch_bytes);
    *(atomic_int *)job += (int)(range->end - range->begin);
    sched_yield();
}

/* All of the rows are done, or none and the call says why. */
static quern_status run_task(quern_context *context)
{
    struct task task = TASK;
    atomic_int rows = 0;
    quern_status status = quern_schedule(context, &task, 1, count_rows, &rows);
    return rows == (status == QUERN_OK ? TASK.rows : 0) ? status : QUERN_INVALID_ARGUMENT;
}

Test(shortage, each_failed_allocation_is_reported_or_harmless)
{
    /* The topology is loaded once, and kept. */
    quern_context_destroy(make_context((quern_config){.threads = 1}));
    int kept = count_live_blocks();
    cr_assert_gt(kept, 0);
    allocations = 0;
    int refusals = 0;
    int survivals = 0;
    for (int failing = 1; failing <= allocations + 1; failing++) {
        allocations = 0;
        failing_allocation = failing;
        quern_context *context = NULL;
        quern_status status = quern_context_create(
            &(quern_config){.threads = TEAM, .pinning = QUERN_PIN_SPREAD}, &context);
        if (status == QUERN_OK)
            status = run_task(context);
        cr_assert(status == QUERN_OK || status == QUERN_OUT_OF_MEMORY, "allocation %d", failing);
        if (context && status != QUERN_OK)
            ASSERT_OK(run_task(context));
        quern_context_destroy(context);
        cr_assert_eq(count_live_blocks(), kept, "a leak after allocation %d", failing);
        refusals += status != QUERN_OK;
        survivals += status == QUERN_OK && allocations >= failing;
    }
    cr_expect_geq(refusals, 8);
    cr_expect_geq(survivals, TEAM - 1);
}

Test(shortage, scratch_that_cannot_exist_is_out_of_memory)
{
    quern_context *context = make_team(QUERN_PIN_NONE);
    struct task task = TASK;
    task.scratch_bytes = INT64_MAX;
    EXPECT_REFUSED(quern_schedule(context, &task, 1, NULL, NULL), QUERN_OUT_OF_MEMORY, "scratch");
    EXPECT_REFUSED(quern_schedule_part(&task, 0, 2, NULL, NULL), QUERN_OUT_OF_MEMORY, "scratch");
    ASSERT_OK(run_task(context));
    quern_context_destroy(context);
}

enum { CALLERS = 16 };

static atomic_int warm_callers, measuring;

static void *warm_then_run(void *context)
{
    bool right = run_task(context) == QUERN_OK;
    warm_callers++;
    await_count(&measuring, 1);
    for (int i = 0; i < 20; i++) {
        atomic_int rows = 0;
        right &= run_task(context) == QUERN_OK;
        right &= quern_schedule_part(&TASK, i, 20, count_rows, &rows) == QUERN_OK;
    }
    return right ? context : NULL;
}

Test(shortage, warm_callers_allocate_nothing_even_all_at_once)
{
    quern_context *context = make_team(QUERN_PIN_AUTO);
    cr_assert(gather(context, TEAM, NULL, NULL));
    pthread_t threads[CALLERS];
    for (int i = 0; i < CALLERS; i++) {
        threads[i] = start_thread(warm_then_run, context);
        cr_assert(await_count(&warm_callers, i + 1));
    }
    cr_assert_gt(allocations, 0);
    allocations = 0;
    measuring = 1;
    for (int i = 0; i < CALLERS; i++)
        cr_expect_not_null(join_thread(threads[i]));
    cr_expect_eq(allocations, 0);
    quern_context_destroy(context);
}

static int count_in_child(void *unused)
{
    (void)unused;
    return count_live_blocks();
}

static void *run_and_wait(void *context)
{
    bool right = run_task(context) == QUERN_OK;
    warm_callers++;
    return await_count(&measuring, 1) && right ? context : NULL;
}

Test(shortage, a_callers_scratch_goes_with_its_thread_before_or_after_the_context)
{
    for (int context_ends_first = 0; context_ends_first < 2; context_ends_first++) {
        quern_context *context = make_context((quern_config){.threads = 1});
        int before = count_live_blocks();
        warm_callers = measuring = 0;
        pthread_t threads[CALLERS];
        for (int i = 0; i < CALLERS; i++)
            threads[i] = start_thread(run_and_wait, context);
        cr_assert(await_count(&warm_callers, CALLERS));
        cr_expect_eq(count_live_blocks(), before + CALLERS);
        cr_expect_eq(WEXITSTATUS(status_of_child(count_in_child, NULL)), before);
        if (context_ends_first) {
            quern_context_destroy(context);
            before = count_live_blocks() - CALLERS;
        }
        measuring = 1;
        for (int i = 0; i < CALLERS; i++)
            cr_expect_not_null(join_thread(threads[i]));
        cr_expect_eq(count_live_blocks(), before);
        if (!context_ends_first)
            quern_context_destroy(context);
    }
}

static void note_region(void *in_region, int rank)
{
    if (rank == 1)
        *(bool *)in_region = omp_in_parallel();
}

static bool workers_are_openmp_threads(void)
{
    quern_context *context = make_team(QUERN_PIN_NONE);
    bool in_region = false;
    cr_assert(gather(context, TEAM, note_region, &in_region));
    quern_context_destroy(context);
    return in_region;
}

Test(shortage, openmp_makes_the_threads_only_far_from_any_limit)
{
    cr_expect(workers_are_openmp_threads() || quern_spare_threads("") < 2000);
    struct rlimit limit;
    cr_assert_eq(getrlimit(RLIMIT_DATA, &limit), 0);
    limit.rlim_cur = limit.rlim_max == RLIM_INFINITY ? (rlim_t)1 << 60 : limit.rlim_max;
    cr_assert_eq(setrlimit(RLIMIT_DATA, &limit), 0);
    cr_expect(!workers_are_openmp_threads());
}

Test(shortage, a_team_shrinks_to_the_threads_that_can_be_had)
{
    /* The leader is one thread, and takes half of the others that it can get as workers. */
    static const int granted_and_used[][2] = {{0, 1}, {1, 1}, {2, 2}, {7, 4}};
    for (size_t i = 0; i < COUNT_OF(granted_and_used); i++) {
        int used = granted_and_used[i][1];
        quern_context *context = make_team(QUERN_PIN_AUTO);
        threads_left = granted_and_used[i][0];
        cr_assert(gather(context, used, NULL, NULL));
        for (uint64_t seed = 0; seed < 20; seed++) {
            struct audit audit = audit_random_job(context, seed);
            cr_assert(!audit.fault && audit.threads <= used);
        }
        quern_context_destroy(context);
    }
}

Test(shortage, work_goes_on_unpinned_where_binding_is_denied)
{
    quern_context *context = make_team(QUERN_PIN_COMPACT);
    denies_binding = true;
    cr_expect(gather(context, TEAM, NULL, NULL));
    cr_expect_geq(bindings_denied, TEAM - 1);
    cr_expect_null(audit_random_job(context, 3).fault);
    quern_context_destroy(context);
}

#include "harness.h"

#include <signal.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "parallel/host/threads.h"
#include "parallel/wait.h"

quern_context *make_context(quern_config config)
{
    quern_context *context = NULL;
    ASSERT_OK(quern_context_create(&config, &context));
    return context;
}

quern_context *make_team(quern_pinning pinning)
{
    return make_context((quern_config){.threads = TEAM, .pinning = pinning, .grain_size = 1});
}

/* ---- Audited jobs ---- */

struct job_record {
    const struct task *tasks;
    uint8_t **marks; /* not atomic, so that ThreadSanitizer checks the hand-over to the caller */
    uint64_t serial;
    _Atomic(const char *) fault;
    atomic_int threads, ranges;
};

static _Thread_local struct {
    uint64_t serial;
    size_t task;
    uint8_t filling;
} previous_range;

static const char *check_range(const struct job_record *record, const struct task_range *range)
{
    const struct task *task = &record->tasks[range->task];
    const uint8_t *scratch = range->scratch;
    if (range->begin < 0 || range->begin >= range->end || range->end > task->rows)
        return "a task range is empty or out of range";
    if (!scratch || (uintptr_t)scratch % CACHE_LINE)
        return "scratch is not on a cache line";
    if (range->resumed !=
        (previous_range.serial == record->serial && previous_range.task == range->task))
        return "`resumed` is wrong";
    for (int64_t i = 0; range->resumed && i < task->scratch_bytes; i++) {
        if (scratch[i] != previous_range.filling)
            return "resumed scratch has changed";
    }
    return NULL;
}

static void audit_range(const void *job, const struct task_range *range)
{
    struct job_record *record = (struct job_record *)job;
    const char *fault = check_range(record, range);
    if (fault) {
        record->fault = fault;
        return;
    }
    int number = atomic_fetch_add_explicit(&record->ranges, 1, memory_order_relaxed);
    if (previous_range.serial != record->serial)
        atomic_fetch_add_explicit(&record->threads, 1, memory_order_relaxed);
    previous_range.serial = record->serial;
    previous_range.task = range->task;
    previous_range.filling = (uint8_t)number;
    memset(range->scratch, number, (size_t)record->tasks[range->task].scratch_bytes);
    for (int64_t row = range->begin; row < range->end; row++)
        record->marks[range->task][row]++;
    /* Lets the others in, even on one core. */
    if (number % 16 == 0)
        sched_yield();
}

struct audit audit_job(quern_context *context, struct task *tasks, size_t count)
{
    static _Atomic uint64_t serials;
    struct job_record record = {
        .tasks = tasks,
        .marks = calloc(count + 1, sizeof(uint8_t *)),
        .serial = atomic_fetch_add_explicit(&serials, 1, memory_order_relaxed) + 1};
    for (size_t i = 0; i < count; i++)
        record.marks[i] = calloc((size_t)tasks[i].rows + 1, 1);
    if (quern_schedule(context, tasks, count, audit_range, &record) != QUERN_OK)
        record.fault = "the call failed";
    for (size_t i = 0; i < count; i++) {
        for (int64_t row = 0; row < tasks[i].rows && !record.fault; row++) {
            if (record.marks[i][row] != 1)
                record.fault = "a row was not done exactly once";
        }
        free(record.marks[i]);
    }
    free(record.marks);
    return (struct audit){record.fault, record.threads, record.ranges};
}

/* Evenly over the orders of magnitude, up to 2^bits. */
static int64_t random_magnitude(uint64_t *state, int bits)
{
    return random_between(state, 1, INT64_C(1) << random_between(state, 0, bits));
}

struct audit audit_random_job(quern_context *context, uint64_t seed)
{
    struct task tasks[12];
    size_t count = (size_t)random_between(&seed, 1, COUNT_OF(tasks));
    int cost_bits = random_between(&seed, 0, 3) ? 16 : 62;
    for (size_t i = 0; i < count; i++) {
        tasks[i].rows = random_magnitude(&seed, 9) - 1;
        tasks[i].row_elements = random_magnitude(&seed, cost_bits);
        tasks[i].row_cost = random_magnitude(&seed, cost_bits);
        tasks[i].start_cost = random_magnitude(&seed, 14) - 1;
        tasks[i].scratch_bytes = random_magnitude(&seed, 10) - 1;
    }
    return audit_job(context, tasks, count);
}

/* ---- Waiting ---- */

bool eventually(bool (*condition)(void *argument), void *argument)
{
    int64_t deadline_ns = quern_now_ns() + PATIENCE_SECONDS * INT64_C(1000000000);
    while (!condition(argument)) {
        if (quern_now_ns() > deadline_ns)
            return false;
        usleep(200);
    }
    return true;
}

struct goal {
    atomic_int *counter;
    int value;
};

static bool reached(void *argument)
{
    const struct goal *goal = argument;
    return *goal->counter >= goal->value;
}

bool await_count(atomic_int *counter, int value)
{
    return eventually(reached, &(struct goal){counter, value});
}

struct gathering {
    int threads;
    void (*visit)(void *argument, int rank);
    void *argument;
    atomic_int arrived, gave_up;
};

/* A thread that waits here can take no second row, so each has the row of its own rank. */
static void attend(const void *job, const struct task_range *range)
{
    struct gathering *gathering = (struct gathering *)job;
    gathering->arrived++;
    if (gathering->gave_up || !await_count(&gathering->arrived, gathering->threads))
        gathering->gave_up++;
    else if (gathering->visit)
        gathering->visit(gathering->argument, (int)range->begin);
}

bool gather(quern_context *context, int threads, void (*visit)(void *argument, int rank),
            void *argument)
{
    struct gathering gathering = {.threads = threads, .visit = visit, .argument = argument};
    struct task task = {.rows = threads, .row_elements = 1 << 20, .row_cost = 1 << 20};
    return quern_schedule(context, &task, 1, attend, &gathering) == QUERN_OK && !gathering.gave_up;
}

void note_thread(void *threads, int rank)
{
    ((pthread_t *)threads)[rank] = pthread_self();
}

/* ---- The process ---- */

pthread_t start_thread(void *(*routine)(void *), void *argument)
{
    pthread_t thread;
    cr_assert_eq(pthread_create(&thread, NULL, routine, argument), 0);
    return thread;
}

void *join_thread(pthread_t thread)
{
    void *result = NULL;
    cr_assert_eq(pthread_join(thread, &result), 0);
    return result;
}

/* The kernel's own count: a listing of /proc/self/task can show a thread and its successor. */
int count_threads(void)
{
    FILE *status = fopen("/proc/self/status", "r");
    cr_assert_not_null(status);
    char line[256];
    long count = 0;
    while (!count && fgets(line, sizeof line, status)) {
        if (!strncmp(line, "Threads:", strlen("Threads:")))
            count = strtol(line + strlen("Threads:"), NULL, 10);
    }
    (void)fclose(status);
    cr_assert_gt(count, 0);
    return (int)count;
}

static void *tell_id(void *id)
{
    *(pid_t *)id = quern_thread_id();
    return NULL;
}

static bool has_ended(void *id)
{
    return syscall(SYS_tgkill, getpid(), *(pid_t *)id, 0) != 0;
}

int count_threads_at_rest(void)
{
    pid_t id = 0;
    pthread_join(start_thread(tell_id, &id), NULL);
    cr_assert(eventually(has_ended, &id));
    return count_threads();
}

struct cpu_set affinity_of(pid_t thread)
{
    struct cpu_set set;
    quern_affinity_get(thread, &set);
    return set;
}

bool same_cpus(struct cpu_set a, struct cpu_set b)
{
    return quern_cpus_equal(&a, &b);
}

void pin_self(void)
{
    struct cpu_set own = affinity_of(0);
    struct cpu_set first = {0};
    for (int cpu = 0; !quern_cpus_count(&first); cpu++) {
        if (quern_cpus_have(&own, cpu))
            quern_cpus_add(&first, cpu);
    }
    cr_assert(quern_affinity_set(0, &first));
}

int status_of_child(int (*routine)(void *), void *argument)
{
    pid_t child = fork();
    if (child == 0) {
        alarm(2 * PATIENCE_SECONDS);
        _exit(routine(argument));
    }
    int status = -1;
    if (child > 0)
        waitpid(child, &status, 0);
    return status;
}

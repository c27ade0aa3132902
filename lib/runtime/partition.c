#include "runtime/partition.h"

#include "base/util.h"

/* Costs are in cycles. docs/threading.md has the measurements behind these. */
enum {
    /* Handing work to a thread that is awake pays from about here. */
    LEAST_GRAIN = 16000,
    /* Waking a thread pays from about here. */
    WORTH_WAKING = 128000,
    /* By default no task range is a smaller part of an initial range: each task range has its own
       overhead. */
    FINEST_RANGE = 16,
    /* Each task takes a step more than its cost, for which half of the steps are kept. */
    MOST_TASKS = MAX_STEPS / 2
};

/* With the starts of the cells after the first. */
static int64_t cost_of_rows(const struct task *task)
{
    return saturating_add(saturating_mul(task->rows, task->row_cost),
                          saturating_mul(max64(task->cells - 1, 0), task->start_cost));
}

struct totals quern_job_totals(const struct task *tasks, size_t count)
{
    struct totals totals = {.cells = 1};
    int64_t costliest = 0;
    for (const struct task *task = tasks; task < tasks + count; task++) {
        if (!task->rows)
            continue;
        int64_t cost = saturating_add(cost_of_rows(task), task->start_cost);
        totals.rows = saturating_add(totals.rows, task->rows);
        totals.elements =
            saturating_add(totals.elements, saturating_mul(task->rows, task->row_elements));
        totals.cost = saturating_add(totals.cost, cost);
        totals.scratch_bytes = max64(totals.scratch_bytes, task->scratch_bytes);
        if (cost > costliest) {
            costliest = cost;
            totals.start_cost = task->start_cost;
            totals.cells = max64(task->cells, 1);
        }
    }
    if (totals.cost < INT64_MAX)
        totals.cost -= totals.start_cost;
    return totals;
}

/* A grain's rows cost as much as starting on them, so a thread spends half of its time or more on
 * rows. A larger one would waste less, and leave a many-core host waiting on a few threads. */
int64_t quern_job_default_grain(const struct totals *totals)
{
    return max64(LEAST_GRAIN, totals->start_cost);
}

int quern_job_threads(const quern_config *config, const struct totals *totals, size_t count)
{
    int64_t work = config->grain_size ? totals->elements : totals->cost;
    int64_t grain = config->grain_size ? config->grain_size : quern_job_default_grain(totals);
    if (work <= grain || config->threads == 1 || count > MOST_TASKS)
        return 1;
    int64_t threads = min64(min64(ceil_div(work, grain), totals->rows), config->threads);
    if (count > 1)
        return (int)threads;
    /* 160 equal rows take as long on 128 threads as on 80. A range within one cell starts once. */
    const int64_t cells = threads >= totals->cells ? totals->cells : 1;
    const int64_t rows = totals->rows / cells;
    return (int)(cells * ceil_div(rows, ceil_div(rows, threads / cells)));
}

/* ---- Steps ---- */

static int64_t steps_of_start(const struct partition *partition, const struct task *task)
{
    /* Every thread starts a lone task once, so its start has no bearing on the balance. */
    return partition->count > 1 ? task->start_cost >> partition->shift : 0;
}

static void lay_out(struct partition *partition)
{
    struct task *end = partition->tasks + partition->count;
    unsigned __int128 cycles = 0;
    for (const struct task *task = partition->tasks; task < end; task++) {
        if (task->rows)
            cycles += (uint64_t)cost_of_rows(task) + (uint64_t)task->start_cost;
    }
    partition->shift = 0;
    while (partition->shift < 63 && cycles >> partition->shift > MAX_STEPS - MOST_TASKS)
        partition->shift++;
    partition->steps = 0;
    for (struct task *task = partition->tasks; task < end; task++) {
        task->position = partition->steps;
        if (task->rows)
            partition->steps +=
                steps_of_start(partition, task) + max64(cost_of_rows(task) >> partition->shift, 1);
    }
}

/* The last task that starts at or before `step`, which therefore has rows. */
static size_t task_at(const struct partition *partition, int64_t step)
{
    size_t low = 0;
    size_t high = partition->count;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        if (partition->tasks[middle].position <= step)
            low = middle;
        else
            high = middle;
    }
    return low;
}

/* `value * part / whole`, to the nearest. */
static int64_t scale(int64_t value, int64_t part, int64_t whole)
{
    return (int64_t)(((unsigned __int128)value * (uint64_t)part + (uint64_t)whole / 2) /
                     (uint64_t)whole);
}

/* The edge between rows of task `index` that is nearest to `step`. */
static int64_t row_at(const struct partition *partition, size_t index, int64_t step)
{
    const struct task *task = &partition->tasks[index];
    int64_t begin = task->position + steps_of_start(partition, task);
    int64_t end = index + 1 < partition->count ? task[1].position : partition->steps;
    if (step >= end)
        return task->rows;
    return step <= begin ? 0 : scale(task->rows, step - begin, end - begin);
}

/* A thread's state is one more than the task of its last task range. */
static void run_task_ranges(const void *argument, struct steps steps, struct loop_local *local)
{
    const struct partition *partition = argument;
    for (size_t i = task_at(partition, steps.begin);
         i < partition->count && partition->tasks[i].position < steps.end; i++) {
        struct task_range range = {.task = i,
                                   .begin = row_at(partition, i, steps.begin),
                                   .end = row_at(partition, i, steps.end),
                                   .scratch = local->scratch,
                                   .resumed = local->state == (int64_t)i + 1};
        if (range.begin == range.end)
            continue;
        partition->run(partition->job, &range);
        local->state = (int64_t)i + 1;
    }
}

/* ---- Initial ranges of a batch ---- */

/* A range that begins within a task has to start that task again, and is that much shorter. */
static int64_t range_end(const void *argument, int64_t begin)
{
    const struct partition *partition = argument;
    const struct task *task = &partition->tasks[task_at(partition, begin)];
    int64_t repeated = min64(begin - task->position, steps_of_start(partition, task));
    return min64(begin + max64(partition->budget - repeated, 0), partition->steps);
}

static bool ranges_cover(const struct partition *partition, int threads)
{
    int64_t step = 0;
    for (int rank = 0; rank < threads && step < partition->steps; rank++)
        step = range_end(partition, step);
    return step == partition->steps;
}

/* The smallest with which the threads' ranges cover the job, so nearly that the last thread is
 * left no more than a quarter short. */
static void choose_budget(struct partition *partition, int threads)
{
    int64_t longest_start = 0;
    for (const struct task *task = partition->tasks; task < partition->tasks + partition->count;
         task++)
        longest_start = max64(longest_start, task->rows ? steps_of_start(partition, task) : 0);
    int64_t low = ceil_div(partition->steps, threads);
    int64_t enough = low + longest_start;
    while (enough - low > 1 + low / threads / 4) {
        partition->budget = low + (enough - low) / 2;
        if (ranges_cover(partition, threads))
            enough = partition->budget;
        else
            low = partition->budget;
    }
    partition->budget = enough;
}

/* The steps that are worth a task range of their own. */
static int64_t least_range(const struct partition *partition, const quern_config *config,
                           const struct totals *totals, int threads)
{
    int64_t least = config->grain_size
                        ? scale(partition->steps, config->grain_size, totals->elements)
                        : max64(max64(LEAST_GRAIN / 2, totals->start_cost) >> partition->shift,
                                partition->steps / threads / FINEST_RANGE);
    return clamp64(least, ceil_div(partition->steps, totals->rows), partition->steps);
}

struct loop quern_partition_loop(struct partition *partition, const quern_config *config,
                                 const struct totals *totals, int threads)
{
    lay_out(partition);
    if (partition->count > 1)
        choose_budget(partition, threads);
    return (struct loop){.body = run_task_ranges,
                         .range_end = partition->count > 1 ? range_end : NULL,
                         .argument = partition,
                         .steps = partition->steps,
                         .least = least_range(partition, config, totals, threads),
                         .scratch_bytes = totals->scratch_bytes,
                         .threads = threads,
                         .brief = !config->grain_size && totals->cost < WORTH_WAKING};
}

#include "runtime/partition.h"

#include "base/util.h"

/* Costs are in cycles. docs/threading.md has the measurements behind these. */
enum {
    /* Handing work to a thread that is awake pays from about here. */
    LEAST_GRAIN = 16000,
    /* Waking a thread pays from about here. */
    WORTH_WAKING = 128000,
    /* By default no share is a smaller part of a home range: each share has its own overhead. */
    FINEST_SHARE = 16,
    /* Each piece takes a step more than its cost, for which half of the steps are kept. */
    MOST_PIECES = MAX_STEPS / 2
};

static int64_t cost_of_rows(const struct task *task)
{
    return saturating_mul(task->rows, task->row_cost);
}

struct totals quern_split_totals(const struct task *tasks, size_t count)
{
    struct totals totals = {0};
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
        }
    }
    if (totals.cost < INT64_MAX)
        totals.cost -= totals.start_cost;
    return totals;
}

/* A grain's rows cost as much as starting on them, so a thread spends half of its time or more on
 * rows. A larger one would waste less, and leave a many-core host waiting on a few threads. */
int64_t quern_split_default_grain(const struct totals *totals)
{
    return max64(LEAST_GRAIN, totals->start_cost);
}

int quern_split_threads(const quern_config *config, const struct totals *totals, size_t count)
{
    int64_t work = config->grain_size ? totals->elements : totals->cost;
    int64_t grain = config->grain_size ? config->grain_size : quern_split_default_grain(totals);
    if (work <= grain || config->threads == 1 || count > MOST_PIECES)
        return 1;
    int64_t threads = min64(min64(ceil_div(work, grain), totals->rows), config->threads);
    /* 160 equal rows take as long on 128 threads as on 80. */
    if (count == 1)
        threads = ceil_div(totals->rows, ceil_div(totals->rows, threads));
    return (int)threads;
}

/* ---- Steps ---- */

static int64_t steps_of_start(const struct split *split, const struct task *task)
{
    /* Every thread starts a lone piece once, so its start has no bearing on the balance. */
    return split->count > 1 ? task->start_cost >> split->shift : 0;
}

static void lay_out(struct split *split)
{
    struct task *end = split->tasks + split->count;
    unsigned __int128 cycles = 0;
    for (const struct task *task = split->tasks; task < end; task++) {
        if (task->rows)
            cycles += (uint64_t)cost_of_rows(task) + (uint64_t)task->start_cost;
    }
    split->shift = 0;
    while (split->shift < 63 && cycles >> split->shift > MAX_STEPS - MOST_PIECES)
        split->shift++;
    split->steps = 0;
    for (struct task *task = split->tasks; task < end; task++) {
        task->position = split->steps;
        if (task->rows)
            split->steps +=
                steps_of_start(split, task) + max64(cost_of_rows(task) >> split->shift, 1);
    }
}

/* The last piece that starts at or before `step`, which therefore has rows. */
static size_t piece_at(const struct split *split, int64_t step)
{
    size_t low = 0;
    size_t high = split->count;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        if (split->tasks[middle].position <= step)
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

/* The edge between rows of piece `index` that is nearest to `step`. */
static int64_t row_at(const struct split *split, size_t index, int64_t step)
{
    const struct task *task = &split->tasks[index];
    int64_t begin = task->position + steps_of_start(split, task);
    int64_t end = index + 1 < split->count ? task[1].position : split->steps;
    if (step >= end)
        return task->rows;
    return step <= begin ? 0 : scale(task->rows, step - begin, end - begin);
}

/* The worker's note is one more than the piece of its last share. */
static void run_shares(const void *argument, struct steps steps, struct worker *worker)
{
    const struct split *split = argument;
    for (size_t i = piece_at(split, steps.begin);
         i < split->count && split->tasks[i].position < steps.end; i++) {
        struct task_range range = {.task = i,
                                   .begin = row_at(split, i, steps.begin),
                                   .end = row_at(split, i, steps.end),
                                   .scratch = worker->scratch,
                                   .resumed = worker->note == (int64_t)i + 1};
        if (range.begin == range.end)
            continue;
        split->run(split->job, &range);
        worker->note = (int64_t)i + 1;
    }
}

/* ---- Home ranges of a batch ---- */

/* A range that begins within a piece has to start that piece again, and is that much shorter. */
static int64_t home_end(const void *argument, int64_t begin)
{
    const struct split *split = argument;
    const struct task *task = &split->tasks[piece_at(split, begin)];
    int64_t repeated = min64(begin - task->position, steps_of_start(split, task));
    return min64(begin + max64(split->budget - repeated, 0), split->steps);
}

static bool homes_cover(const struct split *split, int threads)
{
    int64_t step = 0;
    for (int seat = 0; seat < threads && step < split->steps; seat++)
        step = home_end(split, step);
    return step == split->steps;
}

/* The smallest with which the threads' homes cover the job, so nearly that the last thread is
 * left no more than a quarter short. */
static void choose_budget(struct split *split, int threads)
{
    int64_t longest_start = 0;
    for (const struct task *task = split->tasks; task < split->tasks + split->count; task++)
        longest_start = max64(longest_start, task->rows ? steps_of_start(split, task) : 0);
    int64_t low = ceil_div(split->steps, threads);
    int64_t enough = low + longest_start;
    while (enough - low > 1 + low / threads / 4) {
        split->budget = low + (enough - low) / 2;
        if (homes_cover(split, threads))
            enough = split->budget;
        else
            low = split->budget;
    }
    split->budget = enough;
}

/* The steps that are worth a share of their own. */
static int64_t least_share(const struct split *split, const quern_config *config,
                           const struct totals *totals, int threads)
{
    int64_t least = config->grain_size
                        ? scale(split->steps, config->grain_size, totals->elements)
                        : max64(max64(LEAST_GRAIN / 2, totals->start_cost) >> split->shift,
                                split->steps / threads / FINEST_SHARE);
    return clamp64(least, ceil_div(split->steps, totals->rows), split->steps);
}

struct loop quern_split_loop(struct split *split, const quern_config *config,
                             const struct totals *totals, int threads)
{
    lay_out(split);
    if (split->count > 1)
        choose_budget(split, threads);
    return (struct loop){.body = run_shares,
                         .home_end = split->count > 1 ? home_end : NULL,
                         .argument = split,
                         .steps = split->steps,
                         .least = least_share(split, config, totals, threads),
                         .scratch_bytes = totals->scratch_bytes,
                         .threads = threads,
                         .brief = !config->grain_size && totals->cost < WORTH_WAKING};
}

#include "runtime/grid.h"

#include "runtime/context_state.h"
#include "runtime/partition.h"

enum {
    /* A start that is a smaller part of a thread's work than one in this many is left as it is. */
    START_SHARE = 4,
    TABLE_BYTES = 128 << 10, /* of a cell, to stay in the second cache */
    LEAST_WIDTH = 64,        /* shorter rows are too much overhead */
    LONG_RATIO = 16          /* one side of a signal is at least so many times the other */
};

/* What the task would be worth if starting were free, and its tables were divided like its rows. */
static int64_t threads_worth(const quern_plan *plan, const struct task *task)
{
    const quern_config *config = &plan->context->settings.config;
    if (config->threads == 1)
        return 1;
    const struct totals totals = {
        .rows = plan->extent_h * plan->extent_w,
        .elements = saturating_mul(task->rows, task->row_elements),
        .cost = saturating_add(saturating_mul(task->rows, task->row_cost), plan->table_cost),
        .cells = 1};
    return quern_job_threads(config, &totals, 1);
}

/* The most parts, up to `most`, among which the threads divide with few left over. */
static int64_t dividing(int64_t threads, int64_t most)
{
    int64_t parts = clamp64(most, 1, threads);
    while (threads % parts > threads / 8)
        parts--;
    return parts;
}

/* As many cells for each thread. */
static int32_t cut_signal(const quern_plan *plan, int64_t length, int64_t threads)
{
    const int64_t cells = round_up(max64(plan->table_bytes / TABLE_BYTES, 1), threads);
    return (int32_t)clamp64(length / LEAST_WIDTH, 1, cells);
}

/* Narrow cells have short tables, and make few pixels twice at their tops. They also read memory in
 * short runs, so they are no narrower than it takes. Planes are divided before their rows are. */
static struct grid cut_image(const quern_plan *plan, const struct task *task, int64_t threads,
                             int64_t share)
{
    int64_t across = 1;
    while (task->start_cost / across > share / START_SHARE && 2 * across * across <= threads)
        across *= 2;
    across = dividing(threads, min64(across, plan->extent_w / LEAST_WIDTH));
    const int64_t planes = task->rows / plan->extent_h;
    const int64_t down =
        dividing(threads / across, min64(threads / across / planes, plan->extent_h));
    return (struct grid){(int32_t)down, (int32_t)across};
}

struct grid quern_choose_grid(const quern_plan *plan, const struct task *task, bool alone)
{
    const int64_t h = plan->extent_h;
    const int64_t w = plan->extent_w;
    const int64_t threads = alone ? threads_worth(plan, task) : 1;
    if (threads == 1 && plan->table_bytes < 2 * (int64_t)TABLE_BYTES)
        return (struct grid){1, 1};
    const int64_t share = saturating_mul(task->rows, task->row_cost) / threads;
    if (task->start_cost <= share / START_SHARE)
        return (struct grid){1, 1};
    if (w / LONG_RATIO >= h && h * LEAST_WIDTH <= w / threads)
        return (struct grid){1, cut_signal(plan, w, threads)};
    if (h / LONG_RATIO >= w)
        return (struct grid){cut_signal(plan, h, threads), 1};
    return cut_image(plan, task, threads, share);
}

bool quern_team_is_idle(const quern_context *context)
{
    return context->pool && quern_pool_is_idle(context->pool);
}

static double cycles_to_finish(const quern_plan *plan, const struct task *task, bool alone)
{
    const struct totals totals = quern_job_totals(task, 1);
    const int threads = alone ? quern_job_threads(&plan->context->settings.config, &totals, 1) : 1;
    const double starts = (double)max64(totals.cells, threads);
    return ((double)task->rows * (double)task->row_cost + starts * (double)task->start_cost) /
           threads;
}

/* Costs leave out what cells save in the caches, for which they are allowed an eighth. */
bool quern_cells_pay(const quern_plan *plan, const struct task *whole, const struct task *in_cells,
                     bool alone)
{
    return cycles_to_finish(plan, in_cells, alone) <= 1.125 * cycles_to_finish(plan, whole, alone);
}

struct cell quern_cell_at(struct grid grid, int64_t h, int64_t w, int64_t index)
{
    const int64_t row = index / grid.across;
    const int64_t column = index % grid.across;
    const int64_t top = h * row / grid.down;
    const int64_t left = w * column / grid.across;
    return (struct cell){top, left, h * (row + 1) / grid.down - top,
                         w * (column + 1) / grid.across - left, .shared = NULL};
}

#include "runtime/call.h"

#include <assert.h>
#include <string.h>

#include "base/fp_mode.h"
#include "base/status.h"
#include "runtime/grid.h"

enum { TASKS_ON_STACK = 32 };

/* A task is a run of sources that share a plan, or a plan for each cell. */
struct sources {
    size_t first;
    struct grid grid;
    int32_t extent_h, extent_w;
    _Atomic uint64_t shared[SHARED_WORDS];
};

struct task_list {
    struct call *call;
    quern_plan *draft; /* of the last task */
    struct task *tasks;
    struct sources *sources; /* of each task */
    size_t task_count;
    bool draft_is_whole; /* and no cell's */
};

static struct plan_job job_of(const struct call *call, size_t index, const quern_plan *plan)
{
    uint8_t *dst = call->dsts[call->batch ? 0 : index].data;
    if (call->batch && dst)
        dst += (int64_t)index * plan->frames * call->batch->image_stride;
    return (struct plan_job){plan, plan->src.n, call->srcs[index].data, dst};
}

/* ---- Checking ---- */

/* Whether an entry of an array is the same as the one before, from `offset` on. */
static bool repeats_bytes(const void *entry, size_t offset, size_t size)
{
    return memcmp((const char *)entry + offset, (const char *)entry - size + offset,
                  size - offset) == 0;
}

static bool repeats_shape(const quern_tensor *tensor)
{
    return repeats_bytes(tensor, offsetof(quern_tensor, dtype), sizeof *tensor);
}

static bool shares_plan(const struct task_list *list, size_t index)
{
    const struct call *call = list->call;
    return index && list->tasks[list->task_count - 1].rows < INT32_MAX &&
           repeats_shape(&call->srcs[index]) &&
           (call->batch || repeats_shape(&call->dsts[index])) &&
           (!call->regions || repeats_bytes(&call->regions[index], 0, sizeof(quern_region)));
}

/* The work of a plan that is built in scratch, without its rows. */
static struct task task_of(const quern_plan *plan)
{
    struct task task = plan->image;
    task.rows = 0;
    task.start_cost = saturating_add(task.start_cost, plan->table_cost);
    task.scratch_bytes = saturating_add(task.scratch_bytes, built_bytes(plan));
    return task;
}

/* Makes `task` as large as the draft's cell needs. */
static void cover_cell(const quern_plan *draft, int64_t images, struct task *task)
{
    const struct task cell = task_of(draft);
    task->rows = max64(task->rows, task->cells * images * draft->image.rows);
    task->row_elements = max64(task->row_elements, cell.row_elements);
    task->row_cost = max64(task->row_cost, cell.row_cost);
    task->start_cost = max64(task->start_cost, cell.start_cost);
    task->scratch_bytes = max64(task->scratch_bytes, cell.scratch_bytes);
}

/* A way to do the last task. */
struct cut {
    struct grid grid;
    struct task task;
};

/* Takes the grid if it pays. Each cell counts as having the rows of the largest. */
static void try_grid(struct task_list *list, struct grid grid, int64_t images, bool alone,
                     struct cut *cut)
{
    const struct sources *sources = &list->sources[list->task_count - 1];
    const int64_t h = sources->extent_h;
    const int64_t w = sources->extent_w;
    struct task in_cells = {.cells = cell_count(grid)};
    if (in_cells.cells == 1)
        return;
    list->draft_is_whole = false;
    for (int64_t bottom = 0; bottom <= (h % grid.down != 0); bottom++) {
        for (int64_t right = 0; right <= (w % grid.across != 0); right++) {
            const int64_t corner =
                bottom * (in_cells.cells - grid.across) + right * (grid.across - 1);
            if (quern_plan_describe(list->call, sources->first, quern_cell_at(grid, h, w, corner),
                                    list->draft) != QUERN_OK)
                return;
            cover_cell(list->draft, images, &in_cells);
        }
    }
    if (quern_cells_pay(list->draft, &cut->task, &in_cells, alone))
        *cut = (struct cut){grid, in_cells};
}

/* Cuts the last task for the caches, or for the team if that has nothing else to do. The scratch
 * serves either way, so that a repeated call allocates nothing whatever the team is doing. */
static void try_cells(struct task_list *list, bool alone)
{
    struct task *task = &list->tasks[list->task_count - 1];
    struct sources *sources = &list->sources[list->task_count - 1];
    const quern_plan *whole = list->draft;
    if (!task->rows || !whole->extent_w)
        return;
    const struct grid for_caches = quern_choose_grid(whole, task, false);
    const struct grid for_team = alone ? quern_choose_grid(whole, task, true) : for_caches;
    if (cell_count(for_caches) == 1 && cell_count(for_team) == 1)
        return;
    const int64_t images = task->rows / whole->image.rows;
    sources->extent_h = (int32_t)whole->extent_h;
    sources->extent_w = (int32_t)whole->extent_w;
    struct cut busy = {sources->grid, *task};
    try_grid(list, for_caches, images, false, &busy);
    struct cut idle = busy;
    if (for_team.down != for_caches.down || for_team.across != for_caches.across)
        try_grid(list, for_team, images, true, &idle);
    const struct cut *cut = alone && quern_team_is_idle(list->call->context) ? &idle : &busy;
    sources->grid = cut->grid;
    *task = cut->task;
    task->scratch_bytes = max64(busy.task.scratch_bytes, idle.task.scratch_bytes);
}

static quern_status start_task(struct task_list *list, size_t index)
{
    if (index)
        try_cells(list, false);
    TRY(quern_plan_describe(list->call, index, (struct cell){0}, list->draft));
    list->draft_is_whole = true;
    list->tasks[list->task_count] = task_of(list->draft);
    list->sources[list->task_count++] = (struct sources){index, .grid = {1, 1}};
    return QUERN_OK;
}

static quern_status add_source(struct task_list *list, size_t index)
{
    if (!shares_plan(list, index))
        TRY(start_task(list, index));
    const struct call *call = list->call;
    struct plan_job job = job_of(call, index, list->draft);
    if (call->batch && job.plan->image.rows)
        TRY(quern_check_data(&job.plan->src, job.n, job.src, call->batch, call->batch->n,
                             call->dsts->data));
    else
        TRY(quern_plan_check_data(&job));
    list->tasks[list->task_count - 1].rows += job.n * job.plan->image.rows;
    return QUERN_OK;
}

static quern_status add_sources(struct task_list *list)
{
    TRY(quern_call_start(list->call));
    for (size_t i = 0; i < list->call->count; i++) {
        quern_status status = add_source(list, i);
        if (status != QUERN_OK && list->call->noun)
            quern_locate_error(list->call->noun, i);
        TRY(status);
    }
    if (list->task_count)
        try_cells(list, list->task_count == 1);
    return QUERN_OK;
}

/* ---- Running ---- */

static void build_in_scratch(const struct task_list *list, size_t task, struct cell cell,
                             quern_plan *plan)
{
    if (task + 1 == list->task_count && list->draft_is_whole)
        memcpy(plan, list->draft, (size_t)list->call->operation->plan_bytes);
    else /* It passed before. */
        (void)quern_plan_describe(list->call, list->sources[task].first, cell, plan);
    assert(task_of(plan).scratch_bytes <= list->tasks[task].scratch_bytes);
    plan->operation->build(plan, (uint8_t *)plan + tables_offset(plan));
}

/* Makes rows of the plan in the range's scratch, counted through all of the task's sources. */
static void run_sources(const struct task_list *list, const struct task_range *range)
{
    const quern_plan *plan = range->scratch;
    const int64_t rows = plan->src.n * plan->image.rows;
    struct task_range part = *range;
    part.scratch = (uint8_t *)range->scratch + built_bytes(plan);
    for (int64_t i = range->begin / rows; i * rows < range->end; i++, part.resumed = true) {
        struct plan_job job =
            job_of(list->call, list->sources[range->task].first + (size_t)i, plan);
        part.begin = max64(range->begin - i * rows, 0);
        part.end = min64(range->end - i * rows, rows);
        plan->run(&job, &part);
    }
}

/* Rounds up, so that only row 0 becomes row 0. */
static int64_t row_of_cell(int64_t row, int64_t h, int64_t tallest)
{
    return (int64_t)(((__int128)row * h + tallest - 1) / tallest);
}

static void run_cells(const struct task_list *list, const struct task_range *range)
{
    const struct task *task = &list->tasks[range->task];
    struct sources *sources = &list->sources[range->task];
    const int64_t rows = task->rows / task->cells;
    const int64_t tallest = ceil_div(sources->extent_h, sources->grid.down);
    quern_plan *plan = range->scratch;
    if (!range->resumed)
        plan->cell = (struct cell){0};
    for (int64_t i = range->begin / rows; i * rows < range->end; i++) {
        struct cell cell = quern_cell_at(sources->grid, sources->extent_h, sources->extent_w, i);
        cell.shared = sources->shared;
        struct task_range part = *range;
        part.begin = row_of_cell(max64(range->begin - i * rows, 0), cell.h, tallest);
        part.end = row_of_cell(min64(range->end - i * rows, rows), cell.h, tallest);
        if (part.begin == part.end)
            continue;
        part.resumed = plan->cell.w && plan->cell.top == cell.top && plan->cell.left == cell.left;
        if (!part.resumed)
            build_in_scratch(list, range->task, cell, plan);
        if (i == 0 && part.begin == 0)
            quern_plan_log(plan, task);
        run_sources(list, &part);
    }
}

static void run_range(const void *argument, const struct task_range *range)
{
    const struct task_list *list = argument;
    if (list->tasks[range->task].cells > 1) {
        run_cells(list, range);
        return;
    }
    if (!range->resumed)
        build_in_scratch(list, range->task, (struct cell){0}, range->scratch);
    if (range->begin == 0)
        quern_plan_log(range->scratch, &list->tasks[range->task]);
    run_sources(list, range);
}

static quern_status check_and_run(struct task_list *list)
{
    fp_mode mode = quern_fp_enter();
    quern_status status = add_sources(list);
    quern_fp_leave(mode);
    TRY(status);
    return quern_schedule(list->call->context, list->tasks, list->task_count, run_range, list);
}

quern_status quern_call_run(struct call *call, quern_plan *draft)
{
    if (call->count > PTRDIFF_MAX / sizeof(quern_tensor))
        return FAIL(QUERN_TOO_LARGE, "count is %zu; it must be at most %zu", call->count,
                    PTRDIFF_MAX / sizeof(quern_tensor));
    call->unplanned = true;
    if (call->count <= TASKS_ON_STACK) {
        struct task tasks[TASKS_ON_STACK];
        struct sources sources[TASKS_ON_STACK];
        return check_and_run(&(struct task_list){call, draft, tasks, sources, .task_count = 0});
    }
    int64_t bytes = (int64_t)(call->count * (sizeof(struct task) + sizeof(struct sources)));
    struct task *tasks = allocate_lines(bytes);
    if (!tasks)
        return quern_out_of_memory("the list of images", bytes);
    struct sources *sources = (struct sources *)(tasks + call->count);
    quern_status status =
        check_and_run(&(struct task_list){call, draft, tasks, sources, .task_count = 0});
    free(tasks);
    return status;
}

#include "runtime/call.h"

#include <string.h>

#include "base/fp_mode.h"
#include "base/status.h"

enum { TASKS_ON_STACK = 32 };

/* A task is a run of sources that share a plan. */
struct task_list {
    struct call *call;
    quern_plan *draft; /* of the last task */
    struct task *tasks;
    size_t *firsts; /* each task's first source */
    size_t task_count;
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

static quern_status start_task(struct task_list *list, size_t index)
{
    const quern_plan *plan = list->draft;
    TRY(quern_plan_describe(list->call, index, list->draft));
    struct task *task = &list->tasks[list->task_count];
    *task = plan->image;
    task->rows = 0;
    task->start_cost = saturating_add(task->start_cost, plan->table_cost);
    task->scratch_bytes = saturating_add(task->scratch_bytes, built_bytes(plan));
    list->firsts[list->task_count++] = index;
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
    return QUERN_OK;
}

/* ---- Running ---- */

static void build_in_scratch(const struct task_list *list, size_t task, quern_plan *plan)
{
    if (task + 1 == list->task_count)
        memcpy(plan, list->draft, (size_t)list->call->operation->plan_bytes);
    else
        (void)quern_plan_describe(list->call, list->firsts[task], plan); /* it passed before */
    plan->operation->build(plan, (uint8_t *)plan + tables_offset(plan));
}

static void run_range(const void *argument, const struct task_range *range)
{
    const struct task_list *list = argument;
    quern_plan *plan = range->scratch;
    if (!range->resumed)
        build_in_scratch(list, range->task, plan);
    if (range->begin == 0)
        quern_plan_log(plan, &list->tasks[range->task]);
    const int64_t rows = plan->src.n * plan->image.rows;
    struct task_range part = *range;
    part.scratch = (uint8_t *)plan + built_bytes(plan);
    for (int64_t i = range->begin / rows; i * rows < range->end; i++, part.resumed = true) {
        struct plan_job job = job_of(list->call, list->firsts[range->task] + (size_t)i, plan);
        part.begin = max64(range->begin - i * rows, 0);
        part.end = min64(range->end - i * rows, rows);
        plan->run(&job, &part);
    }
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

    if (call->count <= TASKS_ON_STACK) {
        struct task tasks[TASKS_ON_STACK];
        size_t firsts[TASKS_ON_STACK];
        return check_and_run(&(struct task_list){call, draft, tasks, firsts, 0});
    }
    int64_t bytes = (int64_t)(call->count * (sizeof(struct task) + sizeof(size_t)));
    struct task *tasks = allocate_lines(bytes);
    if (!tasks)
        return quern_out_of_memory("the list of images", bytes);
    quern_status status =
        check_and_run(&(struct task_list){call, draft, tasks, (size_t *)(tasks + call->count), 0});
    free(tasks);
    return status;
}

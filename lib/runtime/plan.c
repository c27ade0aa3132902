#include "runtime/plan.h"

#include <inttypes.h>
#include <string.h>

#include "base/fp_mode.h"
#include "base/status.h"
#include "runtime/context.h"

quern_status quern_call_start(struct call *call)
{
    TRY(quern_context_resolve(&call->context));
    return call->operation->check_options ? call->operation->check_options(call) : QUERN_OK;
}

quern_status quern_plan_describe(const struct call *call, size_t index, struct cell cell,
                                 quern_plan *plan)
{
    plan->operation = call->operation;
    plan->context = call->context;
    plan->frames = 1;
    plan->table_bytes = plan->table_cost = plan->extent_h = plan->extent_w = 0;
    plan->cell = cell;
    return call->operation->describe(call, index, plan);
}

void quern_plan_log(const quern_plan *plan, const struct task *task)
{
    if (!quern_context_is_verbose(plan->context))
        return;
    char kernels[256];
    plan->operation->name_kernels(plan, kernels, sizeof kernels);
    quern_schedule_log(plan->context, kernels, task);
}

static quern_status create(struct call *call, quern_plan *draft, quern_plan **result)
{
    TRY(quern_call_start(call));
    TRY(quern_plan_describe(call, 0, (struct cell){0}, draft));
    quern_plan *plan = allocate_lines(built_bytes(draft));
    if (!plan)
        return quern_out_of_memory("a plan", built_bytes(draft));
    memcpy(plan, draft, (size_t)call->operation->plan_bytes);
    if (plan->image.rows) {
        struct task task = plan->image;
        task.rows *= max64(plan->src.n, 1);
        plan->operation->build(plan, (uint8_t *)plan + tables_offset(plan));
        quern_plan_log(plan, &task);
    }
    *result = plan;
    return QUERN_OK;
}

quern_status quern_plan_create(struct call *call, quern_plan *draft, quern_plan **plan)
{
    TRY(quern_check_result("plan", plan));
    *plan = NULL;
    fp_mode mode = quern_fp_enter();
    quern_status status = create(call, draft, plan);
    quern_fp_leave(mode);
    return status;
}

quern_status quern_plan_check_data(const struct plan_job *job)
{
    const quern_plan *plan = job->plan;
    if (!job->n || !plan->image.rows)
        return QUERN_OK;
    return quern_check_data(&plan->src, job->n, job->src, &plan->dst,
                            saturating_mul(ceil_div(job->n, plan->frames), plan->frames), job->dst);
}

/* Checks one run's arguments, and gives its work. */
static quern_status check_run(const struct plan_job *job, struct task *task)
{
    if (!job->plan)
        return FAIL(QUERN_INVALID_ARGUMENT, "plan is NULL; it must be a plan");
    if (job->n < 0)
        return FAIL(QUERN_INVALID_ARGUMENT, "n is %" PRId64 "; it must be 0 or more", job->n);
    TRY(quern_plan_check_data(job));
    *task = job->plan->image;
    task->rows *= job->n;
    return QUERN_OK;
}

quern_status quern_plan_run(const quern_plan *plan, int64_t n, const void *src, void *dst)
{
    struct plan_job job = {plan, n, src, dst};
    struct task task;
    TRY(check_run(&job, &task));
    return task.rows ? quern_schedule(plan->context, &task, 1, plan->run, &job) : QUERN_OK;
}

quern_status quern_plan_run_part(const quern_plan *plan, int64_t n, const void *src, void *dst,
                                 int64_t part, int64_t parts)
{
    if (parts < 1)
        return FAIL(QUERN_INVALID_ARGUMENT, "parts is %" PRId64 "; it must be 1 or more", parts);
    if (part < 0 || part >= parts)
        return FAIL(QUERN_INVALID_ARGUMENT, "part is %" PRId64 "; it must be from 0 to %" PRId64,
                    part, parts - 1);
    struct plan_job job = {plan, n, src, dst};
    struct task task;
    TRY(check_run(&job, &task));
    if (!task.rows)
        return QUERN_OK;
    return quern_schedule_part(&task, part, parts, plan->run, &job);
}

void quern_plan_destroy(quern_plan *plan)
{
    free(plan);
}

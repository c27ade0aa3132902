#include "runtime/plan.h"

#include <inttypes.h>

#include "base/status.h"
#include "base/util.h"

/* Checks one run's arguments, and gives its work. */
static quern_status check_run(const struct plan_job *job, struct task *task)
{
    const quern_plan *plan = job->plan;
    if (!plan)
        return FAIL(QUERN_INVALID_ARGUMENT, "plan is NULL; it must be a plan");
    if (job->n < 0)
        return FAIL(QUERN_INVALID_ARGUMENT, "n is %" PRId64 "; it must be 0 or more", job->n);
    *task = plan->image;
    if (job->n && task->rows)
        TRY(quern_check_data(&plan->src, job->n, job->src, &plan->dst, job->n, job->dst));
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
    return quern_schedule_part(plan->context, &task, part, parts, plan->run, &job);
}

void quern_plan_destroy(quern_plan *plan)
{
    free(plan);
}

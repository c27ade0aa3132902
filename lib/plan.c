#include "plan.h"

#include <inttypes.h>

#include "status.h"
#include "util.h"

/* Checks one run's arguments, and gives its work. */
static quern_status check_run(const struct plan_job *job, struct piece *piece)
{
    const quern_plan *plan = job->plan;
    if (!plan)
        return FAIL(QUERN_INVALID_ARGUMENT, "plan is NULL; it must be a plan");
    if (job->n < 0)
        return FAIL(QUERN_INVALID_ARGUMENT, "n is %" PRId64 "; it must be 0 or more", job->n);
    *piece = plan->image;
    if (job->n && piece->rows)
        TRY(quern_check_data(&plan->src, job->n, job->src, &plan->dst, job->n, job->dst));
    piece->rows *= job->n;
    return QUERN_OK;
}

quern_status quern_plan_run(const quern_plan *plan, int64_t n, const void *src, void *dst)
{
    struct plan_job job = {plan, n, src, dst};
    struct piece piece;
    TRY(check_run(&job, &piece));
    return piece.rows ? quern_schedule(plan->context, &piece, 1, plan->run, &job) : QUERN_OK;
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
    struct piece piece;
    TRY(check_run(&job, &piece));
    if (!piece.rows)
        return QUERN_OK;
    return quern_schedule_part(plan->context, &piece, part, parts, plan->run, &job);
}

void quern_plan_destroy(quern_plan *plan)
{
    free(plan);
}

/* Unfold's entry points, and its steps of a plan's life cycle. */
#include "api/unfold.h"

#include "base/status.h"
#include "runtime/call.h"
#include "runtime/context.h"

quern_status quern_unfold_shape(const quern_tensor *src, const quern_unfold_params *params,
                                quern_tensor *dst)
{
    struct view view;
    struct window_grid windows;
    TRY(quern_view_of(src, "src", SOURCE, &view));
    TRY(quern_unfold_windows(&view, "dst", params, &windows));
    TRY(quern_check_result("dst", dst));
    *dst = (quern_tensor){.dtype = view.dtype,
                          .layout = view.layout,
                          .n = view.n,
                          .c = windows.channels,
                          .h = windows.y.windows,
                          .w = windows.x.windows,
                          .scale = view.scale,
                          .zero_point = view.zero_point};
    return QUERN_OK;
}

static void run_rows(const void *argument, const struct task_range *range)
{
    const struct plan_job *job = argument;
    const struct unfolder *unfolder = &((const struct unfold_plan *)job->plan)->unfolder;
    unfolder->ops->run(unfolder, &(struct unfold_rows){job->n, job->src, job->dst, range->begin,
                                                       range->end, range->scratch});
}

static quern_status describe(const struct call *call, size_t index, quern_plan *plan)
{
    struct unfolder *unfolder = &((struct unfold_plan *)plan)->unfolder;
    struct window_grid windows;
    TRY(quern_view_of(tensor_at(call->srcs, index), "src", SOURCE, &plan->src));
    TRY(quern_unfold_windows(&plan->src, "dst", call->params, &windows));
    TRY(quern_view_of(tensor_at(call->dsts, index), "dst", DESTINATION, &plan->dst));
    TRY(quern_check_unfolded(&plan->src, &windows, &plan->dst));
    quern_unfolder_init(unfolder, &quern_context_kernels(plan->context)->copy, &plan->src,
                        &plan->dst, &windows);
    plan->run = run_rows;
    plan->image = unfolder->image;
    plan->table_bytes = unfolder->table_bytes;
    plan->table_cost = unfolder->table_bytes / 4;
    return QUERN_OK;
}

static void build(quern_plan *plan, void *tables)
{
    struct unfolder *unfolder = &((struct unfold_plan *)plan)->unfolder;
    unfolder->ops->build(unfolder, &(struct arena){.memory = tables});
}

static void name_kernels(const quern_plan *plan, char *text, size_t size)
{
    const struct unfolder *unfolder = &((const struct unfold_plan *)plan)->unfolder;
    unfolder->ops->name_loops(unfolder, text, size);
}

static const struct operation unfolding = {.plan_bytes = sizeof(struct unfold_plan),
                                           .describe = describe,
                                           .build = build,
                                           .name_kernels = name_kernels};

quern_status quern_plan_unfold(quern_context *context, const quern_tensor *src,
                               const quern_tensor *dst, const quern_unfold_params *params,
                               quern_plan **plan)
{
    struct call call = {&unfolding, context, 1, src, dst, params, .noun = NULL};
    struct unfold_plan draft;
    return quern_plan_create(&call, &draft.plan, plan);
}

quern_status quern_unfold(quern_context *context, const quern_tensor *src, const quern_tensor *dst,
                          const quern_unfold_params *params)
{
    struct call call = {&unfolding, context, 1, src, dst, params, .noun = NULL};
    struct unfold_plan draft;
    return quern_call_run(&call, &draft.plan);
}

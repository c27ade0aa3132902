/* Fold's entry points, and its steps of a plan's life cycle. */
#include "fold/fold.h"

#include "base/status.h"
#include "runtime/call.h"
#include "runtime/context.h"

struct fold_plan {
    struct quern_plan plan;
    struct folder folder;
};

static void run_rows(const void *argument, const struct task_range *range)
{
    const struct plan_job *job = argument;
    quern_folder_run(
        &((const struct fold_plan *)job->plan)->folder,
        &(struct fold_rows){job->src, job->dst, range->begin, range->end, range->scratch});
}

static quern_status check_floats(const struct view *src)
{
    const struct dtype_info *info = quern_dtype_info(src->dtype);
    if (!info->is_float)
        return FAIL(QUERN_UNSUPPORTED, "src.dtype is %s; fold takes f32, f16, bf16 and f64",
                    info->name);
    return QUERN_OK;
}

static quern_status describe(const struct call *call, size_t index, quern_plan *plan)
{
    struct folder *folder = &((struct fold_plan *)plan)->folder;
    struct window_grid windows;
    TRY(quern_view_of(tensor_at(call->srcs, index), "src", SOURCE, &plan->src));
    TRY(check_floats(&plan->src));
    TRY(quern_view_of(tensor_at(call->dsts, index), "dst", DESTINATION, &plan->dst));
    TRY(quern_unfold_windows(&plan->dst, "src", call->params, &windows));
    TRY(quern_check_unfolded(&plan->dst, &windows, &plan->src));
    quern_folder_init(folder, quern_context_kernels(plan->context), &plan->src, &plan->dst,
                      &windows);
    plan->run = run_rows;
    plan->image = folder->image;
    plan->table_bytes = folder->table_bytes;
    plan->table_cost = folder->table_bytes;
    return QUERN_OK;
}

static void build(quern_plan *plan, void *tables)
{
    quern_folder_build(&((struct fold_plan *)plan)->folder, &(struct arena){.memory = tables});
}

static void name_kernels(const quern_plan *plan, char *text, size_t size)
{
    quern_folder_name(&((const struct fold_plan *)plan)->folder, text, size);
}

static const struct operation folding = {.plan_bytes = sizeof(struct fold_plan),
                                         .describe = describe,
                                         .build = build,
                                         .name_kernels = name_kernels};

quern_status quern_plan_fold(quern_context *context, const quern_tensor *src,
                             const quern_tensor *dst, const quern_unfold_params *params,
                             quern_plan **plan)
{
    struct call call = {&folding, context, 1, src, dst, params, .noun = NULL};
    struct fold_plan draft;
    return quern_plan_create(&call, &draft.plan, plan);
}

quern_status quern_fold(quern_context *context, const quern_tensor *src, const quern_tensor *dst,
                        const quern_unfold_params *params)
{
    struct call call = {&folding, context, 1, src, dst, params, .noun = NULL};
    struct fold_plan draft;
    return quern_call_run(&call, &draft.plan);
}

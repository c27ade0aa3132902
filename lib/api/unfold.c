/* The public calls: check, choose a driver, and plan. */
#include "unfold/unfold.h"

#include "base/status.h"
#include "runtime/context.h"

quern_status quern_unfold_shape(const quern_tensor *src, const quern_unfold_params *params,
                                quern_tensor *dst)
{
    struct view view;
    struct windows windows;
    TRY(quern_view_of(src, "src", SOURCE, &view));
    TRY(quern_unfold_windows(&view, params, &windows));
    if (!dst)
        return FAIL(QUERN_INVALID_ARGUMENT, "dst is NULL; it must point to the result");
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

quern_status quern_unfold_allocate(const struct unfold_plan *draft, int64_t bytes,
                                   struct unfold_plan **plan)
{
    *plan = calloc(1, (size_t)bytes);
    if (!*plan)
        return quern_out_of_memory("a plan", bytes);
    **plan = *draft;
    return QUERN_OK;
}

static quern_status choose_driver(const struct unfold_plan *draft, struct unfold_plan **plan)
{
    if (!draft->windows.channels)
        return quern_unfold_allocate(draft, sizeof **plan, plan);
    if (draft->base.dst.layout == QUERN_NCHW)
        TRY(quern_unfold_plan_planes(draft, plan));
    else
        TRY(quern_unfold_plan_pixels(draft, plan));
    if (!*plan)
        TRY(quern_unfold_plan_lines(draft, plan));
    quern_schedule_log(draft->base.context, (*plan)->driver, &(*plan)->base.image);
    return QUERN_OK;
}

quern_status quern_plan_unfold(quern_context *context, const quern_tensor *src,
                               const quern_tensor *dst, const quern_unfold_params *params,
                               quern_plan **plan)
{
    if (!plan)
        return FAIL(QUERN_INVALID_ARGUMENT, "plan is NULL; it must point to the result");
    *plan = NULL;
    struct unfold_plan draft = {0};
    TRY(quern_view_of(src, "src", SOURCE, &draft.base.src));
    TRY(quern_unfold_windows(&draft.base.src, params, &draft.windows));
    TRY(quern_view_of(dst, "dst", DESTINATION, &draft.base.dst));
    TRY(quern_unfold_check_destination(&draft.base.src, &draft.windows, &draft.base.dst));
    TRY(quern_context_resolve(&context));
    draft.base.context = context;
    draft.padding = quern_unfold_padding(&draft.base.src);
    draft.kernels = &quern_context_kernels(context)->copy;
    int64_t image_bytes = max64(dst->c * dst->h * dst->w * draft.base.dst.element_size, 1);
    draft.cached_images = draft.kernels->streams ? CACHED_BYTES / image_bytes : INT64_MAX;
    struct unfold_plan *made = NULL;
    TRY(choose_driver(&draft, &made));
    *plan = &made->base;
    return QUERN_OK;
}

quern_status quern_unfold(quern_context *context, const quern_tensor *src, const quern_tensor *dst,
                          const quern_unfold_params *params)
{
    quern_plan *plan = NULL;
    TRY(quern_plan_unfold(context, src, dst, params, &plan));
    quern_status status = quern_plan_run(plan, src->n, src->data, dst->data);
    quern_plan_destroy(plan);
    return status;
}

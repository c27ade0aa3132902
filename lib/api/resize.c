/* The public resize calls. */
#include <inttypes.h>

#include "base/status.h"
#include "resample/extrapolation.h"
#include "runtime/call.h"
#include "runtime/context.h"

/* A resize from one tensor to another. */
struct resize {
    quern_plan plan;
    struct resampler resampler;
    struct addressing addressing;
    int64_t origin;        /* bytes from a frame's start to its first output */
    struct rectangle made; /* of the result: all of it, or a cell */
    bool extrapolates;
};

static const quern_resize_params defaults;

/* ---- Running ---- */

/* Cuts a task's range into row ranges: the rest of a plane, or whole planes of one image. */
static void run_rows(const void *argument, const struct task_range *range)
{
    const struct plan_job *job = argument;
    const struct resize *resize = (const struct resize *)job->plan;
    const struct view *src = &job->plan->src;
    const struct view *dst = &job->plan->dst;
    const struct rectangle made = resize->made;
    struct sink sink = {dst, .addressing = &resize->addressing, .top = made.top, .left = made.left};
    struct row_range rows = {.readable_end = job->src + view_span(src, job->n),
                             .sink = &sink,
                             .scratch = range->scratch};
    if (!range->resumed)
        resampler_start(range->scratch);
    for (int64_t row = range->begin; row < range->end;) {
        int64_t image = row / job->plan->image.rows;
        int64_t within = row - image * job->plan->image.rows;
        int64_t left = min64(range->end - row, job->plan->image.rows - within);
        rows.image = job->src + image * src->image_stride;
        sink.frame = job->dst + image * dst->image_stride + resize->origin;
        rows.plane = within / made.h;
        rows.begin = within - rows.plane * made.h;
        rows.end = min64(rows.begin + left, made.h);
        rows.planes = rows.begin ? 1 : max64(left / made.h, 1);
        if (resize->extrapolates)
            quern_run_extrapolating(&resize->resampler, rows);
        else
            resampler_run(&resize->resampler, rows);
        row += rows.planes * (rows.end - rows.begin);
    }
}

/* ---- Checking ---- */

static quern_status check_same(const char *field, int64_t in_src, int64_t in_dst)
{
    if (in_src != in_dst)
        return FAIL(QUERN_INVALID_ARGUMENT, "dst.%s is %" PRId64 "; it must equal src.%s, %" PRId64,
                    field, in_dst, field, in_src);
    return QUERN_OK;
}

static const char *layout_name(const struct view *view)
{
    return view->layout == QUERN_NCHW ? "NCHW" : "NHWC";
}

static quern_status check_pair(const struct view *src, const struct view *dst)
{
    TRY(check_same("n", src->n, dst->n));
    TRY(check_same("c", src->c, dst->c));
    if (src->layout != dst->layout)
        return FAIL(QUERN_INVALID_ARGUMENT,
                    "dst.layout is %s; it must equal src.layout, %s (quern_preprocess converts)",
                    layout_name(dst), layout_name(src));
    if (src->dtype != dst->dtype)
        return FAIL(QUERN_INVALID_ARGUMENT,
                    "dst.dtype is %s; it must equal src.dtype, %s (quern_preprocess converts)",
                    quern_dtype_info(dst->dtype)->name, quern_dtype_info(src->dtype)->name);
    if ((src->scale > 0) != (dst->scale > 0))
        return FAIL(QUERN_INVALID_ARGUMENT,
                    "src.scale is %g and dst.scale is %g; both must be 0, or neither",
                    (double)src->scale, (double)dst->scale);
    return QUERN_OK;
}

/* ---- The operation ---- */

static quern_status check_options(struct call *call)
{
    if (call->count && call->noun && (!call->srcs || !call->dsts))
        return FAIL(QUERN_INVALID_ARGUMENT, "%s is NULL; it must point to %zu tensors",
                    call->srcs ? "dsts" : "srcs", call->count);
    return quern_check_resize_params(call->params, "params");
}

static void size_work(struct resize *resize)
{
    struct resampler *resampler = &resize->resampler;
    quern_plan *plan = &resize->plan;
    const int64_t row_elements = resize->made.w * resampler->result.channels;
    plan->image = (struct task){.rows = resampler->result.planes * resize->made.h,
                                .row_elements = row_elements,
                                .row_cost = resize->extrapolates ? row_elements : 0,
                                .scratch_bytes = sizeof(struct carry)};
    if (!resampler->driver)
        return;
    struct arena tables = {0};
    resampler->driver->reserve(resampler, &tables);
    plan->image.row_cost = max64(plan->image.row_cost, resampler->row_cost);
    plan->image.start_cost = resampler->start_cost;
    plan->image.scratch_bytes = resampler->scratch_bytes;
    plan->table_bytes = tables.used;
    plan->table_cost = resampler->table_cost;
    if (!resize->extrapolates) {
        plan->extent_h = plan->dst.h;
        plan->extent_w = plan->dst.w;
    }
}

static quern_status describe(const struct call *call, size_t index, quern_plan *plan)
{
    struct resize *resize = (struct resize *)plan;
    struct resampler *resampler = &resize->resampler;
    const struct view *dst = &plan->dst;
    const quern_resize_params *params = call->params;
    TRY(quern_view_of(tensor_at(call->srcs, index), "src", SOURCE, &plan->src));
    TRY(quern_view_of(tensor_at(call->dsts, index), "dst", DESTINATION, &plan->dst));
    TRY(check_pair(&plan->src, dst));
    if (params->coords != QUERN_TF_CROP_AND_RESIZE)
        TRY(quern_check_box(params->box, "params.box", &plan->src));
    const struct cell cell = plan->cell;
    resize->made = cell.w ? (struct rectangle){cell.top, cell.left, cell.h, cell.w}
                          : (struct rectangle){0, 0, dst->h, dst->w};
    const struct resampling request = {params,
                                       &plan->src,
                                       dst,
                                       dst->h,
                                       dst->w,
                                       resize->made,
                                       dst->c,
                                       .images = images_served(call, plan),
                                       .surveys = cell.shared};
    TRY(quern_resampler_init(resampler, quern_context_kernels(plan->context), &request));
    plan->run = run_rows;
    plan->image = (struct task){.row_elements = 1, .row_cost = 1};
    if (!dst->c)
        return QUERN_OK;
    resize->addressing = quern_addressing_of(dst);
    resize->origin = quern_reverse_addressing(&resampler->geometry, &resize->addressing);
    resize->extrapolates = !cell.w && extrapolates(&resampler->geometry);
    size_work(resize);
    return QUERN_OK;
}

static void build(quern_plan *plan, void *tables)
{
    struct resampler *resampler = &((struct resize *)plan)->resampler;
    if (!resampler->driver)
        return;
    resampler->driver->reserve(resampler, &(struct arena){.memory = tables});
    resampler->driver->fill(resampler);
}

static void name_kernels(const quern_plan *plan, char *text, size_t size)
{
    quern_resampler_name(&((const struct resize *)plan)->resampler, text, size);
}

static const struct operation resizing = {sizeof(struct resize), check_options, describe, build,
                                          name_kernels};

/* ---- Entry points ---- */

quern_status quern_plan_resize(quern_context *context, const quern_tensor *src,
                               const quern_tensor *dst, const quern_resize_params *params,
                               quern_plan **plan)
{
    struct call call = {&resizing, context, 1, src, dst, params ? params : &defaults, .noun = NULL};
    struct resize draft;
    return quern_plan_create(&call, &draft.plan, plan);
}

quern_status quern_resize(quern_context *context, const quern_tensor *src, const quern_tensor *dst,
                          const quern_resize_params *params)
{
    struct call call = {&resizing, context, 1, src, dst, params ? params : &defaults, .noun = NULL};
    struct resize draft;
    return quern_call_run(&call, &draft.plan);
}

quern_status quern_resize_batch(quern_context *context, size_t count, const quern_tensor *srcs,
                                const quern_tensor *dsts, const quern_resize_params *params)
{
    struct call call = {&resizing,     context, count, srcs, dsts, params ? params : &defaults,
                        .noun = "pair"};
    struct resize draft;
    return quern_call_run(&call, &draft.plan);
}

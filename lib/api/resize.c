/* The public resize calls. A plan builds its tables once. A one-shot call has each thread build
 * them in its scratch as it comes to an image, so memory does not grow with the batch. */
#include <inttypes.h>

#include "base/fp_mode.h"
#include "base/status.h"
#include "resample/resampler.h"
#include "runtime/batch.h"
#include "runtime/context.h"
#include "runtime/plan.h"
#include "simd/copy/strided.h"

/* A resize from one tensor to another. */
struct resize {
    quern_plan plan;
    struct resampler resampler;
};

/* Where the tables start after it. */
#define RESIZE_BYTES round_up(sizeof(struct resize), CACHE_LINE)

static const quern_resize_params default_params;

/* ---- Running ---- */

/* For a destination with gaps between its pixels. */
struct spacing_sink {
    struct sink sink;
    const struct view *dst;
};

static void write_spaced(const struct sink *sink, struct segment segment, const uint8_t *pixels)
{
    const struct view *dst = ((const struct spacing_sink *)sink)->dst;
    int64_t pixel_bytes = dst->channels * dst->element_size;
    quern_copy_pixels(sink_row(sink, segment.plane, segment.y) + segment.x * dst->pixel_stride,
                      dst->pixel_stride, pixels, pixel_bytes, segment.pixels, pixel_bytes);
}

/* Cuts a share into stints: the rest of a plane, or whole planes of one image. */
static void run_rows(const void *argument, const struct task_range *range)
{
    const struct plan_job *job = argument;
    const struct resize *resize = (const struct resize *)job->plan;
    const struct view *src = &job->plan->src;
    const struct view *dst = &job->plan->dst;
    bool dense = dst->pixel_stride == dst->channels * dst->element_size;
    struct spacing_sink sink = {
        {dense ? NULL : write_spaced, NULL, dst->plane_stride, dst->row_stride}, dst};
    struct stint stint = {.readable_end = job->src + view_span(src, job->n),
                          .sink = &sink.sink,
                          .scratch = range->scratch};
    if (!range->resumed)
        resampler_start(range->scratch);
    for (int64_t row = range->begin; row < range->end;) {
        int64_t image = row / job->plan->image.rows;
        int64_t within = row - image * job->plan->image.rows;
        int64_t left = min64(range->end - row, job->plan->image.rows - within);
        stint.image = job->src + image * src->image_stride;
        sink.sink.dst = job->dst + image * dst->image_stride;
        stint.plane = within / dst->h;
        stint.begin = within - stint.plane * dst->h;
        stint.end = min64(stint.begin + left, dst->h);
        stint.planes = stint.begin ? 1 : max64(left / dst->h, 1);
        quern_resampler_run(&resize->resampler, &stint);
        row += stint.planes * (stint.end - stint.begin);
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

/* Everything but the tables, for checked parameters. */
static quern_status describe(quern_context *context, const quern_tensor *src,
                             const quern_tensor *dst, const quern_resize_params *params,
                             struct resize *resize)
{
    quern_plan *plan = &resize->plan;
    struct interpolation interpolation;
    *plan = (quern_plan){.context = context, .run = run_rows};
    TRY(quern_view_of(src, "src", SOURCE, &plan->src));
    TRY(quern_view_of(dst, "dst", DESTINATION, &plan->dst));
    TRY(check_pair(&plan->src, &plan->dst));
    TRY(quern_choose_interpolation(params, &plan->src, &plan->dst, &interpolation));
    if (!src->c) {
        resize->resampler = (struct resampler){0};
        plan->image = (struct task){.row_elements = 1, .row_cost = 1};
        return QUERN_OK;
    }
    TRY(quern_resampler_init(&resize->resampler, quern_context_kernels(context), &interpolation,
                             &plan->src, dst->h, dst->w, (struct rectangle){0, 0, dst->h, dst->w}));
    plan->image = resize->resampler.row;
    plan->image.rows = plan->dst.planes * dst->h;
    return QUERN_OK;
}

/* ---- Plans ---- */

static quern_status make_plan(quern_context *context, const quern_tensor *src,
                              const quern_tensor *dst, const quern_resize_params *params,
                              quern_plan **plan)
{
    struct resize described;
    TRY(quern_check_resize_params(params, "params"));
    TRY(quern_context_resolve(&context));
    TRY(describe(context, src, dst, params, &described));
    int64_t bytes = saturating_add(RESIZE_BYTES, described.resampler.table_bytes);
    struct resize *resize = allocate_lines(bytes);
    if (!resize)
        return quern_out_of_memory("a plan", bytes);
    *resize = described;
    if (resize->plan.image.rows) {
        struct task task = resize->plan.image;
        task.rows *= max64(dst->n, 1);
        quern_resampler_build(&resize->resampler, (uint8_t *)resize + RESIZE_BYTES);
        quern_resampler_log(&resize->resampler, context, &task);
    }
    *plan = &resize->plan;
    return QUERN_OK;
}

quern_status quern_plan_resize(quern_context *context, const quern_tensor *src,
                               const quern_tensor *dst, const quern_resize_params *params,
                               quern_plan **plan)
{
    if (!plan)
        return FAIL(QUERN_INVALID_ARGUMENT, "plan is NULL; it must point to the result");
    *plan = NULL;
    fp_mode mode = quern_fp_enter();
    quern_status status = make_plan(context, src, dst, params ? params : &default_params, plan);
    quern_fp_leave(mode);
    return status;
}

/* ---- One-shot calls ---- */

struct batch {
    quern_context *context;
    const quern_tensor *srcs, *dsts;
    const quern_resize_params *params;
};

static void run_pair(const void *argument, const struct task_range *range)
{
    const struct batch *batch = argument;
    const quern_tensor *src = &batch->srcs[range->task];
    const quern_tensor *dst = &batch->dsts[range->task];
    struct resize *resize = range->scratch;
    uint8_t *tables = (uint8_t *)range->scratch + RESIZE_BYTES;
    if (!range->resumed) {
        (void)describe(batch->context, src, dst, batch->params, resize); /* it passed before */
        quern_resampler_build(&resize->resampler, tables);
    }
    struct task_range rest = *range;
    rest.scratch = tables + resize->resampler.table_bytes;
    run_rows(&(struct plan_job){&resize->plan, src->n, src->data, dst->data}, &rest);
}

static quern_status measure_pair(const void *argument, size_t index, struct task *task)
{
    const struct batch *batch = argument;
    const quern_tensor *src = &batch->srcs[index];
    const quern_tensor *dst = &batch->dsts[index];
    struct resize resize;
    TRY(describe(batch->context, src, dst, batch->params, &resize));
    *task = resize.plan.image;
    task->rows *= src->n;
    if (!task->rows)
        return QUERN_OK;
    quern_resampler_add_tables(&resize.resampler, RESIZE_BYTES, task);
    TRY(quern_check_data(&resize.plan.src, src->n, src->data, &resize.plan.dst, dst->n, dst->data));
    quern_resampler_log(&resize.resampler, batch->context, task);
    return QUERN_OK;
}

static quern_status resize_pairs(struct batch batch, size_t count, const char *member)
{
    batch.params = batch.params ? batch.params : &default_params;
    fp_mode mode = quern_fp_enter();
    quern_status status = quern_check_resize_params(batch.params, "params");
    quern_fp_leave(mode);
    TRY(status);
    TRY(quern_context_resolve(&batch.context));
    return quern_run_batch(batch.context, count, member, measure_pair, run_pair, &batch);
}

quern_status quern_resize(quern_context *context, const quern_tensor *src, const quern_tensor *dst,
                          const quern_resize_params *params)
{
    if (!src || !dst)
        return FAIL(QUERN_INVALID_ARGUMENT, "%s is NULL; it must point to a tensor",
                    src ? "dst" : "src");
    return resize_pairs((struct batch){context, src, dst, params}, 1, NULL);
}

quern_status quern_resize_batch(quern_context *context, size_t count, const quern_tensor *srcs,
                                const quern_tensor *dsts, const quern_resize_params *params)
{
    if (count && (!srcs || !dsts))
        return FAIL(QUERN_INVALID_ARGUMENT, "%s is NULL; it must point to %zu tensors",
                    srcs ? "dsts" : "srcs", count);
    return resize_pairs((struct batch){context, srcs, dsts, params}, count, "pair");
}

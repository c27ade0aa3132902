/* The public preprocessing calls: each image is a resampler of the rectangle that is kept, with a
 * sink that converts. */
#include <stdio.h>

#include "api/fit.h"
#include "api/preprocess_checks.h"
#include "base/fp_mode.h"
#include "base/status.h"
#include "resample/resampler.h"
#include "runtime/call.h"
#include "runtime/context.h"

struct preprocess_call {
    struct call call;
    quern_preprocess_params params; /* with the defaults filled in */
    struct view batch;
    double bytes; /* that it reads and writes */
};

struct preprocess {
    quern_plan plan;
    quern_preprocess_params params;
    struct resampler resampler;
    struct converter converter;
    struct addressing addressing;
    quern_placement placement;
    struct rectangle kept; /* of the destination: what is not padding */
    double call_bytes;
};

/* ---- Running ---- */

/* Pads beside some rows, and the same fraction of the rows above and below the image. */
static void pad(const struct preprocess *self, const struct row_range *rows, bool stream)
{
    const struct copy_kernels *kernels = &self->resampler.kernels->copy;
    const struct rectangle kept = self->kept;
    const int64_t w = self->plan.dst.w;
    const int64_t right = kept.left + kept.w;
    const int64_t begin = (self->plan.dst.h - kept.h) * rows->begin / kept.h;
    const int64_t end = (self->plan.dst.h - kept.h) * rows->end / kept.h;
    const int64_t first_below = clamp64(kept.top, begin, end);
    const struct rectangle areas[] = {
        {kept.top + rows->begin, 0, rows->end - rows->begin, kept.left},
        {kept.top + rows->begin, right, rows->end - rows->begin, w - right},
        {begin, 0, first_below - begin, w},
        {first_below + kept.h, 0, end - first_below, w}};
    for (size_t i = 0; i < COUNT_OF(areas); i++)
        quern_sink_pad(rows->sink, areas[i], stream && kernels->streams ? kernels : NULL);
}

static double image_bytes(const struct view *view)
{
    return (double)(view->c * view->h * view->w * view->element_size);
}

/* A row of work is a row of resized pixels in all channels, with its share of the padding. */
static void run_rows(const void *argument, const struct task_range *range)
{
    const struct plan_job *job = argument;
    const quern_plan *plan = job->plan;
    const struct preprocess *self = (const struct preprocess *)plan;
    const double job_bytes = (double)job->n * (image_bytes(&plan->src) + image_bytes(&plan->dst));
    struct sink sink = {&plan->dst, &self->converter, &self->addressing,
                        NULL,       self->kept.top,   self->kept.left};
    struct row_range rows = {.readable_end = job->src + view_span(&plan->src, job->n),
                             .planes = self->resampler.result.planes,
                             .sink = &sink,
                             .scratch = range->scratch};
    if (!range->resumed)
        resampler_start(range->scratch);
    for (int64_t i = range->begin / plan->image.rows; i * plan->image.rows < range->end; i++) {
        rows.image = job->src + i * plan->src.image_stride;
        rows.begin = max64(range->begin - i * plan->image.rows, 0);
        rows.end = min64(range->end - i * plan->image.rows, plan->image.rows);
        sink.image = job->dst + i * plan->dst.image_stride;
        self->resampler.driver->run(&self->resampler, &rows);
        if (self->converter.padding)
            pad(self, &rows, fmax(job_bytes, self->call_bytes) > CACHED_BYTES);
    }
}

/* ---- The operation ---- */

static quern_status check_options(struct call *base)
{
    struct preprocess_call *call = (struct preprocess_call *)base;
    if (base->params)
        call->params = *(const quern_preprocess_params *)base->params;
    TRY(quern_check_preprocess_params(&call->params));
    TRY(quern_view_of(base->dsts, "batch", DESTINATION, &call->batch));
    TRY(quern_check_batch(&call->batch, base->batch ? (int64_t)base->count : -1));
    TRY(quern_settle_normalization(&call->params, call->batch.c));
    if (base->count && !base->srcs && base->noun)
        return FAIL(QUERN_INVALID_ARGUMENT, "images is NULL; it must point to %zu tensors",
                    base->count);
    /* The images are not checked yet, so their sizes may be anything. */
    for (const quern_tensor *image = base->srcs; base->batch && image < base->srcs + base->count;
         image++)
        call->bytes += image_bytes(&call->batch) + (double)image->c * (double)image->h *
                                                       (double)image->w * dtype_bytes(image->dtype);
    return QUERN_OK;
}

static void reserve(struct preprocess *self, struct arena *tables)
{
    const struct view *dst = &self->plan.dst;
    self->resampler.driver->reserve(&self->resampler, tables);
    quern_converter_reserve(&self->converter, dst, self->kept.h < dst->h || self->kept.w < dst->w,
                            tables);
}

static void size(struct preprocess *self)
{
    quern_plan *plan = &self->plan;
    const struct resampler *resampler = &self->resampler;
    struct arena tables = {0};
    reserve(self, &tables);
    plan->table_bytes = tables.used;
    plan->table_cost = resampler->table_cost;
    plan->image = (struct task){.rows = self->kept.h,
                                .row_elements =
                                    ceil_div(plan->dst.c * plan->dst.h * plan->dst.w, self->kept.h),
                                .start_cost = resampler->start_cost,
                                .scratch_bytes = resampler->scratch_bytes};
    plan->image.row_cost = saturating_add(
        saturating_mul(resampler->row_cost, resampler->result.planes), plan->image.row_elements);
}

/* An alpha that the batch drops is never resized. */
static struct view used_channels(struct view image, int64_t channels)
{
    image.c = min64(image.c, channels);
    image.planes = min64(image.planes, channels);
    image.channels = min64(image.channels, channels);
    return image;
}

static quern_status describe(const struct call *base, size_t index, quern_plan *plan)
{
    const struct preprocess_call *call = (const struct preprocess_call *)base;
    struct preprocess *self = (struct preprocess *)plan;
    quern_placement *place = &self->placement;
    struct interpolation interpolation;
    plan->run = run_rows;
    plan->src = plan->dst = call->batch;
    plan->image = (struct task){.row_elements = 1, .row_cost = 1};
    if (!plan->dst.c)
        return QUERN_OK;
    self->params = call->params;
    self->call_bytes = call->bytes;
    self->addressing = quern_addressing_of(&plan->dst);
    TRY(quern_view_of(tensor_at(base->srcs, index), "image", SOURCE, &plan->src));
    TRY(quern_check_image(&plan->src, &plan->dst, base->batch ? 1 : plan->dst.n));
    TRY(quern_choose_interpolation(&self->params.resize, &plan->src, &plan->src, &interpolation));
    TRY(quern_place_image(&self->params, &plan->src, &plan->dst, place));

    self->kept = (struct rectangle){max64(place->top, 0), max64(place->left, 0),
                                    min64(place->h, plan->dst.h), min64(place->w, plan->dst.w)};
    const struct rectangle wanted = {self->kept.top - place->top, self->kept.left - place->left,
                                     self->kept.h, self->kept.w};
    const struct view used = used_channels(plan->src, plan->dst.c);
    TRY(quern_resampler_init(&self->resampler, quern_context_kernels(plan->context), &interpolation,
                             &used, place->h, place->w, wanted));
    size(self);
    return QUERN_OK;
}

static void build(quern_plan *plan, void *tables)
{
    struct preprocess *self = (struct preprocess *)plan;
    reserve(self, &(struct arena){.memory = tables});
    self->resampler.driver->fill(&self->resampler);
    quern_converter_fill(&self->converter, &self->resampler.kernels->pixels, &self->params,
                         &self->resampler.result, &plan->dst);
}

static void name_kernels(const quern_plan *plan, char *text, size_t size)
{
    static const char *const formulas[FORMULAS] = {"exact", "fused", "planar"};
    const struct preprocess *self = (const struct preprocess *)plan;
    char resize[192];
    quern_resampler_name(&self->resampler, resize, sizeof resize);
    (void)snprintf(text, size, "%s; %s normalizer", resize,
                   formulas[self->converter.maps->normalizer.formula]);
}

static const struct operation preprocessing = {sizeof(struct preprocess), check_options, describe,
                                               build, name_kernels};

/* ---- Entry points ---- */

static void report_placements(const struct preprocess_call *call, quern_placement *placements)
{
    fp_mode mode = quern_fp_enter();
    for (size_t i = 0; i < call->call.count && call->batch.c; i++) {
        struct view image = {.h = call->call.srcs[i].h, .w = call->call.srcs[i].w};
        (void)quern_place_image(&call->params, &image, &call->batch, &placements[i]);
    }
    quern_fp_leave(mode);
}

quern_status quern_preprocess(quern_context *context, size_t count, const quern_tensor *images,
                              const quern_tensor *batch, const quern_preprocess_params *params,
                              quern_placement *placements)
{
    struct preprocess_call call = {
        .call = {&preprocessing, context, count, images, batch, params, "image", &call.batch}};
    struct preprocess draft;
    TRY(quern_call_run(&call.call, &draft.plan));
    if (placements)
        report_placements(&call, placements);
    return QUERN_OK;
}

quern_status quern_plan_preprocess(quern_context *context, const quern_tensor *image,
                                   const quern_tensor *batch, const quern_preprocess_params *params,
                                   quern_placement *placement, quern_plan **plan)
{
    struct preprocess_call call = {
        .call = {&preprocessing, context, 1, image, batch, .params = params}};
    struct preprocess draft;
    TRY(quern_plan_create(&call.call, &draft.plan, plan));
    if (placement)
        report_placements(&call, placement);
    return QUERN_OK;
}

/* The public preprocessing calls: each image is a resampler of the rectangle that is kept, with a
 * sink that converts. */
#include <inttypes.h>
#include <stdio.h>

#include "api/fit.h"
#include "api/preprocess_checks.h"
#include "base/fp_mode.h"
#include "base/status.h"
#include "resample/resampler.h"
#include "runtime/call.h"
#include "runtime/context.h"

enum { CONVERTER_COST = 4000 }; /* cycles, most of them for trying formulas on every u8 */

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
    struct rectangle kept; /* of the destination: what is not padding */
    struct rectangle made; /* of that: all of it, or a cell */
    double call_bytes;
};

/* ---- Running ---- */

/* Cells that lie side by side share out the padding by rows. This is the kept row that is padded
 * along with a row of the cell. */
static int64_t padded_with(const struct preprocess *self, int64_t row)
{
    const struct rectangle made = self->made;
    const int64_t first = made.h * made.left / self->kept.w;
    const int64_t end = made.h * (made.left + made.w) / self->kept.w;
    return made.top + first + (end - first) * row / made.h;
}

/* Pads beside some rows, and the same fraction of the rows above and below the image. */
static void pad(const struct preprocess *self, const struct row_range *rows, bool stream)
{
    const struct copy_kernels *kernels = &self->resampler.kernels->copy;
    const struct rectangle kept = self->kept;
    const int64_t w = self->plan.dst.w;
    const int64_t right = kept.left + kept.w;
    const int64_t top = kept.w ? padded_with(self, rows->begin) : rows->begin;
    const int64_t bottom = kept.w ? padded_with(self, rows->end) : rows->end;
    const int64_t begin = (self->plan.dst.h - kept.h) * top / kept.h;
    const int64_t end = (self->plan.dst.h - kept.h) * bottom / kept.h;
    const int64_t first_below = clamp64(kept.top, begin, end);
    const struct rectangle areas[] = {{kept.top + top, 0, bottom - top, kept.left},
                                      {kept.top + top, right, bottom - top, w - right},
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
                        .top = self->kept.top + self->made.top,
                        .left = self->kept.left + self->made.left};
    struct row_range rows = {.readable_end = job->src + view_span(&plan->src, job->n),
                             .planes = self->resampler.result.planes,
                             .sink = &sink,
                             .scratch = range->scratch};
    if (self->resampler.driver)
        sink.held = rows.scratch + self->resampler.scratch_bytes;
    if (!range->resumed)
        resampler_start(range->scratch);
    for (int64_t i = range->begin / plan->image.rows; i * plan->image.rows < range->end; i++) {
        rows.image = job->src + i * plan->src.image_stride;
        rows.begin = max64(range->begin - i * plan->image.rows, 0);
        rows.end = min64(range->end - i * plan->image.rows, plan->image.rows);
        sink.begin = rows.begin;
        sink.end = rows.end;
        sink.frame = job->dst + frame_offset(&self->addressing, i);
        sink.repeats = i + 1 == job->n ? round_up(job->n, plan->frames) - job->n : 0;
        if (self->resampler.driver)
            resampler_run(&self->resampler, rows);
        if (self->converter.padding)
            pad(self, &rows, fmax(job_bytes, self->call_bytes) > CACHED_BYTES);
    }
}

/* ---- Checking ---- */

/* The images are not checked yet, so their sizes may be anything. */
static double tensor_bytes(const quern_tensor *tensors, size_t count)
{
    double bytes = 0;
    for (const quern_tensor *t = tensors; count--; t++)
        bytes += (double)t->n * (double)t->c * (double)t->h * (double)t->w * dtype_bytes(t->dtype);
    return bytes;
}

static quern_status check_batch(struct preprocess_call *call)
{
    const int64_t frames = call->params.frames;
    TRY(quern_view_of(call->call.dsts, "batch", DESTINATION, &call->batch));
    if (call->batch.n % frames || (uint64_t)(call->batch.n / frames) != call->call.count)
        return FAIL(QUERN_INVALID_ARGUMENT, "batch.n is %" PRId64 "; it must equal count, %zu%s",
                    call->batch.n, call->call.count, frames > 1 ? ", times params.frames" : "");
    return quern_check_output(&call->params, &call->batch);
}

static quern_status check_options(struct call *base)
{
    struct preprocess_call *call = (struct preprocess_call *)base;
    if (base->params)
        call->params = *(const quern_preprocess_params *)base->params;
    TRY(quern_settle_preprocess_params(&call->params));
    if (base->batch)
        TRY(check_batch(call));
    if (!base->noun || !base->count)
        return QUERN_OK;
    if (!base->srcs || !base->dsts)
        return FAIL(QUERN_INVALID_ARGUMENT, "%s is NULL; it must point to %zu tensors",
                    base->srcs ? "dsts" : "images", base->count);
    call->bytes = tensor_bytes(base->srcs, base->count) +
                  tensor_bytes(base->dsts, base->batch ? 1 : base->count);
    return QUERN_OK;
}

static quern_status view_tensors(const struct preprocess_call *call, size_t index, quern_plan *plan)
{
    const struct call *base = &call->call;
    plan->dst = call->batch;
    if (!base->batch) {
        TRY(quern_view_of(tensor_at(base->dsts, index), "dst", DESTINATION, &plan->dst));
        TRY(quern_check_output(&call->params, &plan->dst));
    }
    plan->src = plan->dst;
    if (base->batch && !plan->dst.c)
        return QUERN_OK;
    TRY(quern_view_of(tensor_at(base->srcs, index), "image", SOURCE, &plan->src));
    if (base->batch && plan->src.n != 1)
        return FAIL(QUERN_INVALID_ARGUMENT,
                    "image.n is %" PRId64 "; it must be 1 (quern_preprocess_batch takes videos)",
                    plan->src.n);
    if (!base->batch && (plan->dst.n % plan->frames ||
                         plan->dst.n / plan->frames != ceil_div(plan->src.n, plan->frames)))
        return FAIL(QUERN_INVALID_ARGUMENT,
                    "dst.n is %" PRId64 "; it must equal image.n, %" PRId64 "%s", plan->dst.n,
                    plan->src.n,
                    plan->frames > 1 ? ", rounded up to a multiple of params.frames" : "");
    return quern_check_image(&call->params, &plan->src, &plan->dst);
}

/* ---- The operation ---- */

/* What of a placement lies in the output. If nothing does, that is every row and no column. */
static struct rectangle kept_of(quern_placement place, const struct view *dst)
{
    const int64_t top = max64(place.top, 0);
    const int64_t left = max64(place.left, 0);
    struct rectangle kept = {top, left, min64(place.top + place.h, dst->h) - top,
                             min64(place.left + place.w, dst->w) - left};
    return kept.h > 0 && kept.w > 0 ? kept : (struct rectangle){.h = dst->h};
}

static quern_status describe_resampler(struct preprocess *self, const quern_region *region,
                                       int64_t images)
{
    const quern_plan *plan = &self->plan;
    quern_preprocess_params *params = &self->params;
    quern_placement place;
    quern_box box;
    TRY(quern_place_image(params, region, &plan->src, &plan->dst, &box, &place));
    params->resize.box = box;
    self->kept = kept_of(place, &plan->dst);
    const struct cell cell = plan->cell;
    self->made = cell.w ? (struct rectangle){cell.top, cell.left, cell.h, cell.w}
                        : (struct rectangle){0, 0, self->kept.h, self->kept.w};
    const struct resampling request = {.params = &params->resize,
                                       .src = &plan->src,
                                       .dst = &plan->src,
                                       .h = place.h,
                                       .w = place.w,
                                       .wanted = {self->kept.top + self->made.top - place.top,
                                                  self->kept.left + self->made.left - place.left,
                                                  self->made.h, self->made.w},
                                       .channels = plan->dst.c,
                                       .in_floats = params->resize_in_floats,
                                       .background = params->composite ? params->background : NULL,
                                       .images = images,
                                       .surveys = cell.shared};
    self->resampler.result = (struct view){
        .dtype = QUERN_U8, .c = 1, .planes = 1, .channels = 1}; /* unless it makes any */
    return quern_resampler_init(&self->resampler, quern_context_kernels(plan->context), &request);
}

static void reserve(struct preprocess *self, struct arena *tables)
{
    const struct view *dst = &self->plan.dst;
    if (self->resampler.driver)
        self->resampler.driver->reserve(&self->resampler, tables);
    quern_converter_reserve(&self->converter, dst, self->kept.h < dst->h || self->kept.w < dst->w,
                            tables);
}

static void size_work(struct preprocess *self)
{
    quern_plan *plan = &self->plan;
    const struct resampler *resampler = &self->resampler;
    int64_t elements = ceil_div(plan->dst.c * plan->dst.h * plan->dst.w, self->kept.h);
    if (plan->cell.w)
        elements = ceil_div(saturating_mul(elements, self->made.w), self->kept.w);
    struct arena tables = {0};
    reserve(self, &tables);
    plan->table_bytes = tables.used;
    plan->image = (struct task){self->made.h, elements, .row_cost = elements,
                                .scratch_bytes = sizeof(struct carry)};
    if (!resampler->driver)
        return;
    plan->extent_h = self->kept.h;
    plan->extent_w = self->kept.w;
    plan->table_cost = resampler->table_cost + CONVERTER_COST;
    plan->image.row_cost =
        saturating_add(saturating_mul(resampler->row_cost, resampler->result.planes), elements);
    plan->image.start_cost = resampler->start_cost;
    plan->image.scratch_bytes =
        saturating_add(resampler->scratch_bytes,
                       quern_sink_held_bytes(&self->addressing, &resampler->result, plan->dst.w));
}

static quern_status describe(const struct call *base, size_t index, quern_plan *plan)
{
    const struct preprocess_call *call = (const struct preprocess_call *)base;
    const quern_preprocess_params *params = &call->params;
    struct preprocess *self = (struct preprocess *)plan;
    plan->run = run_rows;
    plan->frames = params->frames;
    plan->image = (struct task){.row_elements = 1, .row_cost = 1};
    TRY(view_tensors(call, index, plan));
    if (base->batch && !plan->dst.c)
        return QUERN_OK;
    self->params = *params;
    self->call_bytes = call->bytes;
    TRY(describe_resampler(self, base->regions ? &base->regions[index] : NULL,
                           images_served(base, plan)));
    if (!plan->dst.c)
        return QUERN_OK;
    self->addressing = quern_addressing_of(&plan->dst);
    if (params->patch_h)
        quern_address_patches(&self->addressing, &plan->dst, params->patch_h, params->patch_w,
                              params->merge, params->frames);
    size_work(self);
    return QUERN_OK;
}

/* This is the last to read params.channels, which is the caller's. */
static void build(quern_plan *plan, void *tables)
{
    struct preprocess *self = (struct preprocess *)plan;
    reserve(self, &(struct arena){.memory = tables});
    if (self->resampler.driver)
        self->resampler.driver->fill(&self->resampler);
    quern_converter_fill(&self->converter, self->resampler.kernels, &self->params,
                         &self->resampler.result, &plan->dst);
}

static void name_kernels(const quern_plan *plan, char *text, size_t size)
{
    static const char *const formulas[FORMULAS] = {"exact", "fused", "planar"};
    const struct preprocess *self = (const struct preprocess *)plan;
    char resize[192] = "padding alone";
    if (self->resampler.driver)
        quern_resampler_name(&self->resampler, resize, sizeof resize);
    (void)snprintf(text, size, "%s; %s normalizer", resize,
                   formulas[self->converter.maps->normalizer.formula]);
}

static const struct operation preprocessing = {sizeof(struct preprocess), check_options, describe,
                                               build, name_kernels};

/* ---- Entry points ---- */

/* For a call that has passed its checks. */
static void report_placements(const struct preprocess_call *call, quern_placement *placements)
{
    const struct call *base = &call->call;
    if (!placements || (base->batch && !base->batch->c))
        return;
    fp_mode mode = quern_fp_enter();
    for (size_t i = 0; i < base->count; i++) {
        const quern_tensor *dst = &base->dsts[base->batch ? 0 : i];
        quern_box box;
        (void)quern_place_image(&call->params, base->regions ? &base->regions[i] : NULL,
                                &(struct view){.h = base->srcs[i].h, .w = base->srcs[i].w},
                                &(struct view){.h = dst->h, .w = dst->w}, &box, &placements[i]);
    }
    quern_fp_leave(mode);
}

static quern_status run_call(struct preprocess_call *call, quern_placement *placements)
{
    struct preprocess draft;
    TRY(quern_call_run(&call->call, &draft.plan));
    report_placements(call, placements);
    return QUERN_OK;
}

quern_status quern_preprocess(quern_context *context, size_t count, const quern_tensor *images,
                              const quern_tensor *batch, const quern_preprocess_params *params,
                              quern_placement *placements)
{
    struct preprocess_call call = {.call = {&preprocessing, context, count, images, batch, params,
                                            "image", .batch = &call.batch}};
    return run_call(&call, placements);
}

quern_status quern_preprocess_batch(quern_context *context, size_t count,
                                    const quern_tensor *images, const quern_tensor *dsts,
                                    const quern_region *regions,
                                    const quern_preprocess_params *params,
                                    quern_placement *placements)
{
    struct preprocess_call call = {.call = {&preprocessing, context, count, images, dsts, params,
                                            "image", .regions = regions}};
    return run_call(&call, placements);
}

quern_status quern_plan_preprocess(quern_context *context, const quern_tensor *image,
                                   const quern_tensor *dst, const quern_region *region,
                                   const quern_preprocess_params *params,
                                   quern_placement *placement, quern_plan **plan)
{
    struct preprocess_call call = {
        .call = {&preprocessing, context, 1, image, dst, params, .regions = region}};
    struct preprocess draft;
    TRY(quern_plan_create(&call.call, &draft.plan, plan));
    report_placements(&call, placement);
    return QUERN_OK;
}

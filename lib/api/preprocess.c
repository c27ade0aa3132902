/* quern_preprocess: each image is a resizer of the rectangle that is kept, with a pixel sink. */
#include <inttypes.h>
#include <math.h>

#include "api/fit.h"
#include "base/dtype.h"
#include "base/fp_mode.h"
#include "base/status.h"
#include "resample/pixel_sink.h"
#include "runtime/batch.h"
#include "runtime/context.h"

struct call {
    quern_context *context;
    const quern_tensor *images;
    struct view batch;
    uint8_t *data;
    quern_preprocess_params params; /* with the defaults filled in */
    struct shortcuts shortcuts;
    bool outgrows_cache;
};

/* What a thread keeps in scratch about the image that it is on; the tables follow. */
struct image_job {
    struct resampler resampler;
    int64_t top, left; /* of the resized pixels in the output */
    struct pixel_sink sink;
};

/* ---- Checking ---- */

static quern_status check_finite(const char *field, const float *values, int64_t count)
{
    for (int64_t i = 0; i < count; i++) {
        if (!isfinite(values[i]))
            return FAIL(QUERN_INVALID_ARGUMENT, "params.%s[%" PRId64 "] is %g; it must be finite",
                        field, i, (double)values[i]);
    }
    return QUERN_OK;
}

static quern_status settle_normalization(quern_preprocess_params *params, int64_t channels)
{
    if (!isfinite(params->pixel_scale) || params->pixel_scale < 0)
        return FAIL(QUERN_INVALID_ARGUMENT,
                    "params.pixel_scale is %g; it must be finite and 0 or more",
                    params->pixel_scale);
    params->pixel_scale = params->pixel_scale > 0 ? params->pixel_scale : 1;
    TRY(check_finite("mean", params->mean, channels));
    TRY(check_finite("std", params->std, channels));
    bool unset = params->std[0] == 0;
    for (int64_t i = 0; i < channels; i++) {
        if ((params->std[i] == 0) != unset)
            return FAIL(QUERN_INVALID_ARGUMENT,
                        "params.std[%" PRId64
                        "] is 0; std must be 0 for every channel, or for none",
                        unset ? 0 : i);
        params->std[i] = unset ? 1 : params->std[i];
    }
    return QUERN_OK;
}

static quern_status check_params(const quern_preprocess_params *params)
{
    TRY(quern_check_resize_params(&params->resize, "params.resize"));
    TRY(quern_check_enum("params", "fit", (int)params->fit, QUERN_FIT_CENTER_CROP_FLOOR));
    TRY(quern_check_reserved("params", params->reserved, COUNT_OF(params->reserved)));
    if (params->resize.scale_h > 0 || params->resize.scale_w > 0)
        return FAIL(QUERN_INVALID_ARGUMENT,
                    "params.resize.scale_h is %g and scale_w is %g; both must be 0, as the fit "
                    "gives the size",
                    params->resize.scale_h, params->resize.scale_w);
    if (params->fit >= QUERN_FIT_CENTER_CROP &&
        (params->short_side < 0 || params->short_side > MAX_SIDE))
        return FAIL(params->short_side < 0 ? QUERN_INVALID_ARGUMENT : QUERN_TOO_LARGE,
                    "params.short_side is %" PRId64 "; it must be from 0 to %d", params->short_side,
                    MAX_SIDE);
    return QUERN_OK;
}

static quern_status check_batch(const struct view *batch, size_t count)
{
    if ((uint64_t)batch->n != count)
        return FAIL(QUERN_INVALID_ARGUMENT, "batch.n is %" PRId64 "; it must equal count, %zu",
                    batch->n, count);
    if (batch->c == 2 || batch->c > MAX_CHANNELS)
        return FAIL(QUERN_UNSUPPORTED, "batch.c is %" PRId64 "; it must be 1, 3 or 4", batch->c);
    if (batch->element_size > 1 && !holds_floats(batch->dtype))
        return FAIL(QUERN_UNSUPPORTED, "batch.dtype is %s; it must be f32, f16, bf16, u8 or i8",
                    quern_dtype_info(batch->dtype)->name);
    if (batch->element_size > 1 && batch->scale > 0)
        return FAIL(QUERN_UNSUPPORTED, "batch.scale is %g; it must be 0 for dtype %s",
                    (double)batch->scale, quern_dtype_info(batch->dtype)->name);
    return QUERN_OK;
}

static quern_status check_image(const struct view *image, const struct view *batch)
{
    if (image->n != 1)
        return FAIL(QUERN_INVALID_ARGUMENT, "image.n is %" PRId64 "; it must be 1", image->n);
    if (image->dtype != QUERN_U8 && image->dtype != QUERN_F32)
        return FAIL(QUERN_UNSUPPORTED, "image.dtype is %s; it must be u8 or f32",
                    quern_dtype_info(image->dtype)->name);
    if (image->scale > 0)
        return FAIL(QUERN_INVALID_ARGUMENT,
                    "image.scale is %g; it must be 0, as quantized images are not taken",
                    (double)image->scale);
    if (image->c != batch->c && !(batch->c == 3 && (image->c == 1 || image->c == 4)))
        return FAIL(QUERN_INVALID_ARGUMENT,
                    "image.c is %" PRId64 "; it must equal batch.c, %" PRId64
                    ", or be 1 or 4 for a batch of 3 channels",
                    image->c, batch->c);
    return QUERN_OK;
}

/* All of an image's job but the tables and the sink. */
static quern_status describe(const struct call *call, size_t index, struct resampler *resampler,
                             quern_placement *place)
{
    struct view image;
    struct interpolation interpolation;
    TRY(quern_view_of(&call->images[index], "image", SOURCE, &image));
    TRY(check_image(&image, &call->batch));
    TRY(quern_choose_interpolation(&call->params.resize, &image, &image, &interpolation));
    TRY(quern_place_image(&call->params, &image, &call->batch, place));
    struct rectangle kept = {max64(-place->top, 0), max64(-place->left, 0),
                             min64(place->h, call->batch.h), min64(place->w, call->batch.w)};
    return quern_resampler_init(resampler, quern_context_kernels(call->context), &interpolation,
                                &image, place->h, place->w, kept);
}

/* A plane of alpha that the batch drops is never resized. */
static int64_t planes_used(const struct call *call, const struct view *image)
{
    return min64(image->planes, call->batch.c);
}

/* A row of work is a row of resized pixels in all channels, with its share of the padding. */
static quern_status measure_image(const void *argument, size_t index, struct task *task)
{
    const struct call *call = argument;
    const struct view *batch = &call->batch;
    struct resampler resampler;
    quern_placement place;
    TRY(describe(call, index, &resampler, &place));
    TRY(quern_check_data(&resampler.src, 1, call->images[index].data, batch, batch->n, call->data));
    *task = resampler.row;
    task->rows = resampler.y.count;
    task->row_elements = ceil_div(batch->c * batch->h * batch->w, task->rows);
    task->row_cost = saturating_add(
        saturating_mul(task->row_cost, planes_used(call, &resampler.src)), task->row_elements);
    quern_resampler_add_tables(&resampler, sizeof(struct image_job), task);
    quern_resampler_log(&resampler, call->context, task);
    return QUERN_OK;
}

/* ---- Running ---- */

static void start_image(const struct call *call, size_t index, struct image_job *job, uint8_t *dst)
{
    quern_placement place = {0};
    (void)describe(call, index, &job->resampler, &place); /* it passed before */
    quern_resampler_build(&job->resampler, job + 1);
    job->top = max64(place.top, 0);
    job->left = max64(place.left, 0);
    quern_pixel_sink_init(&job->sink, &job->resampler.kernels->rows, &call->params,
                          &job->resampler.src, &call->batch, call->shortcuts,
                          dst + job->top * call->batch.row_stride +
                              job->left * call->batch.pixel_stride);
}

/* Pads beside the share's rows, and the same fraction of the rows above and below the image. */
static void pad(const struct call *call, const struct image_job *job,
                const struct task_range *range, uint8_t *dst)
{
    const int64_t h = job->resampler.y.count;
    const int64_t w = call->batch.w;
    const int64_t right = job->left + job->resampler.x.count;
    const int64_t begin = (call->batch.h - h) * range->begin / h;
    const int64_t end = (call->batch.h - h) * range->end / h;
    const int64_t first_below = clamp64(job->top, begin, end);
    const struct rectangle areas[] = {
        {job->top + range->begin, 0, range->end - range->begin, job->left},
        {job->top + range->begin, right, range->end - range->begin, w - right},
        {begin, 0, first_below - begin, w},
        {first_below + h, 0, end - first_below, w}};
    for (size_t i = 0; i < COUNT_OF(areas); i++)
        quern_pixel_sink_pad(&job->sink, dst, areas[i], call->outgrows_cache);
}

static void run_image(const void *argument, const struct task_range *range)
{
    const struct call *call = argument;
    struct image_job *job = range->scratch;
    uint8_t *dst = call->data + (int64_t)range->task * call->batch.image_stride;
    if (!range->resumed)
        start_image(call, range->task, job, dst);
    const uint8_t *image = call->images[range->task].data;
    struct stint stint = {.image = image,
                          .readable_end = image + job->resampler.src.image_span,
                          .planes = planes_used(call, &job->resampler.src),
                          .begin = range->begin,
                          .end = range->end,
                          .sink = &job->sink.sink,
                          .scratch = (uint8_t *)(job + 1) + job->resampler.table_bytes};
    if (!range->resumed)
        resampler_start(stint.scratch);
    quern_resampler_run(&job->resampler, &stint);
    pad(call, job, range, dst);
}

static void report_placements(const struct call *call, size_t count, quern_placement *placements)
{
    for (size_t i = 0; i < count; i++) {
        struct view image = {.h = call->images[i].h, .w = call->images[i].w};
        (void)quern_place_image(&call->params, &image, &call->batch, &placements[i]);
    }
}

/* The images are not checked yet, so their sizes may be anything. */
static bool outgrows_cache(const struct call *call, size_t count)
{
    const struct view *batch = &call->batch;
    double bytes = (double)count * (double)(batch->c * batch->h * batch->w * batch->element_size);
    for (const quern_tensor *image = call->images; count--; image++)
        bytes += (double)image->c * (double)image->h * (double)image->w;
    return bytes > CACHED_BYTES;
}

static quern_status preprocess(struct call *call, size_t count, const quern_tensor *batch,
                               quern_placement *placements)
{
    TRY(check_params(&call->params));
    TRY(quern_view_of(batch, "batch", DESTINATION, &call->batch));
    TRY(check_batch(&call->batch, count));
    TRY(settle_normalization(&call->params, batch->c));
    if (count && !call->images)
        return FAIL(QUERN_INVALID_ARGUMENT, "images is NULL; it must point to %zu tensors", count);
    TRY(quern_context_resolve(&call->context));
    if (!batch->c)
        return QUERN_OK;
    call->data = batch->data;
    call->outgrows_cache = outgrows_cache(call, count);
    call->shortcuts =
        quern_find_shortcuts(&quern_context_kernels(call->context)->rows, &call->params, batch->c);
    TRY(quern_run_batch(call->context, count, "image", measure_image, run_image, call));
    if (placements)
        report_placements(call, count, placements);
    return QUERN_OK;
}

quern_status quern_preprocess(quern_context *context, size_t count, const quern_tensor *images,
                              const quern_tensor *batch, const quern_preprocess_params *params,
                              quern_placement *placements)
{
    struct call call = {.context = context, .images = images};
    if (params)
        call.params = *params;
    fp_mode mode = quern_fp_enter();
    quern_status status = preprocess(&call, count, batch, placements);
    quern_fp_leave(mode);
    return status;
}

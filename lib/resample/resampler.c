#include "resample/resampler.h"

#include <stdio.h>

#include "base/status.h"

/* Plain C is about this many times slower than the vector kernels that costs are counted for. */
enum { SCALAR_SLOWDOWN = 40 };

static bool has_alpha(const struct view *view)
{
    return view->c == 2 || view->c == 4;
}

/* An image that is only copied keeps the colours under its clear pixels. */
static bool premultiplies(const struct resampling *request, const struct resampler *resampler)
{
    const struct geometry *geometry = &resampler->geometry;
    bool whole = geometry->y.m == geometry->y.n && geometry->x.m == geometry->x.n;
    return resampler->interpolation.params.premultiply && has_alpha(request->src) &&
           !request->background && !(geometry->copies && whole);
}

static quern_status choose_interpolation(struct resampler *resampler,
                                         const struct resampling *request)
{
    const quern_resize_params *params = request->params;
    const struct view floats = {.dtype = QUERN_F32};
    if (!request->in_floats)
        return quern_choose_interpolation(params, request->src, request->dst,
                                          &resampler->interpolation);
    TRY(quern_check_stored_value("border_value", params->border_value, request->src->dtype));
    quern_status status =
        quern_choose_interpolation(params, &floats, &floats, &resampler->interpolation);
    if (status != QUERN_OK)
        quern_extend_error(" (resize_in_floats makes the dtype f32)");
    return status;
}

static quern_status choose_floats(struct resampler *resampler, const quern_resize_params *params)
{
    const struct view floats = {.dtype = QUERN_F32};
    const quern_box box = resampler->interpolation.params.box;
    TRY(quern_choose_interpolation(params, &floats, &floats, &resampler->interpolation));
    resampler->interpolation.params.box = box;
    resampler->geometry.dtype = resampler->sum_dtype = QUERN_F32;
    return QUERN_OK;
}

static quern_status add_alpha_steps(struct resampler *resampler, const struct resampling *request)
{
    struct row_source *source = &resampler->source;
    if (request->background && has_alpha(request->src))
        quern_source_composite(source, request->channels, request->background);
    if (!premultiplies(request, resampler))
        return QUERN_OK;
    const struct arithmetic *arithmetic = resampler->interpolation.arithmetic;
    if (request->in_floats || request->src->dtype != QUERN_U8 ||
        (arithmetic->window && arithmetic->sum == SUM_FLOAT) ||
        quern_framework(request->params->compat)->premultiplies_in_floats) {
        TRY(choose_floats(resampler, request->params));
        quern_source_cast(source);
    }
    quern_source_premultiply(source);
    resampler->unpremultiply = unpremultiply_for(source->kernels, &source->alpha);
    return QUERN_OK;
}

static void drop_channels(struct view *view, int64_t channels)
{
    view->c = min64(view->c, channels);
    view->planes = min64(view->planes, channels);
    view->channels = min64(view->channels, channels);
}

static quern_status describe_source(struct resampler *resampler, const struct resampling *request)
{
    struct view src = *request->src;
    struct rectangle crop;
    TRY(quern_crop_to_box(&resampler->interpolation, &src, &crop));
    resampler->origin = crop.top * src.row_stride + crop.left * src.pixel_stride;
    src.h = crop.h;
    src.w = crop.w;
    TRY(quern_map_axes(&resampler->interpolation, &src, request->h, request->w, request->wanted,
                       &resampler->geometry));
    quern_source_init(&resampler->source, &resampler->kernels->pixels, &src,
                      request->params->border_value);
    resampler->sum_dtype = resampler->geometry.dtype = request->in_floats ? QUERN_F32 : src.dtype;
    TRY(add_alpha_steps(resampler, request));
    /* An alpha that nothing needs is never resized. */
    if (!resampler->source.composite) {
        drop_channels(&resampler->source.stored, request->channels);
        drop_channels(&resampler->source.rows, request->channels);
    }
    resampler->geometry.c = resampler->source.rows.c;
    return QUERN_OK;
}

static void describe_result(struct resampler *resampler, const struct resampling *request)
{
    const struct interpolation *interpolation = &resampler->interpolation;
    const quern_dtype dtype = request->in_floats ? QUERN_F32 : request->src->dtype;
    resampler->result = resampler->source.rows;
    resampler->result.dtype = dtype;
    resampler->result.element_size = dtype_bytes(dtype);
    resampler->cast = (struct cast){dtype, 0, 1, 0};
    if (interpolation->requantizes)
        resampler->cast = (struct cast){dtype, (float)interpolation->from.zero_point,
                                        interpolation->to.scale / interpolation->from.scale,
                                        interpolation->to.zero_point};
}

static quern_status choose_driver(struct resampler *resampler)
{
    struct interpolation *interpolation = &resampler->interpolation;
    const struct geometry *geometry = &resampler->geometry;
    if (interpolation->arithmetic->specialize && !geometry->copies)
        TRY(interpolation->arithmetic->specialize(interpolation, geometry));
    bool convolves = interpolation->arithmetic->window && !geometry->copies;
    resampler->driver = convolves ? &quern_convolution_driver : &quern_two_tap_driver;
    return QUERN_OK;
}

quern_status quern_resampler_init(struct resampler *resampler, const struct kernels *kernels,
                                  const struct resampling *request)
{
    resampler->kernels = kernels;
    resampler->driver = NULL;
    resampler->images = request->images;
    resampler->unpremultiply = NULL;
    TRY(choose_interpolation(resampler, request));
    if (!request->channels || !request->wanted.w)
        return QUERN_OK;
    TRY(describe_source(resampler, request));
    describe_result(resampler, request);
    if (!resampler->geometry.y.count || !resampler->geometry.x.count)
        return QUERN_OK;
    TRY(choose_driver(resampler));
    resampler->interpolation.kernels = kernels->weights;
    resampler->interpolation.surveys = request->surveys;
    struct arena scratch = {0};
    arena_take(&scratch, 1, sizeof(struct carry));
    TRY(resampler->driver->describe(resampler, &scratch));
    resampler->scratch_bytes = scratch.used;
    if (kernels->isa == QUERN_ISA_SCALAR) {
        resampler->row_cost = saturating_mul(resampler->row_cost, SCALAR_SLOWDOWN);
        resampler->start_cost = saturating_mul(resampler->start_cost, SCALAR_SLOWDOWN);
    }
    return QUERN_OK;
}

static void multiply(float *sums, int64_t count, float gain)
{
    for (int64_t i = 0; i < count; i++)
        sums[i] *= gain;
}

void quern_resampler_deliver(const struct resampler *resampler, const struct sink *sink,
                             struct segment segment, uint8_t *sums)
{
    const struct view *result = &resampler->result;
    if (resampler->interpolation.sum_gain != 1)
        multiply((float *)sums, segment.pixels * result->channels,
                 resampler->interpolation.sum_gain);
    if (resampler->unpremultiply)
        resampler->unpremultiply(&resampler->source.alpha, sums, segment.pixels);
    if (resampler->sum_dtype != result->dtype) {
        const bool direct = sink_is_direct(sink, result);
        resampler->kernels->pixels.cast_from_floats(
            &resampler->cast,
            direct ? sink_pixels(sink, segment.plane, segment.y, segment.x) : sums,
            (const float *)sums, segment.pixels * result->channels);
        if (direct)
            return;
    }
    quern_sink_write(sink, result, segment, sums);
}

void quern_resampler_name(const struct resampler *resampler, char *text, size_t size)
{
    const quern_resize_params *params = &resampler->interpolation.params;
    char kernels[128] = "only the border";
    if (resampler->driver)
        resampler->driver->name(resampler, kernels, sizeof kernels);
    (void)snprintf(text, size, "resize %s %s, compat %s: %s rows, %s",
                   quern_dtype_info(resampler->source.stored.dtype)->name,
                   quern_filter_traits(params->filter)->name, quern_framework(params->compat)->name,
                   resampler->source.staged ? "staged" : "direct", kernels);
}

#include "resample/pixel_sink.h"

#include <math.h>

#include "simd/copy/strided.h"

enum {
    CHUNK_FLOATS = CHUNK_PIXELS * MAX_CHANNELS + ROW_SLACK / 4,
    LEAST_STREAMED_BYTES = 8 << 10 /* to pay for the wait at the end of a stream */
};

static void write_chunk(const struct pixel_sink *sink, const struct normalizer *normalizer,
                        uint8_t *to, const uint8_t *from, int64_t pixels)
{
    _Alignas(CACHE_LINE) float reals[CHUNK_FLOATS];
    const struct view *batch = sink->batch;
    int64_t pixel_bytes = normalizer->out_channels * batch->element_size;
    bool dense = batch->pixel_stride == pixel_bytes;
    sink->kernels->normalize(normalizer, reals, from, pixels);
    /* Narrowing in place is safe, as it never writes ahead of what it has read. */
    if (batch->dtype != QUERN_F32)
        sink->kernels->narrow(&sink->narrowing, dense ? (void *)to : reals, reals,
                              pixels * normalizer->out_channels);
    if (!dense)
        quern_copy_pixels(to, batch->pixel_stride, (const uint8_t *)reals, pixel_bytes, pixels,
                          pixel_bytes);
}

static void write_segment(const struct sink *base, struct segment segment, const uint8_t *pixels)
{
    const struct pixel_sink *sink = (const struct pixel_sink *)base;
    const struct view *batch = sink->batch;
    uint8_t *row = sink_row(base, 0, segment.y) + segment.x * batch->pixel_stride;
    for (const struct route *route = sink->routes; route < sink->routes + sink->route_count;
         route++) {
        const struct normalizer *normalizer = &route->normalizer;
        if (route->source_plane != segment.plane)
            continue;
        if (batch->dtype == QUERN_F32 && batch->pixel_stride == 4 * normalizer->out_channels) {
            sink->kernels->normalize(normalizer, (float *)(row + route->offset), pixels,
                                     segment.pixels);
            continue;
        }
        int64_t in_bytes = normalizer->in_channels * (normalizer->dtype == QUERN_U8 ? 1 : 4);
        for (int64_t x = 0; x < segment.pixels; x += CHUNK_PIXELS)
            write_chunk(sink, normalizer, row + route->offset + x * batch->pixel_stride,
                        pixels + x * in_bytes, min64(segment.pixels - x, CHUNK_PIXELS));
    }
}

static void split_segment(const struct sink *base, struct segment segment, const uint8_t *pixels)
{
    const struct pixel_sink *sink = (const struct pixel_sink *)base;
    sink->kernels->split(&sink->splitter, sink_row(base, 0, segment.y) + 4 * segment.x, pixels,
                         segment.pixels);
}

static int64_t source_channel(const quern_preprocess_params *params, const struct view *image,
                              int64_t channel)
{
    if (image->c == 1)
        return 0;
    return params->swap_red_blue && channel < 3 ? 2 - channel : channel;
}

/* A float, and what that leaves over. */
static void round_in_two(double value, float *high, float *low)
{
    /* When GCC 12 vectorizes a double to float and back, it drops the rounding. */
    volatile float rounded = (float)value;
    *high = rounded;
    *low = (float)(value - rounded);
}

/* The route to `channels` channels of the batch from `first` on. */
static void plan_route(const quern_preprocess_params *params, const struct view *image,
                       const struct view *batch, int64_t first, int64_t channels, bool quick,
                       struct route *route)
{
    bool planar = image->channels == 1;
    struct normalizer *normalizer = &route->normalizer;
    route->source_plane = planar ? source_channel(params, image, first) : 0;
    route->offset =
        first * (batch->layout == QUERN_NCHW ? batch->plane_stride : batch->element_size);
    normalizer->dtype = image->dtype;
    normalizer->in_channels = image->channels;
    normalizer->out_channels = channels;
    normalizer->scale = params->pixel_scale;
    normalizer->in_order = true;
    normalizer->quick = quick;
    round_in_two(params->pixel_scale, &normalizer->scale_parts[0], &normalizer->scale_parts[1]);
    for (int64_t x = 0, i = 0; x < PERIOD_PIXELS; x++) {
        for (int64_t channel = first; channel < first + channels; channel++, i++) {
            int64_t pick =
                x * image->channels + (planar ? 0 : source_channel(params, image, channel));
            normalizer->pick[i] = (int32_t)pick;
            normalizer->in_order &= pick == i;
            normalizer->mean[i] = params->mean[channel];
            normalizer->std[i] = params->std[channel];
            round_in_two(1.0 / params->std[channel], &normalizer->reciprocal_parts[0][i],
                         &normalizer->reciprocal_parts[1][i]);
        }
    }
}

static struct splitter splitter_for(const quern_preprocess_params *params, const struct view *image,
                                    int64_t plane_stride, uint32_t repeat)
{
    double per_count = params->pixel_scale / repeat;
    double unit = exp2(rint(log2(fabs(per_count))));
    struct splitter splitter = {.in_channels = image->channels,
                                .plane_stride = plane_stride,
                                .repeat = repeat,
                                .excess = (float)(per_count / unit - 1)};
    for (int i = 0; i < RGB; i++) {
        splitter.pick[i] = (int32_t)source_channel(params, image, i);
        splitter.mean[i] = (float)(params->mean[i] / unit);
        round_in_two(unit / params->std[i], &splitter.reciprocal_parts[0][i],
                     &splitter.reciprocal_parts[1][i]);
    }
    return splitter;
}

enum { LEVELS = 256 };

/* What each level becomes, in each channel. */
union outcomes {
    float reals[MAX_CHANNELS][LEVELS];
    uint8_t bytes[sizeof(float) * MAX_CHANNELS * LEVELS];
};

struct shortcuts quern_find_shortcuts(const struct row_kernels *kernels,
                                      const quern_preprocess_params *params, int64_t channels)
{
    static const uint32_t repeats[] = {0x010101, 1};
    const struct view gray = {.dtype = QUERN_U8, .c = 1, .channels = 1};
    const size_t bytes = (size_t)channels * LEVELS * sizeof(float);
    uint8_t levels[LEVELS + ROW_SLACK] = {0};
    for (int i = 0; i < LEVELS; i++)
        levels[i] = (uint8_t)i;
    union outcomes exact;
    union outcomes tried;
    for (int64_t channel = 0; channel < channels; channel++) {
        struct route route;
        plan_route(params, &gray, &gray, channel, 1, false, &route);
        kernels->normalize(&route.normalizer, exact.reals[channel], levels, LEVELS);
        route.normalizer.quick = true;
        kernels->normalize(&route.normalizer, tried.reals[channel], levels, LEVELS);
    }
    struct shortcuts shortcuts = {.quick = memcmp(exact.bytes, tried.bytes, bytes) == 0};
    for (size_t i = 0; kernels->split && channels == RGB && i < COUNT_OF(repeats); i++) {
        struct splitter splitter = splitter_for(params, &gray, sizeof tried.reals[0], repeats[i]);
        kernels->split(&splitter, tried.bytes, levels, LEVELS);
        if (memcmp(exact.bytes, tried.bytes, bytes) == 0)
            return (struct shortcuts){shortcuts.quick, repeats[i]};
    }
    return shortcuts;
}

static bool fits_splitter(const struct view *image, const struct view *batch)
{
    return image->dtype == QUERN_U8 && image->planes == 1 && batch->dtype == QUERN_F32 &&
           batch->planes == RGB && batch->pixel_stride == 4;
}

static void make_padding(struct pixel_sink *sink, const quern_preprocess_params *params)
{
    const struct view *batch = sink->batch;
    for (int64_t plane = 0; plane < batch->planes; plane++) {
        _Alignas(CACHE_LINE) float reals[CHUNK_FLOATS] = {0};
        int64_t count = CHUNK_PIXELS * batch->channels;
        for (int64_t lane = 0; lane < batch->channels; lane++) {
            int64_t channel = plane + lane;
            float value = (float)(params->pad_value[channel] * params->pixel_scale);
            reals[lane] = (value - params->mean[channel]) / params->std[channel];
        }
        for (int64_t i = batch->channels; i < count; i++)
            reals[i] = reals[i - batch->channels];
        if (batch->dtype == QUERN_F32)
            quern_copy_pixels(sink->padding[plane], 4, (const uint8_t *)reals, 4, count, 4);
        else
            sink->kernels->narrow(&sink->narrowing, sink->padding[plane], reals, count);
    }
}

void quern_pixel_sink_init(struct pixel_sink *sink, const struct row_kernels *kernels,
                           const quern_preprocess_params *params, const struct view *image,
                           const struct view *batch, struct shortcuts shortcuts, uint8_t *corner)
{
    sink->sink = (struct sink){write_segment, corner, 0, batch->row_stride};
    sink->kernels = kernels;
    sink->batch = batch;
    sink->narrowing =
        (struct narrowing){batch->dtype, 0, batch->scale > 0 ? batch->scale : 1, batch->zero_point};
    /* One route makes whole pixels, if one plane of the source has all their channels. */
    int64_t channels = image->planes == 1 ? batch->channels : 1;
    sink->route_count = batch->c / channels;
    for (int64_t i = 0; i < sink->route_count; i++)
        plan_route(params, image, batch, i * channels, channels, shortcuts.quick, &sink->routes[i]);
    if (shortcuts.split_repeat && fits_splitter(image, batch)) {
        sink->splitter = splitter_for(params, image, batch->plane_stride, shortcuts.split_repeat);
        sink->sink.write = split_segment;
    }
    if (params->fit == QUERN_FIT_LETTERBOX)
        make_padding(sink, params);
}

static void pad_pixels(const struct pixel_sink *sink, uint8_t *start, int64_t pixels,
                       const uint8_t *padding, bool stream)
{
    const struct view *batch = sink->batch;
    const int64_t pixel_bytes = batch->channels * batch->element_size;
    if (stream && sink->kernels->stream && batch->pixel_stride == pixel_bytes &&
        pixels * pixel_bytes >= LEAST_STREAMED_BYTES) {
        sink->kernels->stream(start, pixels * pixel_bytes, padding);
        return;
    }
    for (int64_t x = 0; x < pixels; x += CHUNK_PIXELS)
        quern_copy_pixels(start + x * batch->pixel_stride, batch->pixel_stride, padding,
                          pixel_bytes, min64(pixels - x, CHUNK_PIXELS), pixel_bytes);
}

void quern_pixel_sink_pad(const struct pixel_sink *sink, uint8_t *image, struct rectangle area,
                          bool stream)
{
    const struct view *batch = sink->batch;
    const int64_t rows_at_once = area.w * batch->pixel_stride == batch->row_stride ? area.h : 1;
    for (int64_t plane = 0; plane < batch->planes && area.w; plane++) {
        for (int64_t y = area.top; y < area.top + area.h; y += rows_at_once)
            pad_pixels(sink,
                       image + plane * batch->plane_stride + y * batch->row_stride +
                           area.left * batch->pixel_stride,
                       rows_at_once * area.w, sink->padding[plane], stream);
    }
}

#include "resample/extrapolation.h"

#include "base/dtype.h"
#include "simd/copy/strided.h"

int64_t quern_reverse_addressing(const struct geometry *geometry, struct addressing *addressing)
{
    int64_t origin = 0;
    if (geometry->y.reversed) {
        origin += (geometry->y.m - 1) * addressing->row_stride;
        addressing->row_stride = -addressing->row_stride;
    }
    if (geometry->x.reversed) {
        origin += (geometry->x.m - 1) * addressing->pixel_stride;
        addressing->pixel_stride = -addressing->pixel_stride;
    }
    /* Kernels that write in place only go forwards. */
    if (origin)
        addressing->dense_bytes = 0;
    return origin;
}

/* The border's value, as the destination stores it. */
static void store_border(const struct interpolation *interpolation, quern_dtype dtype, void *to)
{
    const struct dtype_info *info = quern_dtype_info(dtype);
    const struct quantization from = interpolation->from;
    double value = interpolation->params.border_value;
    if (interpolation->requantizes) {
        value = rint((value - from.zero_point) * from.scale / interpolation->to.scale);
        value = fmin(fmax(value + interpolation->to.zero_point, info->low), info->high);
    }
    quern_store_element(dtype, to, value);
}

static void fill(const struct sink *sink, struct segment segment, const uint8_t *element)
{
    const struct view *dst = sink->dst;
    const int64_t size = dst->element_size;
    if (!segment.pixels)
        return;
    uint8_t *to = sink->frame + offset_of(sink->addressing, segment);
    quern_copy_pixels(to, size, element, 0, dst->channels, size);
    if (segment.pixels > 1)
        quern_copy_pixels(to + sink->addressing->pixel_stride, sink->addressing->pixel_stride, to,
                          0, segment.pixels - 1, pixel_bytes(dst));
}

static void fill_around(const struct resampler *resampler, const struct row_range *range)
{
    const struct axis *y = &resampler->geometry.y;
    const struct axis *x = &resampler->geometry.x;
    _Alignas(double) uint8_t element[sizeof(double)];
    store_border(&resampler->interpolation, range->sink->dst->dtype, element);
    /* Planes that share an alpha are resized as one. */
    const int64_t planes = range->planes * range->sink->dst->planes / resampler->result.planes;
    for (int64_t plane = range->plane; plane < range->plane + planes; plane++) {
        for (int64_t row = range->begin; row < range->end; row++) {
            const bool inside = row >= y->first && row < y->first + y->count;
            const int64_t after = x->first + (inside ? x->count : 0);
            fill(range->sink, (struct segment){plane, row, 0, x->first}, element);
            fill(range->sink, (struct segment){plane, row, after, x->m - after}, element);
        }
    }
}

void quern_run_extrapolating(const struct resampler *resampler, struct row_range range)
{
    const struct geometry *geometry = &resampler->geometry;
    struct sink sink = *range.sink;
    fill_around(resampler, &range);
    sink.top = geometry->y.first;
    sink.left = geometry->x.first;
    range.sink = &sink;
    range.begin = max64(range.begin - sink.top, 0);
    range.end = min64(range.end - sink.top, geometry->y.count);
    if (resampler->driver && range.begin < range.end)
        resampler_run(resampler, range);
}

/* Runs a convolution's two passes over a plane, a strip of columns at a time, so that what lies
 * between the passes is a few rows of a strip and never an image. */
#include <string.h>

#include "resample/convolution_strip.h"

/* Sums source rows into the strip's rows of inputs, from `row` on. */
static void down_from_source(const struct strip *strip, struct convolution pass, int64_t row)
{
    const struct view *src = &strip->resampler->src;
    const struct convolution_driver *driver = strip->driver;
    pass.dtype = src->dtype;
    pass.tap_stride = src->row_stride;
    pass.dst_stride = driver->input_stride;
    pass.elements = driver->sparse ? src->channels : input_elements(strip, strip->columns.inputs);
    for (int64_t i = 0; i < (driver->sparse ? strip->columns.inputs : 1); i++) {
        pass.src = strip->src + (strip->columns.first + i) * src->pixel_stride;
        pass.dst = strip->stint->scratch + driver->inputs + row * driver->input_stride +
                   i * src->channels * driver->element_size;
        strip->convolve(&pass);
    }
}

/* Converts and packs one source row, as a sum of a single tap that changes nothing. */
static void stage_row(const struct strip *strip, int32_t y, int64_t row)
{
    static const float one = 1;
    static _Alignas(4) const int16_t fixed16[] = {1 << 14, 0};
    static _Alignas(4) const int8_t fixed22[] = {0, 0, 0, 0, 64, 0, 64, 0};
    static const void *const identities[] = {
        [SUM_FLOAT] = &one, [SUM_FIXED16] = fixed16, [SUM_FIXED22] = fixed22};
    enum sum sum = strip->resampler->interpolation.arithmetic->sum;
    struct window window = {.first = y, .count = 1, .bias = -0.0F};
    down_from_source(strip,
                     (struct convolution){.windows = &window,
                                          .count = 1,
                                          .weights = identities[sum],
                                          .shift = sum == SUM_FIXED16 ? 14 : 22},
                     row);
}

static uint8_t *place_in_sink(const struct strip *strip, int64_t y)
{
    const struct view *src = &strip->resampler->src;
    return sink_row(strip->stint->sink, strip->plane, y) +
           strip->columns.x * src->channels * src->element_size;
}

/* Where the last pass should leave row y: its final place if nothing more is to be done to it. */
static uint8_t *place_for_sums(const struct strip *strip, int64_t y)
{
    bool final = !strip->stint->sink->write &&
                 strip->driver->element_size == strip->resampler->src.element_size;
    return final ? place_in_sink(strip, y) : strip->stint->scratch + strip->driver->summed;
}

static void deliver(const struct strip *strip, int64_t y, const uint8_t *row)
{
    const struct sink *sink = strip->stint->sink;
    const struct view *src = &strip->resampler->src;
    int64_t elements = strip->columns.count * src->channels;
    uint8_t *place =
        sink->write ? strip->stint->scratch + strip->driver->narrowed : place_in_sink(strip, y);
    if (strip->driver->element_size != src->element_size) {
        strip->resampler->kernels->rows.narrow(&strip->driver->narrowing, place, (const float *)row,
                                               elements);
        row = place;
    }
    if (sink->write)
        sink->write(sink, (struct segment){strip->plane, y, strip->columns.x, strip->columns.count},
                    row);
    else if (row != place)
        memcpy(place, row, (size_t)(elements * src->element_size));
}

static void run_down_first(const struct strip *strip)
{
    const struct convolution_driver *driver = strip->driver;
    const struct stint *stint = strip->stint;
    struct band_rows rows = {0};
    for (int64_t i = 0; i < driver->band_rows; i++)
        rows.starts[i] = stint->scratch + driver->inputs + i * driver->input_stride;
    for (int64_t y = stint->begin; y < stint->end; y += driver->band_rows) {
        rows.count = min64(driver->band_rows, stint->end - y);
        uint8_t *dst =
            driver->transposes ? stint->scratch + driver->outputs : place_for_sums(strip, y);
        down_from_source(strip, pass_of(strip, &driver->vertical, y, rows.count), 0);
        quern_convolve_across(strip, &rows, dst);
        for (int64_t i = 0; i < rows.count; i++)
            deliver(strip, y + i, dst + i * driver->output_stride);
    }
}

/* Adds the next band of filtered rows to the ring. The ring does not wrap: when it is full, the
 * few rows that are still needed, from `needed` on, move to its start. */
static void extend_ring(const struct strip *strip, struct carry *carry, int64_t needed)
{
    const struct convolution_driver *driver = strip->driver;
    const struct view *src = &strip->resampler->src;
    uint8_t *ring = strip->stint->scratch + driver->outputs;
    if (carry->ring_end - carry->ring_begin + driver->band_rows > driver->ring_rows) {
        memmove(ring, ring + (needed - carry->ring_begin) * driver->output_stride,
                (size_t)((carry->ring_end - needed) * driver->output_stride));
        carry->ring_begin = needed;
    }
    struct band_rows rows;
    rows.count = min64(driver->band_rows, driver->source_row_count - carry->ring_end);
    for (int64_t i = 0; i < rows.count; i++) {
        int32_t y = driver->source_rows[carry->ring_end + i];
        rows.starts[i] =
            strip->src + y * src->row_stride + strip->columns.first * src->pixel_stride;
        if (driver->stages) {
            stage_row(strip, y, i);
            rows.starts[i] = strip->stint->scratch + driver->inputs + i * driver->input_stride;
        }
    }
    quern_convolve_across(strip, &rows,
                          ring + (carry->ring_end - carry->ring_begin) * driver->output_stride);
    carry->ring_end += rows.count;
}

static void run_across_first(const struct strip *strip)
{
    const struct convolution_driver *driver = strip->driver;
    const struct stint *stint = strip->stint;
    struct carry *carry = (struct carry *)stint->scratch;
    struct window first = driver->vertical.windows[stint->begin];
    if (carry->plane != strip->src || first.first < carry->ring_begin ||
        first.first > carry->ring_end)
        carry->ring_begin = carry->ring_end = first.first;
    carry->plane = strip->columns.count == strip->resampler->x.count ? strip->src : NULL;
    for (int64_t y = stint->begin; y < stint->end; y++) {
        struct convolution pass = pass_of(strip, &driver->vertical, y, 1);
        while (carry->ring_end < pass.windows->first + pass.windows->count)
            extend_ring(strip, carry, pass.windows->first);
        pass.src = stint->scratch + driver->outputs;
        pass.origin = carry->ring_begin;
        pass.tap_stride = driver->output_stride;
        pass.dst = place_for_sums(strip, y);
        pass.elements = strip->columns.count * strip->resampler->src.channels;
        strip->convolve(&pass);
        deliver(strip, y, pass.dst);
    }
}

void quern_convolution_run(const struct resampler *resampler, const struct stint *stint)
{
    const struct convolution_driver *driver = &resampler->convolution;
    struct strip strip = {
        .resampler = resampler,
        .driver = driver,
        .stint = stint,
        .convolve =
            resampler->kernels->convolution.convolve[resampler->interpolation.arithmetic->sum],
    };
    for (strip.plane = stint->plane; strip.plane < stint->plane + stint->planes; strip.plane++) {
        strip.src = stint->image + strip.plane * resampler->src.plane_stride;
        for (int64_t x = 0; x < resampler->x.count; x += strip.columns.count) {
            strip.columns = stretch_from(driver->horizontal.windows, x, resampler->x.count,
                                         driver->strip_inputs, driver->strip_outputs);
            (driver->horizontal_first ? run_across_first : run_down_first)(&strip);
        }
    }
}

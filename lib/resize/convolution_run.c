/* Runs a convolution's two passes over a plane, a strip of columns at a time, so that what lies
 * between the passes is a few rows of a strip and never an image. */
#include <string.h>

#include "resize/resizer.h"

/* Outputs [x, x + count) of a row, which need inputs [first, first + inputs). */
struct stretch {
    int64_t x, count, first, inputs;
};

struct strip {
    const struct resizer *resizer;
    const struct convolution_driver *driver;
    const struct stint *stint;
    convolve_fn *convolve;
    const uint8_t *src;
    int64_t plane;
    struct stretch columns;
};

/* As many outputs from `x` on as both limits allow. */
static struct stretch stretch_from(const struct window *windows, int64_t x, int64_t end,
                                   int64_t most_inputs, int64_t most_outputs)
{
    int64_t first = windows[x].first;
    int64_t last = x;
    for (int64_t above = min64(end, x + most_outputs); above - last > 1;) {
        int64_t middle = (last + above) / 2;
        if (windows[middle].first + windows[middle].count - first <= most_inputs)
            last = middle;
        else
            above = middle;
    }
    return (struct stretch){x, last + 1 - x, first,
                            windows[last].first + windows[last].count - first};
}

static struct convolution pass_of(const struct strip *strip, const struct window_table *table,
                                  int64_t first, int64_t count)
{
    return (struct convolution){.windows = table->windows + first,
                                .count = count,
                                .weights = table->weights,
                                .shift = table->shift,
                                .dtype = strip->driver->item == 4 ? QUERN_F32 : QUERN_U8};
}

static int64_t input_elements(const struct strip *strip, int64_t inputs)
{
    return (inputs - 1) * strip->driver->pitch + strip->resizer->src.lanes;
}

/* Sums source rows into the strip's rows of inputs, from `row` on. */
static void down_from_source(const struct strip *strip, struct convolution pass, int64_t row)
{
    const struct view *src = &strip->resizer->src;
    const struct convolution_driver *driver = strip->driver;
    pass.dtype = src->dtype;
    pass.tap_stride = src->row_stride;
    pass.dst_stride = driver->input_stride;
    pass.elements = driver->sparse ? src->lanes : input_elements(strip, strip->columns.inputs);
    for (int64_t i = 0; i < (driver->sparse ? strip->columns.inputs : 1); i++) {
        pass.src = strip->src + (strip->columns.first + i) * src->pixel_stride;
        pass.dst = strip->stint->scratch + driver->inputs + row * driver->input_stride +
                   i * src->lanes * driver->item;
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
    enum sum sum = strip->resizer->method.arithmetic->sum;
    struct window window = {.first = y, .count = 1, .bias = -0.0F};
    down_from_source(strip,
                     (struct convolution){.windows = &window,
                                          .count = 1,
                                          .weights = identities[sum],
                                          .shift = sum == SUM_FIXED16 ? 14 : 22},
                     row);
}

static void across_transposed(const struct strip *strip, const uint8_t *const *rows, int64_t count,
                              uint8_t *dst)
{
    const struct convolution_driver *driver = strip->driver;
    const struct kernels *kernels = strip->resizer->kernels;
    const int64_t lanes = strip->resizer->src.lanes;
    const int64_t column_bytes = round_up(count * driver->item, kernels->vector_bytes);
    const int64_t end = strip->columns.x + strip->columns.count;
    for (int64_t x = strip->columns.x; x < end;) {
        struct stretch tile =
            stretch_from(driver->across.windows, x, end, driver->tile_inputs, driver->tile_outputs);
        struct band in = {driver->item, count, input_elements(strip, tile.inputs),
                          strip->stint->scratch + driver->input_columns, column_bytes};
        struct band out = {driver->item, count, tile.count * lanes,
                           strip->stint->scratch + driver->output_columns, column_bytes};
        struct convolution pass = pass_of(strip, &driver->across, x, tile.count);
        pass.src = in.columns;
        pass.origin = tile.first;
        pass.tap_stride = driver->pitch * column_bytes;
        pass.dst = out.columns;
        pass.dst_stride = lanes * column_bytes;
        pass.elements = pass.dst_stride / driver->item;
        int64_t offset = (tile.first - strip->columns.first) * driver->pitch * driver->item;
        if (driver->across_first && !driver->stages) {
            /* The next tile starts where this one ends, or the strip does in the rows below. */
            int64_t bytes = in.elements * driver->item;
            int64_t below = count * strip->resizer->src.row_stride;
            pass.ahead =
                (struct lookahead){rows, count, x + tile.count < end ? offset + bytes : below,
                                   driver->tile_inputs * driver->pitch * driver->item};
        }
        kernels->convolution.to_columns(&in, rows, offset);
        strip->convolve(&pass);
        kernels->convolution.to_rows(&out, dst + (x - strip->columns.x) * lanes * driver->item,
                                     driver->output_stride);
        x += tile.count;
    }
}

/* Filters a band of rows, each of which starts at the strip's first input, into rows at `dst`. */
static void across(const struct strip *strip, const uint8_t *const *rows, int64_t count,
                   uint8_t *dst)
{
    const struct convolution_driver *driver = strip->driver;
    if (driver->transposes) {
        across_transposed(strip, rows, count, dst);
        return;
    }
    struct convolution pass =
        pass_of(strip, &driver->across, strip->columns.x, strip->columns.count);
    pass.src = rows[0]; /* deep pixels come a row at a time */
    pass.origin = strip->columns.first;
    pass.tap_stride = driver->pitch * driver->item;
    pass.dst = dst;
    pass.elements = strip->resizer->src.lanes;
    pass.dst_stride = pass.elements * driver->item;
    strip->convolve(&pass);
}

static uint8_t *place_in_sink(const struct strip *strip, int64_t y)
{
    const struct view *src = &strip->resizer->src;
    return sink_row(strip->stint->sink, strip->plane, y) +
           strip->columns.x * src->lanes * src->item;
}

/* Where the last pass should leave row y: its final place if nothing more is to be done to it. */
static uint8_t *place_for_sums(const struct strip *strip, int64_t y)
{
    bool final = !strip->stint->sink->write && strip->driver->item == strip->resizer->src.item;
    return final ? place_in_sink(strip, y) : strip->stint->scratch + strip->driver->summed;
}

static void deliver(const struct strip *strip, int64_t y, const uint8_t *row)
{
    const struct sink *sink = strip->stint->sink;
    const struct view *src = &strip->resizer->src;
    int64_t elements = strip->columns.count * src->lanes;
    uint8_t *place =
        sink->write ? strip->stint->scratch + strip->driver->narrowed : place_in_sink(strip, y);
    if (strip->driver->item != src->item) {
        strip->resizer->kernels->rows.narrow(&strip->driver->narrowing, place, (const float *)row,
                                             elements);
        row = place;
    }
    if (sink->write)
        sink->write(sink, (struct segment){strip->plane, y, strip->columns.x, strip->columns.count},
                    row);
    else if (row != place)
        memcpy(place, row, (size_t)(elements * src->item));
}

static void run_down_first(const struct strip *strip)
{
    const struct convolution_driver *driver = strip->driver;
    const struct stint *stint = strip->stint;
    const uint8_t *rows[WIDEST_VECTOR] = {0};
    for (int64_t i = 0; i < driver->band_rows; i++)
        rows[i] = stint->scratch + driver->inputs + i * driver->input_stride;
    for (int64_t y = stint->begin; y < stint->end; y += driver->band_rows) {
        int64_t count = min64(driver->band_rows, stint->end - y);
        uint8_t *dst =
            driver->transposes ? stint->scratch + driver->outputs : place_for_sums(strip, y);
        down_from_source(strip, pass_of(strip, &driver->down, y, count), 0);
        across(strip, rows, count, dst);
        for (int64_t i = 0; i < count; i++)
            deliver(strip, y + i, dst + i * driver->output_stride);
    }
}

/* Adds the next band of filtered rows to the ring. The ring does not wrap: when it is full, the
 * few rows that are still needed, from `needed` on, move to its start. */
static void extend_ring(const struct strip *strip, struct carry *carry, int64_t needed)
{
    const struct convolution_driver *driver = strip->driver;
    const struct view *src = &strip->resizer->src;
    uint8_t *ring = strip->stint->scratch + driver->outputs;
    if (carry->ring_end - carry->ring_begin + driver->band_rows > driver->ring_rows) {
        memmove(ring, ring + (needed - carry->ring_begin) * driver->output_stride,
                (size_t)((carry->ring_end - needed) * driver->output_stride));
        carry->ring_begin = needed;
    }
    const uint8_t *rows[WIDEST_VECTOR] = {0};
    int64_t count = min64(driver->band_rows, driver->source_row_count - carry->ring_end);
    for (int64_t i = 0; i < count; i++) {
        int32_t y = driver->source_rows[carry->ring_end + i];
        rows[i] = strip->src + y * src->row_stride + strip->columns.first * src->pixel_stride;
        if (driver->stages) {
            stage_row(strip, y, i);
            rows[i] = strip->stint->scratch + driver->inputs + i * driver->input_stride;
        }
    }
    across(strip, rows, count,
           ring + (carry->ring_end - carry->ring_begin) * driver->output_stride);
    carry->ring_end += count;
}

static void run_across_first(const struct strip *strip)
{
    const struct convolution_driver *driver = strip->driver;
    const struct stint *stint = strip->stint;
    struct carry *carry = (struct carry *)stint->scratch;
    struct window first = driver->down.windows[stint->begin];
    if (carry->plane != strip->src || first.first < carry->ring_begin ||
        first.first > carry->ring_end)
        carry->ring_begin = carry->ring_end = first.first;
    carry->plane = strip->columns.count == strip->resizer->x.count ? strip->src : NULL;
    for (int64_t y = stint->begin; y < stint->end; y++) {
        struct convolution pass = pass_of(strip, &driver->down, y, 1);
        while (carry->ring_end < pass.windows->first + pass.windows->count)
            extend_ring(strip, carry, pass.windows->first);
        pass.src = stint->scratch + driver->outputs;
        pass.origin = carry->ring_begin;
        pass.tap_stride = driver->output_stride;
        pass.dst = place_for_sums(strip, y);
        pass.elements = strip->columns.count * strip->resizer->src.lanes;
        strip->convolve(&pass);
        deliver(strip, y, pass.dst);
    }
}

void quern_convolution_run(const struct resizer *resizer, const struct stint *stint)
{
    const struct convolution_driver *driver = &resizer->convolution;
    struct strip strip = {
        .resizer = resizer,
        .driver = driver,
        .stint = stint,
        .convolve = resizer->kernels->convolution.convolve[resizer->method.arithmetic->sum],
    };
    for (strip.plane = stint->plane; strip.plane < stint->plane + stint->planes; strip.plane++) {
        strip.src = stint->image + strip.plane * resizer->src.plane_stride;
        for (int64_t x = 0; x < resizer->x.count; x += strip.columns.count) {
            strip.columns = stretch_from(driver->across.windows, x, resizer->x.count,
                                         driver->strip_inputs, driver->strip_outputs);
            (driver->across_first ? run_across_first : run_down_first)(&strip);
        }
    }
}

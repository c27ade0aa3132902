/* A convolution's pass across rows. Shallow pixels are transposed, summed and transposed back, a
 * tile at a time, so that the columns stay in the first cache. */
#include <string.h>

#include "resample/convolution_strip.h"

/* A band of rows on its way across. */
struct crossing {
    const struct strip *strip;
    const struct band_rows *rows;
    const struct band_kernels *kernels;
    convolve_fn *convolve;
    struct band in, out;
    int64_t readable; /* from the strip's first input, in any row */
    struct convolution pass;
};

static bool reads_source(const struct convolution_driver *driver)
{
    return driver->horizontal_first && !driver->stages;
}

static void start_crossing(const struct strip *strip, const struct band_rows *rows,
                           struct crossing *crossing)
{
    const struct convolution_driver *driver = strip->driver;
    const struct resampler *resampler = strip->resampler;
    const struct convolution_kernels *kernels = &resampler->kernels->convolution;
    const bool paired = driver->horizontal.paired;
    const uint8_t *last_row = rows->starts[rows->count - 1];
    const int64_t column_bytes = paired
                                     ? 2 * driver->band_rows
                                     : round_up(4 * rows->count, resampler->kernels->vector_bytes);
    crossing->strip = strip;
    crossing->rows = rows;
    crossing->kernels = paired ? &kernels->bytes : &kernels->floats;
    crossing->convolve = paired ? kernels->convolve_pairs[resampler->interpolation.arithmetic->sum]
                                : strip->convolve;
    crossing->in = crossing->out =
        (struct band){.rows = rows->count, .column_bytes = column_bytes, .pitch = driver->pitch};
    crossing->out.columns = strip->stint->scratch + driver->output_columns;
    crossing->readable =
        reads_source(driver) ? strip->stint->readable_end - last_row : driver->input_stride;
    crossing->pass = pass_of(strip, &driver->horizontal, 0, 0);
    crossing->pass.src = strip->stint->scratch + driver->input_columns;
    crossing->pass.tap_stride = driver->pitch * column_bytes / (paired ? 2 : 1);
    crossing->pass.dst = crossing->out.columns;
    crossing->pass.dst_stride = resampler->src.channels * column_bytes;
    crossing->pass.elements = crossing->pass.dst_stride / (paired ? 2 : 4);
}

/* Transposes a tile's inputs, but for those that the one `before` has left in the columns. */
static void bring_inputs(struct crossing *crossing, struct stretch before, struct stretch tile)
{
    const struct strip *strip = crossing->strip;
    const struct convolution_driver *driver = strip->driver;
    const int64_t tap_stride = crossing->pass.tap_stride;
    uint8_t *columns = strip->stint->scratch + driver->input_columns;
    int64_t kept = max64(before.first + before.inputs - tile.first, 0) & -2; /* whole pairs */
    if (kept)
        memmove(columns, columns + (tile.first - before.first) * tap_stride,
                (size_t)(kept * tap_stride));
    if (kept == tile.inputs)
        return;
    int64_t offset =
        (tile.first + kept - strip->columns.first) * driver->pitch * driver->element_size;
    crossing->in.columns = columns + kept * tap_stride;
    crossing->in.elements = input_elements(strip, tile.inputs - kept);
    crossing->in.readable = crossing->readable - offset;
    crossing->kernels->to_columns(&crossing->in, crossing->rows->starts, offset);
}

/* Memory comes fastest in order, so the next band is asked for row by row, not tile by tile. */
static struct lookahead next_band(const struct strip *strip, const struct band_rows *rows)
{
    const struct view *src = &strip->resampler->src;
    return lookahead_of(rows->starts, rows->count, rows->count * src->row_stride,
                        strip->columns.inputs * src->pixel_stride, strip->columns.count);
}

static void across_shallow(const struct strip *strip, const struct band_rows *rows, uint8_t *dst)
{
    const struct convolution_driver *driver = strip->driver;
    const int64_t end = strip->columns.x + strip->columns.count;
    struct crossing crossing;
    struct lookahead ahead = next_band(strip, rows);
    start_crossing(strip, rows, &crossing);
    crossing.pass.ahead = reads_source(driver) ? &ahead : NULL;
    for (struct stretch before = {.x = strip->columns.x}; before.x + before.count < end;) {
        struct stretch tile = stretch_from(driver->horizontal.windows, before.x + before.count, end,
                                           driver->tile_inputs, driver->tile_outputs);
        bring_inputs(&crossing, before, tile);
        crossing.pass.windows = driver->horizontal.windows + tile.x;
        crossing.pass.count = tile.count;
        crossing.pass.origin = tile.first;
        crossing.convolve(&crossing.pass);
        crossing.out.elements = tile.count * strip->resampler->src.channels;
        crossing.kernels->to_rows(&crossing.out, dst, driver->output_stride);
        dst += crossing.out.elements * driver->element_size;
        before = tile;
    }
}

static void across_deep(const struct strip *strip, const uint8_t *row, uint8_t *dst)
{
    const struct convolution_driver *driver = strip->driver;
    struct convolution pass =
        pass_of(strip, &driver->horizontal, strip->columns.x, strip->columns.count);
    pass.src = row;
    pass.origin = strip->columns.first;
    pass.tap_stride = driver->pitch * driver->element_size;
    pass.dst = dst;
    pass.elements = strip->resampler->src.channels;
    pass.dst_stride = pass.elements * driver->element_size;
    strip->convolve(&pass);
}

void quern_convolve_across(const struct strip *strip, const struct band_rows *rows, uint8_t *dst)
{
    if (strip->driver->transposes)
        across_shallow(strip, rows, dst);
    else
        across_deep(strip, rows->starts[0], dst);
}

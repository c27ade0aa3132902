/* A convolution's horizontal pass. Narrow pixels are transposed, summed and transposed back, a tile
 * at a time, so that the columns stay in the first cache. */
#include <string.h>

#include "resample/convolution_strip.h"

/* One band of rows, between its tiles. */
struct horizontal_pass {
    const struct strip *strip;
    const struct band_rows *rows;
    struct band_kernels kernels;
    convolve_fn *convolve;
    struct band in, out;
    int64_t readable; /* from the strip's first input, in any row */
    struct convolution sums;
};

static bool reads_source(const struct strip *strip)
{
    return strip->state->horizontal_first && !strip->resampler->source.staged;
}

static void take_kernels(struct horizontal_pass *pass, const struct window_table *table,
                         const struct convolution_kernels *kernels)
{
    /* Columns hold levels that are not saturated, so summing to Q6 differs only by its shift. */
    const enum sum sum = table->sum == SUM_TO_Q6 ? SUM_FIXED16 : table->sum;
    pass->kernels = sum == SUM_FLOAT ? kernels->floats : kernels->bytes;
    pass->convolve = sum == SUM_FLOAT ? kernels->convolve[sum] : kernels->convolve_pairs[sum];
    if (table->group == 4) {
        pass->kernels.to_columns = kernels->to_quad_columns;
        pass->convolve = kernels->convolve_quads[sum];
    }
    if (table->sum == SUM_FROM_Q6)
        pass->kernels.to_columns = kernels->q6.to_columns;
    if (table->sum == SUM_TO_Q6)
        pass->kernels.to_rows = kernels->q6.to_rows;
}

static void start_pass(const struct strip *strip, const struct band_rows *rows,
                       struct horizontal_pass *pass)
{
    const struct convolution_state *state = strip->state;
    const struct kernels *kernels = strip->resampler->kernels;
    const bool floats = state->horizontal.sum == SUM_FLOAT;
    const int64_t height =
        floats ? round_up(rows->count, kernels->vector_bytes / 4) : state->band_rows;
    pass->strip = strip;
    pass->rows = rows;
    take_kernels(pass, &state->horizontal, &kernels->convolution);
    pass->in = (struct band){.rows = rows->count,
                             .column_bytes = height * state->horizontal.group * state->input_size,
                             .pitch = state->pitch,
                             .pairing = state->pairing};
    pass->out = (struct band){.rows = rows->count,
                              .columns = strip->range->scratch + state->output_columns,
                              .column_bytes = height * (floats ? 4 : 2)};
    pass->readable = reads_source(strip)
                         ? strip->range->readable_end - rows->starts[rows->count - 1]
                         : state->input_stride;
    pass->sums = pass_of(&state->horizontal, 0, 0);
    pass->sums.pair_loop = state->pair_loop;
    pass->sums.src = strip->range->scratch + state->input_columns;
    pass->sums.tap_stride = state->pitch * height * state->input_size;
    pass->sums.dst = pass->out.columns;
    pass->sums.dst_stride = strip->channels * pass->out.column_bytes;
    pass->sums.elements = strip->channels * height;
}

/* Transposes a tile's inputs, but for those that the one `before` has left in the columns. */
static void transpose_inputs(struct horizontal_pass *pass, struct column_span before,
                             struct column_span tile)
{
    const struct strip *strip = pass->strip;
    const struct convolution_state *state = strip->state;
    const int64_t tap_stride = pass->sums.tap_stride;
    uint8_t *columns = strip->range->scratch + state->input_columns;
    const int64_t kept =
        max64(before.first + before.inputs - tile.first, 0) & -max64(state->horizontal.group, 2);
    if (kept)
        memmove(columns, columns + (tile.first - before.first) * tap_stride,
                (size_t)(kept * tap_stride));
    if (kept == tile.inputs)
        return;
    int64_t offset = (tile.first + kept - strip->columns.first) * state->pitch * state->input_size;
    pass->in.columns = columns + kept * tap_stride;
    pass->in.elements = input_elements(strip, tile.inputs - kept);
    pass->in.readable = pass->readable - offset;
    pass->kernels.to_columns(&pass->in, pass->rows->starts, offset);
}

/* Memory comes fastest in order, so the next band is asked for row by row, not tile by tile. */
static struct prefetch_cursor next_band(const struct strip *strip, const struct band_rows *rows)
{
    const struct view *src = &strip->resampler->source.stored;
    return prefetch_cursor_of(rows->next, rows->count, src->row_stride,
                              strip->columns.inputs * src->pixel_stride, strip->columns.count);
}

static void convolve_narrow_pixels(const struct strip *strip, const struct band_rows *rows,
                                   int64_t x, int64_t end, uint8_t *dst)
{
    const struct convolution_state *state = strip->state;
    struct horizontal_pass pass;
    struct prefetch_cursor ahead;
    start_pass(strip, rows, &pass);
    if (rows->next) {
        ahead = next_band(strip, rows);
        pass.sums.ahead = &ahead;
    }
    for (struct column_span before = {.x = x}; before.x + before.count < end;) {
        struct column_span tile = span_from(state->horizontal.windows, before.x + before.count, end,
                                            state->tile_inputs, state->tile_outputs);
        transpose_inputs(&pass, before, tile);
        pass.sums.windows = state->horizontal.windows + tile.x;
        pass.sums.count = tile.count;
        pass.sums.origin = tile.first;
        pass.convolve(&pass.sums);
        pass.out.elements = tile.count * strip->channels;
        pass.kernels.to_rows(&pass.out, dst, state->output_stride);
        dst += pass.out.elements * state->element_size;
        before = tile;
    }
}

void quern_convolve_horizontally(const struct strip *strip, const struct band_rows *rows, int64_t x,
                                 int64_t count, uint8_t *dst)
{
    const struct convolution_state *state = strip->state;
    if (state->transposes) {
        convolve_narrow_pixels(strip, rows, x, x + count, dst);
        return;
    }
    struct convolution sums = pass_of(&state->horizontal, x, count);
    sums.src = rows->starts[0];
    sums.origin = strip->columns.first;
    sums.tap_stride = state->pitch * state->input_size;
    sums.dst = dst;
    sums.elements = strip->channels;
    sums.dst_stride = sums.elements * state->element_size;
    strip->resampler->kernels->convolution.convolve[state->horizontal.sum](&sums);
}

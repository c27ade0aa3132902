/* Sizes a bilinear or nearest resize, and builds its tables. */
#include <stdio.h>

#include "resample/resampler.h"

enum {
    TILE_BYTES = 16 << 10, /* rows on their way to a sink stay in the first cache */
    MIN_TILE_ROWS = 4,
    MOST_SINGLE_ROWS = 3 /* more of them pay for a table of shuffles */
};

static void describe_source_row(struct resampler *resampler, int64_t first, int64_t pixels)
{
    struct two_tap_state *state = &resampler->two_tap;
    const struct view *rows = &resampler->source.rows;
    state->first_input = first;
    state->inputs = pixels;
    state->columns.pixel_stride = rows->pixel_stride;
    state->columns.row_span =
        saturating_add(saturating_mul(pixels - 1, rows->pixel_stride), pixel_bytes(rows));
}

static void lay_out_scratch(struct resampler *resampler, struct arena *scratch)
{
    struct two_tap_state *state = &resampler->two_tap;
    const struct axis *x = &resampler->geometry.x;
    const struct view *rows = &resampler->source.rows;
    int64_t row_bytes = saturating_mul(x->count, pixel_bytes(rows));
    int64_t staged_bytes = resampler->source.staged ? rows->pixel_stride : pixel_bytes(rows);
    int64_t staged_pixels = resampler->source.staged || x->constant_border ? x->n + 2 : 0;
    state->cache = scratch_offset(scratch, state->blending.blend != BLEND_NEAREST,
                                  two_tap_cache_bytes(row_bytes));
    state->staged_stride = scratch_stride(saturating_mul(staged_pixels, staged_bytes));
    state->staged = scratch_offset(scratch, 2, state->staged_stride);
    state->tile_stride = scratch_stride(row_bytes);
    state->tile_rows =
        min64(max64(TILE_BYTES / state->tile_stride, MIN_TILE_ROWS), resampler->geometry.y.count);
    state->tile = scratch_offset(scratch, state->tile_rows, state->tile_stride);
}

/* Cycles on the vector tiers, within a factor of two or so. */
static void estimate_cost(struct resampler *resampler)
{
    const struct tap_columns *columns = &resampler->two_tap.columns;
    double written = (double)columns->count * (double)pixel_bytes_of(columns);
    double spread = fmin(fmax(columns->x_step / 2, 1), 8);
    double width =
        fmax((double)column_weight_bytes(columns->blend) / (double)columns->element_size, 1);
    double horizontal = written * width * fmin(columns->y_step, 2) * spread / 12;
    /* Outputs that lie far apart read a cache line each. */
    double read = (double)columns->count * fmin(columns->y_step, 2) *
                  fmin(columns->x_step * (double)columns->pixel_stride,
                       2 * (double)pixel_bytes_of(columns) + CACHE_LINE);
    resampler->row_cost = (int64_t)fmin(4 + (read + written * width) / 16 + horizontal, 0x1p60);
    resampler->start_cost = resampler->row_cost;
    resampler->table_cost = 1000 + 7 * (resampler->geometry.y.count + columns->count);
    if (columns->table_bytes)
        resampler->table_cost += columns->count * (3 + 3 * columns->channels / 2);
}

static bool goes_singly(const struct resampler *resampler)
{
    const int64_t planes = saturating_mul(resampler->images, resampler->source.rows.planes);
    return planes && saturating_mul(planes, resampler->geometry.y.count) <= MOST_SINGLE_ROWS &&
           resampler->kernels->two_tap.singly && can_go_singly(&resampler->two_tap.columns);
}

static quern_status describe(struct resampler *resampler, struct arena *scratch)
{
    struct two_tap_state *state = &resampler->two_tap;
    const struct geometry *geometry = &resampler->geometry;
    const struct view *rows = &resampler->source.rows;
    if (resampler->sum_dtype != rows->dtype) {
        quern_source_pack(&resampler->source);
        quern_source_cast(&resampler->source);
    }
    quern_choose_blending(&resampler->interpolation, geometry, &state->blending);
    state->columns = (struct tap_columns){
        .blend = state->blending.blend,
        .dtype = rows->dtype,
        .count = geometry->x.count,
        .channels = rows->channels,
        .x_step = axis_step(&geometry->x),
        .y_step = axis_step(&geometry->y),
    };
    describe_source_row(resampler, 0, rows->w);
    quern_two_tap_select(&state->columns, &resampler->kernels->two_tap, &state->blending.constants,
                         rows->planes);
    state->singly = goes_singly(resampler);
    if (state->singly)
        state->columns.table_bytes = 0;
    lay_out_scratch(resampler, scratch);
    estimate_cost(resampler);
    return QUERN_OK;
}

static void reserve(struct resampler *resampler, struct arena *tables)
{
    struct two_tap_state *state = &resampler->two_tap;
    state->rows = arena_take(tables, resampler->geometry.y.count + 1, sizeof(struct tap));
    state->column_taps = arena_take(tables, resampler->geometry.x.count, sizeof(struct tap));
    state->tail_mask = arena_take(tables, has_tail_rule(state->columns.blend),
                                  saturating_add(resampler->source.rows.channels, WIDEST_VECTOR));
    state->table = arena_take(tables, 1, state->columns.table_bytes);
}

/* A tap of weight 0 was dropped, so the last output need not be the one that reaches furthest. */
static int64_t last_input(const struct axis *axis, const struct tap *taps)
{
    int64_t last = 0;
    for (int64_t k = axis->count - 1; k >= 0 && taps[k].lo + 1 >= last; k--)
        last = max64(last, taps[k].hi);
    return last;
}

static bool reaches_outside(const struct axis *axis, const struct tap *taps)
{
    return axis->constant_border && (taps[0].lo < 0 || last_input(axis, taps) >= axis->n);
}

/* Only the pixels that have taps are staged. */
static void count_from_first_input(struct resampler *resampler)
{
    const struct axis *x = &resampler->geometry.x;
    struct tap *taps = resampler->two_tap.column_taps;
    const int32_t first = taps[0].lo;
    describe_source_row(resampler, first, last_input(x, taps) + 1 - first);
    for (int64_t k = 0; k < x->count; k++) {
        taps[k].lo -= first;
        taps[k].hi -= first;
    }
}

static void fill_tail_mask(struct two_tap_state *state, int64_t channels)
{
    for (int64_t i = 0; i < channels + WIDEST_VECTOR; i++)
        state->tail_mask[i] = i % channels >= state->blending.constants.first_tail ? 0xFF : 0;
    state->blending.constants.tail_mask = state->tail_mask;
}

static void fill(struct resampler *resampler)
{
    struct two_tap_state *state = &resampler->two_tap;
    const struct geometry *geometry = &resampler->geometry;
    quern_fill_taps(geometry, &state->blending, state->rows, state->column_taps);
    state->rows[geometry->y.count] = state->rows[geometry->y.count - 1];
    if (reaches_outside(&geometry->y, state->rows) ||
        reaches_outside(&geometry->x, state->column_taps))
        quern_source_pack(&resampler->source);
    if (resampler->source.staged)
        count_from_first_input(resampler);
    if (has_tail_rule(state->blending.blend))
        fill_tail_mask(state, resampler->source.rows.channels);
    state->columns.blend = state->blending.blend;
    state->columns.taps = state->column_taps;
    if (state->singly)
        state->columns.sweep = resampler->kernels->two_tap.singly;
    else
        quern_two_tap_prepare(&state->columns, state->table);
}

static void name(const struct resampler *resampler, char *text, size_t size)
{
    const struct tap_columns *columns = &resampler->two_tap.columns;
    bool halved = columns->tier && columns->tier != &resampler->kernels->two_tap;
    if (resampler->two_tap.singly)
        (void)snprintf(text, size, "two taps, singly");
    else
        (void)snprintf(text, size, "two taps, %s%s", quern_two_tap_loop_name(columns->loop),
                       halved ? ", at half width" : "");
}

const struct driver quern_two_tap_driver = {describe, reserve, fill, quern_two_tap_run, name};

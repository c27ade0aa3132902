/* Sizes a convolution's strips, bands and tiles, chooses its loops, and builds its tables. */
#include <inttypes.h>
#include <stdio.h>

#include "base/dtype.h"
#include "base/status.h"
#include "resample/convolution_strip.h"

enum {
    STRIP_BYTES = 256 << 10, /* the rows between the passes stay in the second cache */
    TILE_BYTES = 18 << 10,   /* and transposed columns in the first */
    LARGE_BYTES = 4 << 20,   /* a source that no core's second cache holds */
    WIDE_PIXEL_BYTES = 32,   /* half of a masked vector costs less than transposing twice */
    MOST_GROUP_ROWS = 4,
    LEAST_QUAD_TAPS = 11, /* shorter windows lose more to rounding up to quads than they gain */
    LEAST_SPARSE_OUTPUTS = 16,
    LEAST_UNUSED_PIXELS = 6, /* from one window to the next, for skipping them to pay */
    LEAST_UNUSED_BYTES = 24,
    /* Between the passes there may be this many pixels, or so many times the source and result. */
    MOST_INTERMEDIATE_PIXELS = 1 << 25,
    MOST_INTERMEDIATE_RATIO = 64
};

/* The source rows that `outputs` neighbouring rows of the result can have taps in. */
static int64_t rows_under(const struct resampler *resampler, int64_t outputs)
{
    const struct axis *y = &resampler->geometry.y;
    const int64_t taps = resampler->convolution.vertical.most_taps;
    const struct ratio ratio = axis_ratio(y);
    double spanned = (double)(outputs - 1) * ratio.step / ratio.unit + (double)taps + 1;
    return min64((int64_t)fmin(spanned, (double)y->n), outputs * taps);
}

/* An order of passes that a framework dictates can widen a tall strip before it shrinks it. */
static quern_status check_intermediate(const struct resampler *resampler)
{
    const struct axis *y = &resampler->geometry.y;
    const struct axis *x = &resampler->geometry.x;
    const int64_t rows = rows_under(resampler, y->count);
    const int64_t most = max64(MOST_INTERMEDIATE_PIXELS,
                               MOST_INTERMEDIATE_RATIO * (rows * x->n + y->count * x->count));
    if (!resampler->convolution.horizontal_first || rows * x->count <= most)
        return QUERN_OK;
    return FAIL(QUERN_TOO_LARGE,
                "h %" PRId64 " and w %" PRId64 " to h %" PRId64 " and w %" PRId64 " makes %" PRId64
                " pixels between the passes of compat %s; the most is %" PRId64
                ", and the default compat has no limit",
                y->n, x->n, y->m, x->m, rows * x->count,
                quern_framework(resampler->interpolation.params.compat)->name, most);
}

/* The widest tier is the slower on sparse windows, and on planes in floats that are enlarged, too
 * wide for one strip of its bands, or only half a vector wide and much shortened. */
static bool suits_half_width(const struct resampler *resampler)
{
    const struct axis *x = &resampler->geometry.x;
    const struct axis_filter filter = quern_filter_on(&resampler->interpolation, x);
    if (filter.step - window_width(&filter) >= LEAST_UNUSED_PIXELS)
        return true;
    const int64_t vector = resampler->kernels->vector_bytes;
    const double y_step = axis_step(&resampler->geometry.y);
    const bool enlarges = filter.step < 1 && y_step < 1;
    const bool narrow = y_step >= LEAST_POOLED_ROWS && 4 * x->n <= vector / 2;
    return filter.in_floats && !filter.unchanged && resampler->source.rows.channels == 1 &&
           (enlarges || narrow || x->n > STRIP_BYTES / (4 * vector));
}

/* Q6 is twice the bytes to transpose, which pays only once half of the rows are gone. */
static bool prefers_horizontal_first(const struct resampler *resampler, enum sum sum)
{
    return sum == SUM_TO_Q6
               ? axis_step(&resampler->geometry.y) < 2
               : resampler->interpolation.arithmetic->horizontal_first(&resampler->geometry);
}

static void assign_sums(struct convolution_state *state, enum sum first)
{
    const enum sum second = first == SUM_TO_Q6 ? SUM_FROM_Q6 : first;
    const enum sum horizontal = state->horizontal_first ? first : second;
    state->horizontal.sum = horizontal;
    state->vertical.sum = state->horizontal_first ? second : first;
    state->input_size = horizontal == SUM_FLOAT ? 4 : horizontal == SUM_FROM_Q6 ? 2 : 1;
    state->element_size = horizontal == SUM_FLOAT ? 4 : horizontal == SUM_TO_Q6 ? 2 : 1;
}

/* An axis that does not change goes last, where it is left out. */
static void choose_passes(struct resampler *resampler)
{
    struct convolution_state *state = &resampler->convolution;
    const struct interpolation *interpolation = &resampler->interpolation;
    const struct view *rows = &resampler->source.rows;
    const bool same_rows = quern_filter_on(interpolation, &resampler->geometry.y).unchanged;
    const bool same_columns = quern_filter_on(interpolation, &resampler->geometry.x).unchanged;
    const enum sum sum = interpolation->sum == SUM_TO_Q6 && (same_rows || same_columns)
                             ? SUM_FIXED16
                             : interpolation->sum;
    /* Small gaps between pixels are carried along as if they were channels. Pixels that overlap
     * share elements, and a tile of columns has to hold whole pixels. */
    if (rows->pixel_stride / 4 > pixel_bytes(rows) || rows->pixel_stride < pixel_bytes(rows) ||
        (same_columns && rows->pixel_stride != pixel_bytes(rows)))
        quern_source_pack(&resampler->source);
    /* Only a horizontal pass drops the gap that compositing leaves. */
    const bool skips_horizontal = same_columns && rows->pixel_stride == pixel_bytes(rows);
    state->one_pass = same_rows || skips_horizontal;
    state->horizontal_first =
        !skips_horizontal && (same_rows || prefers_horizontal_first(resampler, sum));
    assign_sums(state, sum);
    if (state->horizontal_first && sum == SUM_FLOAT)
        quern_source_cast(&resampler->source);
    state->pitch = rows->pixel_stride / rows->element_size;
    resampler->sum_dtype = sum == SUM_FLOAT ? QUERN_F32 : QUERN_U8;
}

static void choose_bands(struct resampler *resampler)
{
    struct convolution_state *state = &resampler->convolution;
    const int64_t channels = resampler->source.rows.channels;
    /* A pixel that barely exceeds a vector would waste most of the second. */
    const int64_t vector = resampler->kernels->vector_bytes;
    const bool floats = state->horizontal.sum == SUM_FLOAT;
    const int64_t summed_bytes = saturating_mul(channels, floats ? 4 : 1);
    const int64_t wide = min64(vector, WIDE_PIXEL_BYTES);
    state->transposes =
        has_horizontal_pass(state) && summed_bytes != wide && summed_bytes < wide + wide / 2;
    state->vertical.group = state->horizontal.group = state->band_rows = 1;
    if (!state->transposes)
        return;
    const bool bytes = state->input_size == 1;
    const struct axis_filter filter =
        quern_filter_on(&resampler->interpolation, &resampler->geometry.x);
    const bool quads = resampler->kernels->convolution.to_quad_columns &&
                       state->pitch <= MOST_QUAD_PITCH && !quern_has_small_planes(resampler) &&
                       window_width(&filter) >= LEAST_QUAD_TAPS;
    state->horizontal.group = !bytes ? 1 : quads ? 4 : 2;
    /* Levels fill a vector with half the rows, and are summed at least two vectors at a time. */
    state->band_rows = vector / (!floats && channels > 1 ? 2 : 1);
}

/* A set has fewer ways than a band of bytes has rows, so a line would be gone before its next lane
 * is loaded. A copy costs less. */
static void avoid_cache_conflicts(struct resampler *resampler)
{
    const struct convolution_state *state = &resampler->convolution;
    const struct view *rows = &resampler->source.rows;
    if (state->horizontal_first && state->horizontal.group > 1 && rows_conflict(rows) &&
        rows->pixel_stride == pixel_bytes(rows))
        quern_source_pack(&resampler->source);
}

/* Without antialiasing, windows can lie so far apart that most of a row is in none. Only a pass
 * over whole rows would touch that. */
static void skip_unused_columns(struct resampler *resampler)
{
    const struct convolution_state *state = &resampler->convolution;
    const struct axis *x = &resampler->geometry.x;
    const struct view *stored = &resampler->source.stored;
    const double unused = fmin(axis_step(x), (double)x->n / (double)x->count) -
                          (double)(state->horizontal.most_taps + 1);
    /* Larger elements are summed nearer to the speed at which they could be copied. */
    const int64_t least_bytes = LEAST_UNUSED_BYTES * stored->element_size * stored->element_size;
    if ((state->transposes || !state->horizontal_first) && x->count >= LEAST_SPARSE_OUTPUTS &&
        !quern_has_small_planes(resampler) && unused >= LEAST_UNUSED_PIXELS &&
        unused * (double)stored->pixel_stride >= (double)least_bytes)
        quern_source_try_sparse(&resampler->source);
}

/* The pixels from one output's window to the next, in the rows that the passes see. */
static double input_step(const struct resampler *resampler)
{
    return resampler->source.sparse ? (double)resampler->convolution.horizontal.most_taps - 2
                                    : axis_step(&resampler->geometry.x);
}

static void choose_row_groups(struct resampler *resampler)
{
    struct convolution_state *state = &resampler->convolution;
    const struct axis *y = &resampler->geometry.y;
    const bool groups = state->horizontal_first && axis_step(y) < 1 &&
                        state->vertical.sum == SUM_FLOAT &&
                        resampler->kernels->convolution.convolve_group;
    state->group_rows = groups ? MOST_GROUP_ROWS : 1;
}

static int64_t pixels_within(int64_t bytes, int64_t rows, int64_t pixel_bytes, int64_t least,
                             int64_t most)
{
    return min64(max64(bytes / rows / pixel_bytes, least), most);
}

/* Where a window is so tall that its rows outgrow the cache, they are kept short and close. */
static int64_t lay_out_rows(int64_t rows, int64_t pixel_bytes, int64_t most, int64_t *stride)
{
    int64_t pixels =
        pixels_within(STRIP_BYTES, rows, pixel_bytes, ceil_div(CACHE_LINE, pixel_bytes), most);
    int64_t bytes = saturating_mul(pixels, pixel_bytes);
    bool tall = rows > STRIP_BYTES / CACHE_LINE && bytes < ROW_SLACK;
    *stride = tall ? round_up(bytes, LANE_BYTES) + LANE_BYTES : scratch_stride(bytes);
    return pixels;
}

static int64_t input_pixel_bytes(const struct convolution_state *state)
{
    return saturating_mul(state->pitch, state->input_size);
}

static void size_strips(struct resampler *resampler, struct arena *scratch)
{
    struct convolution_state *state = &resampler->convolution;
    const struct row_source *source = &resampler->source;
    const struct axis *x = &resampler->geometry.x;
    const int64_t input_bytes = input_pixel_bytes(state);
    const int64_t output_bytes = saturating_mul(source->rows.channels, state->element_size);
    const int64_t band = state->band_rows;
    const bool holds_inputs = !state->horizontal_first || source->staged;
    state->strip_inputs = holds_inputs ? pixels_within(STRIP_BYTES, band, input_bytes,
                                                       4 * state->horizontal.most_taps, x->n)
                                       : x->n;
    if (source->staged && !state->horizontal_first) {
        int64_t rows = rows_under(resampler, band);
        state->staged_inputs = lay_out_rows(rows, source->rows.pixel_stride, state->strip_inputs,
                                            &state->staged_stride);
        state->staged = scratch_offset(scratch, rows, state->staged_stride);
        arena_take(scratch, 1, ROW_SLACK);
    }
    state->input_stride = scratch_stride(saturating_mul(state->strip_inputs, input_bytes));
    state->inputs = scratch_offset(scratch, holds_inputs ? band : 0, state->input_stride);
    state->ring_rows = band + (state->horizontal_first
                                   ? min64(2 * state->vertical.most_taps, resampler->geometry.y.n)
                                   : 0);
    state->strip_outputs =
        lay_out_rows(state->ring_rows, output_bytes, x->count, &state->output_stride);
    state->outputs = scratch_offset(scratch, state->ring_rows, state->output_stride);
    state->summed_stride = scratch_stride(state->output_stride);
    state->summed = scratch_offset(scratch, state->group_rows, state->summed_stride);
    arena_take(scratch, 1, JOINED_BYTES);
}

static void size_tiles(struct resampler *resampler, struct arena *scratch)
{
    struct convolution_state *state = &resampler->convolution;
    const struct axis *x = &resampler->geometry.x;
    const int64_t taps = state->horizontal.most_taps;
    const int64_t channels = resampler->source.rows.channels;
    const int64_t group = state->horizontal.group;
    const int64_t column_bytes = state->band_rows * (state->horizontal.sum == SUM_FLOAT ? 4 : 2);
    /* The inputs that neighbouring tiles share are moved, so a tile holds a few windows. */
    state->tile_inputs =
        pixels_within(TILE_BYTES, state->band_rows, input_pixel_bytes(state), 4 * taps, x->n);
    state->tile_outputs = pixels_within(TILE_BYTES, channels, column_bytes, 1, x->count);
    if (state->tile_inputs < x->n) {
        double fitting = fmin((double)(state->tile_inputs - taps) / input_step(resampler),
                              (double)state->tile_outputs);
        state->tile_outputs = max64((int64_t)fitting, 1);
    }
    /* Rows are made a lane at a time. */
    if (state->tile_outputs > LANE_BYTES && state->tile_outputs < x->count)
        state->tile_outputs &= -LANE_BYTES;
    /* An odd window of Q6 reads one more pixel, for a weight of 0. */
    const int64_t groups = ceil_div(state->tile_inputs, group) + 1;
    state->input_columns = scratch_offset(scratch, groups * state->pitch + SPARE_COLUMNS,
                                          state->band_rows * group * state->input_size);
    state->output_columns =
        scratch_offset(scratch, state->tile_outputs * channels + SPARE_COLUMNS, column_bytes);
}

/* Cycles on the vector tiers, within a factor of two or so. */
static void estimate_cost(struct resampler *resampler)
{
    const struct convolution_state *state = &resampler->convolution;
    const struct axis *y = &resampler->geometry.y;
    const struct axis *x = &resampler->geometry.x;
    const double per_tap = 0.08;
    double outputs = (double)x->count * (double)resampler->source.rows.channels;
    double inputs = outputs * input_step(resampler);
    double taps = (double)state->vertical.most_taps;
    double horizontal =
        outputs * (double)state->horizontal.most_taps * per_tap + (inputs + outputs) / 8;
    double row = state->horizontal_first
                     ? horizontal * fmin(axis_step(y), taps) + outputs * taps * per_tap
                     : horizontal + inputs * taps * per_tap;
    double wasted_rows = (double)state->band_rows / 2 + (state->horizontal_first ? taps : 0);
    resampler->row_cost = (int64_t)fmin(50 + row, 0x1p60);
    resampler->start_cost = (int64_t)fmin(horizontal * wasted_rows, 0x1p60);
    resampler->table_cost = quern_windows_cost(&resampler->interpolation, x, &state->horizontal) +
                            quern_windows_cost(&resampler->interpolation, y, &state->vertical);
}

static bool lists_rows(const struct resampler *resampler)
{
    return resampler->convolution.horizontal_first || resampler->source.staged;
}

static void reserve(struct resampler *resampler, struct arena *tables)
{
    struct convolution_state *state = &resampler->convolution;
    const struct geometry *geometry = &resampler->geometry;
    quern_reserve_windows(&resampler->interpolation, &geometry->x, tables, &state->horizontal);
    quern_reserve_windows(&resampler->interpolation, &geometry->y, tables, &state->vertical);
    int64_t rows = lists_rows(resampler) ? rows_under(resampler, geometry->y.count) : 0;
    state->source_rows = arena_take(tables, rows, sizeof(int32_t));
    resampler->source.run_starts =
        arena_take(tables, resampler->source.sparse ? geometry->x.count : 0, sizeof(int32_t));
}

static bool is_large(const struct resampler *resampler)
{
    const struct view *stored = &resampler->source.stored;
    const double pixels = (double)stored->planes * (double)stored->h * (double)stored->w;
    return (double)stored->n * pixels * (double)pixel_bytes(stored) >= LARGE_BYTES;
}

static quern_status describe(struct resampler *resampler, struct arena *scratch)
{
    resampler->convolution = (struct convolution_state){.large = is_large(resampler)};
    if (resampler->kernels->half_width && suits_half_width(resampler)) {
        resampler->kernels = resampler->kernels->half_width;
        resampler->convolution.half_width = true;
    }
    choose_passes(resampler);
    choose_bands(resampler);
    avoid_cache_conflicts(resampler);
    choose_row_groups(resampler);
    reserve(resampler, &(struct arena){0}); /* for the windows' lengths */
    TRY(check_intermediate(resampler));
    skip_unused_columns(resampler);
    size_strips(resampler, scratch);
    if (resampler->convolution.transposes)
        size_tiles(resampler, scratch);
    quern_size_plane_band(resampler, scratch);
    estimate_cost(resampler);
    return QUERN_OK;
}

/* Lists the source rows that some window holds, and has the windows count in that list, so that
 * the rows between windows are never read. */
static void list_source_rows(struct convolution_state *state, int64_t outputs)
{
    int32_t listed = 0;
    int32_t next = 0;
    for (struct window *window = state->vertical.windows; outputs--; window++) {
        for (next = next > window->first ? next : window->first;
             next < window->first + window->count;)
            state->source_rows[listed++] = next++;
        window->first = listed - (next - window->first);
    }
    state->source_row_count = listed;
}

/* The same for a sparse source's columns, where each window has a run of its own. */
static void list_runs(struct row_source *source, const struct window_table *table, int64_t outputs)
{
    int64_t longest = 0;
    for (int64_t i = 0; i < outputs; i++)
        longest = max64(longest, table->windows[i].count);
    source->run_pixels = round_up(longest, max64(table->group, 2));
    for (int64_t i = 0; i < outputs; i++) {
        source->run_starts[i] = table->windows[i].first;
        table->windows[i].first = (int32_t)(i * source->run_pixels);
    }
}

static void choose_pair_loops(struct resampler *resampler)
{
    struct convolution_state *state = &resampler->convolution;
    const struct window *middle = &state->horizontal.windows[resampler->geometry.x.count / 2];
    bool rgb = state->pitch == RGB && resampler->source.rows.channels == RGB;
    bool small = state->horizontal.sum == SUM_FIXED22 && middle->small_pairs > 1;
    state->pair_loop = (rgb ? PAIRS_RGB : 0) | (small ? PAIRS_SMALL : 0);
    state->pairing = state->horizontal.group == 2 ? pairing_for(state->pitch) : AS_THEY_LIE;
}

static void fill(struct resampler *resampler)
{
    struct convolution_state *state = &resampler->convolution;
    const struct row_source *source = &resampler->source;
    double stored = 0;
    quern_store_element(source->stored.dtype, &stored, source->border_value);
    double border = quern_load_element(source->stored.dtype, &stored);
    quern_fill_windows(&resampler->interpolation, &resampler->geometry.x, border,
                       &state->horizontal);
    quern_fill_windows(&resampler->interpolation, &resampler->geometry.y, border, &state->vertical);
    if (lists_rows(resampler))
        list_source_rows(state, resampler->geometry.y.count);
    if (source->sparse)
        list_runs(&resampler->source, &state->horizontal, resampler->geometry.x.count);
    if (state->transposes && state->horizontal.sum != SUM_FLOAT && state->horizontal.group <= 2)
        choose_pair_loops(resampler);
}

static void name(const struct resampler *resampler, char *text, size_t size)
{
    static const char *const sums[SUM_COUNT] = {"floats", "16-bit weights", "22-bit weights",
                                                "16-bit weights and 6 bits between"};
    const struct convolution_state *state = &resampler->convolution;
    const enum sum first = state->horizontal_first ? state->horizontal.sum : state->vertical.sum;
    static const char *const pairings[PAIRINGS] = {"as they lie", "shuffled by six", "shuffled",
                                                   "zipped"};
    const bool paired = state->horizontal.group == 2;
    (void)snprintf(
        text, size, "convolution in %s, %s %s, %s%s%s%s%s%s%s%s", sums[first],
        state->horizontal_first ? "horizontal" : "vertical", state->one_pass ? "alone" : "first",
        paired                         ? "pairs "
        : state->horizontal.group == 4 ? "quads"
        : !has_horizontal_pass(state)  ? "whole rows"
        : state->transposes            ? "transposed"
                                       : "wide pixels",
        paired ? pairings[state->pairing] : "", state->pair_loop & PAIRS_RGB ? ", RGB" : "",
        state->pair_loop & PAIRS_SMALL ? ", small weights" : "",
        state->group_rows > 1 ? ", row groups" : "",
        state->plane_band.summed_elements ? ", across planes, pooled"
        : state->plane_band.planes        ? ", across planes"
                                          : "",
        resampler->source.sparse ? ", sparse" : "", state->half_width ? ", at half width" : "");
}

const struct driver quern_convolution_driver = {describe, reserve, fill, quern_convolution_run,
                                                name};

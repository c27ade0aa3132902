/* Chooses the tier, the kernel and the loop for a row's shape. */
#include "simd/two_tap/two_tap.h"

#include <assert.h>

#include "base/dtype.h"

enum {
    /* Rows of no more vectors than this go by columns. Shrinking saves less that way, as a column
     * has no blended row to keep. */
    SHORT_ROW_ENLARGING = 4,
    SHORT_ROW_SHRINKING = 2,
    SHORT_ROW_BYTES =
        2 * CACHE_LINE, /* columns of longer rows skip lines, which defeats prefetching */
    MANY_PLANES = 16
};

#define LOOP_SHAPE(fetch, walk, unroll, name) {FETCH_##fetch, WALK_##walk, unroll},
const struct sweep_loop quern_sweep_loops[] = {SWEEP_LOOPS(LOOP_SHAPE)};

#define LOOP_NAME(fetch, walk, unroll, name) name,
const char *quern_two_tap_loop_name(enum two_tap_loop loop)
{
    static const char *const names[] = {SWEEP_LOOPS(LOOP_NAME) "doubling 1 byte",
                                        "doubling 2 bytes", "doubling 4 bytes", "doubling 8 bytes",
                                        "plain C"};
    return names[loop];
}

static const struct two_tap_kernel *kernel_of(const struct two_tap_kernels *tier,
                                              const struct tap_columns *columns)
{
    return &tier->kernel[columns->blend][columns->dtype];
}

/* A pixel that barely exceeds a vector would waste most of a second one. Gathering its bytes is the
 * cheaper only where the same source pixels serve several outputs. */
static bool has_wide_pixels(const struct tap_columns *columns)
{
    int64_t vector = columns->tier->vector_bytes;
    int64_t excess = pixel_bytes_of(columns) - vector;
    bool wasteful =
        excess > 0 && excess <= vector / 4 && columns->element_size == 1 && columns->x_step < 1;
    return excess >= 0 && !wasteful;
}

/* Pixels of three floats take two stores a vector, which only a shrinking row can afford. */
static bool suits_lanes(const struct two_tap_kernels *tier, const struct tap_columns *columns)
{
    return has_loop(kernel_of(tier, columns), LOOP_RGB_ROW_1) &&
           (columns->channels == 4 || (columns->channels == 3 && columns->x_step >= 1));
}

/* Sizes alone decide it, since a border may change the strides after the table is reserved. */
static int64_t lane_table_bytes(const struct tap_columns *columns)
{
    int64_t vector = columns->tier->vector_bytes;
    bool by_lanes =
        suits_lanes(columns->tier, columns) && row_bytes_of(columns) > SHORT_ROW_ENLARGING * vector;
    return by_lanes ? round_up(columns->count * (int64_t)sizeof(struct tap), vector) : 0;
}

/* ---- The tier ---- */

/* Nearest moves bytes, whatever they mean. */
static void take_as_bytes(struct tap_columns *columns)
{
    columns->channels = pixel_bytes_of(columns);
    columns->dtype = QUERN_U8;
    columns->element_size = 1;
}

/* Shrinking planes and short rows lose at full width: those of f32 on any CPU, and all of them on
 * one that cannot permute bytes. A short row would be made aside and copied. */
static bool loses_at_full_width(const struct tap_columns *columns)
{
    const struct two_tap_kernels *tier = columns->tier;
    const bool floats = columns->blend == BLEND_FLOAT && columns->element_size == 4;
    const bool shrinks_planes = columns->channels == 1 && columns->x_step > 1;
    return (floats || tier->slice_bytes[1] == LANE_BYTES) &&
           (shrinks_planes || row_bytes_of(columns) < tier->vector_bytes);
}

/* Doubling is bound by its stores, and the widest ones only overlap more at the ends of rows. */
static bool may_double(const struct tap_columns *columns)
{
    return columns->blend == BLEND_NEAREST && columns->x_step == 0.5 &&
           8 % pixel_bytes_of(columns) == 0;
}

static bool suits_half_width(const struct tap_columns *columns, int64_t planes)
{
    const struct two_tap_kernels *tier = columns->tier;
    int64_t pixel_bytes = pixel_bytes_of(columns);
    if (!tier->half_width)
        return false;
    if (!kernel_of(tier, columns)->sweep || may_double(columns))
        return true;
    if (pixel_bytes >= tier->vector_bytes || columns->element_size > MAX_GATHERED_ELEMENT)
        return false;
    /* Its vectors hold a whole row too, or load a pixel as it lies where these would gather it. */
    int64_t half = tier->half_width->vector_bytes;
    if (loses_at_full_width(columns) || row_bytes_of(columns) <= half || pixel_bytes >= half ||
        (columns->channels == 3 && suits_lanes(tier->half_width, columns)))
        return true;
    /* A long slice must serve two pixels to pay for its load, or four where short ones would need
     * no more than two for each lane. Where it is longer than a row, a tensor's last plane has to
     * be copied first. */
    int64_t slice = tier->slice_bytes[columns->element_size];
    double served = pixel_bytes == 2 || pixel_bytes == 4 ? 4 : 2;
    return slice > half &&
           (served * (double)columns->pixel_stride * columns->x_step > (double)slice ||
            (columns->row_span < slice && planes < MANY_PLANES));
}

void quern_two_tap_select(struct tap_columns *columns, const struct two_tap_kernels *tier,
                          const struct blend_constants *constants, int64_t planes)
{
    columns->element_size = dtype_bytes(columns->dtype);
    if (columns->blend == BLEND_NEAREST)
        take_as_bytes(columns);
    columns->tier = tier;
    if (suits_half_width(columns, planes))
        columns->tier = tier->half_width;
    if (!kernel_of(columns->tier, columns)->sweep ||
        (columns->blend == BLEND_FLOAT && !(constants->gain <= MOST_VECTOR_GAIN)) ||
        (!has_wide_pixels(columns) && columns->row_span > INT32_MAX))
        columns->tier = NULL;
    else if (!has_wide_pixels(columns))
        columns->table_bytes = lane_table_bytes(columns) + columns->tier->gather_bytes(columns);
}

/* ---- The loop ---- */

/* Whether nearest takes dense pixels in order, each of them `times` times. */
static bool repeats_pixels(const struct tap_columns *columns, int64_t times)
{
    if (columns->blend != BLEND_NEAREST || columns->count % times ||
        columns->pixel_stride != pixel_bytes_of(columns))
        return false;
    for (int64_t k = 1; k < columns->count; k++) {
        if (columns->taps[k].lo != columns->taps[0].lo + k / times)
            return false;
    }
    return true;
}

static bool doubles_pixels(const struct tap_columns *columns)
{
    return has_loop(&columns->tier->doubling, LOOP_DOUBLE_1) && 8 % pixel_bytes_of(columns) == 0 &&
           row_bytes_of(columns) >= 2 * columns->tier->vector_bytes && repeats_pixels(columns, 2);
}

/* Shorter rows of RGB would spend more on their ends than they gain. */
static bool halves_pixels(const struct tap_columns *columns)
{
    const struct tap *taps = columns->taps;
    const int64_t vectors = columns->channels == 3 ? 8 : 1;
    if (!has_loop(kernel_of(columns->tier, columns), LOOP_HALVES_ROW_1) || columns->y_step < 1 ||
        columns->channels > MOST_HALVED_CHANNELS || columns->pixel_stride != columns->channels ||
        row_bytes_of(columns) < vectors * columns->tier->vector_bytes)
        return false;
    for (int64_t k = 0; k < columns->count; k++) {
        if (taps[k].lo != taps[0].lo + 2 * k || taps[k].hi == taps[k].lo ||
            taps[k].weight.i16[0] != taps[0].weight.i16[0])
            return false;
    }
    return true;
}

/* Stops before a lane would be read from beyond the source's row, or stored beyond the result's. */
static void fill_lane_taps(struct tap_columns *columns, struct tap *in_bytes)
{
    int64_t count = columns->count - (pixel_bytes_of(columns) < LANE_BYTES);
    while (count &&
           columns->taps[count - 1].hi * columns->pixel_stride + LANE_BYTES > columns->row_span)
        count--;
    columns->lane_taps = in_bytes;
    /* The loop makes two blocks at a time. */
    columns->lane_pixels = count - count % (2 * columns->tier->vector_bytes / LANE_BYTES);
    for (int64_t k = 0; k < columns->lane_pixels; k++) {
        in_bytes[k] = columns->taps[k];
        in_bytes[k].lo = (int32_t)(in_bytes[k].lo * columns->pixel_stride);
        in_bytes[k].hi = (int32_t)(in_bytes[k].hi * columns->pixel_stride);
    }
}

static bool fetch_fits(struct sweep_loop loop, const struct tap_columns *columns)
{
    const int64_t vector = columns->tier->vector_bytes;
    const int64_t pixel_bytes = pixel_bytes_of(columns);
    switch (loop.fetch) {
    case FETCH_WIDE: /* a pixel must hold the unrolled blocks without much overlap */
        if (loop.unroll == 2)
            return !columns->gather && (pixel_bytes == 2 * vector || pixel_bytes > 3 * vector);
        return !columns->gather && (loop.unroll == 1 || pixel_bytes % (4 * vector) == 0);
    case FETCH_HALVES: return columns->halves && columns->channels != 3;
    case FETCH_RGB_HALVES: return columns->halves;
    case FETCH_RGB: return columns->lane_pixels && columns->channels == 3;
    case FETCH_RGBA: return columns->lane_pixels && columns->channels == 4;
    case FETCH_SHARED: return columns->shared;
    case FETCH_ONE: return columns->slices == 1 && !columns->paired;
    case FETCH_ONE_PAIRED: return columns->slices == 1 && columns->paired;
    case FETCH_TWO: return columns->slices == 2 && !columns->paired;
    case FETCH_TWO_PAIRED: return columns->slices == 2 && columns->paired;
    default: return true;
    }
}

static bool walk_fits(struct sweep_loop loop, const struct tap_columns *columns)
{
    const bool enlarges = columns->y_step < 1;
    if (loop.walk == WALK_ROW)
        return !enlarges;
    if (loop.walk == WALK_GROUP)
        return enlarges || loop.fetch == FETCH_WIDE;
    const int64_t blocks = ceil_div(row_bytes_of(columns), columns->tier->vector_bytes);
    return row_bytes_of(columns) <= SHORT_ROW_BYTES &&
           blocks <= (enlarges ? SHORT_ROW_ENLARGING : SHORT_ROW_SHRINKING) &&
           blocks % loop.unroll == 0 && (loop.walk == WALK_COLUMN || 3 * columns->y_step > 4);
}

static enum two_tap_loop best_loop(const struct tap_columns *columns)
{
    const struct two_tap_kernel *kernel = kernel_of(columns->tier, columns);
    enum two_tap_loop loop = 0;
    while (loop < LOOP_ANY_GROUP_1 &&
           !(has_loop(kernel, loop) && fetch_fits(quern_sweep_loops[loop], columns) &&
             walk_fits(quern_sweep_loops[loop], columns)))
        loop++;
    assert(has_loop(kernel, loop));
    return loop;
}

void quern_two_tap_prepare(struct tap_columns *columns, void *table)
{
    const struct two_tap_kernels *tier = columns->tier;
    /* Pixels that are only copied are one wide pixel. */
    if (row_bytes_of(columns) >= WIDEST_VECTOR && repeats_pixels(columns, 1)) {
        columns->channels *= columns->count;
        columns->count = 1;
    }
    if (!tier) {
        columns->sweep = quern_reference_sweep;
        columns->loop = LOOP_REFERENCE;
        return;
    }
    if (doubles_pixels(columns)) {
        columns->sweep = tier->doubling.sweep;
        columns->loop = LOOP_DOUBLE_1 + __builtin_ctzll((uint64_t)columns->pixel_stride);
        return;
    }
    columns->halves = halves_pixels(columns);
    if (!columns->halves && !has_wide_pixels(columns)) {
        if (lane_table_bytes(columns))
            fill_lane_taps(columns, table);
        tier->build_gather(columns, (uint8_t *)table + lane_table_bytes(columns));
        columns->least_read = tier->slice_bytes[columns->element_size];
    }
    columns->sweep = kernel_of(tier, columns)->sweep;
    columns->loop = best_loop(columns);
}

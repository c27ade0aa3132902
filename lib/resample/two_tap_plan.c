/* Chooses the blend of a bilinear or nearest resize, and builds its tables. */
#include <float.h>
#include <math.h>

#include "base/dtype.h"
#include "filter/weights.h"
#include "resample/resampler.h"

enum {
    TILE_BYTES = 16 << 10, /* rows on their way to a sink stay in the first cache */
    MIN_TILE_ROWS = 4,
    TAIL_BLOCK = 16 /* channels beyond the last whole block take the tail rule */
};

/* Requantizing magnifies a blend's error, so it may need a wider one to stay within 0.53. */
static enum blend requantizing_blend(const struct resampler *resampler, double gain)
{
    return resampler->src.element_size == 1 && gain <= 256 ? BLEND_FLOAT : BLEND_FLOAT64;
}

static enum blend choose_tail_rule(struct resampler *resampler)
{
    struct two_tap_driver *driver = &resampler->two_tap;
    bool constant = resampler->x.constant_border;
    driver->constants.first_tail = constant ? 0 : resampler->src.c - resampler->src.c % TAIL_BLOCK;
    /* It works on stored values if it can, but never for i8 with a constant border. */
    if (resampler->interpolation.requantizes || (constant && resampler->src.dtype == QUERN_I8)) {
        driver->dyadic = BLEND_NEAREST;
        return BLEND_CORNERS_REAL;
    }
    driver->constants.from = driver->constants.to = (struct quantization){1, 0};
    driver->constants.truncate = constant;
    if (resampler->src.dtype == QUERN_U8)
        driver->dyadic = constant ? BLEND_DYADIC_DOWN : BLEND_DYADIC_UP;
    return BLEND_CORNERS_STORED;
}

static enum blend choose_blend(struct resampler *resampler, bool copies)
{
    const struct interpolation *interpolation = &resampler->interpolation;
    struct two_tap_driver *driver = &resampler->two_tap;
    enum blend blend = copies ? BLEND_NEAREST : interpolation->arithmetic->blend;
    driver->place = copies ? quern_place_identity : interpolation->arithmetic->place;
    driver->dyadic =
        copies || interpolation->requantizes ? BLEND_NEAREST : interpolation->arithmetic->dyadic;
    driver->constants =
        (struct blend_constants){.from = interpolation->from, .to = interpolation->to};
    double *gain = &driver->constants.gain;
    *gain = (double)interpolation->from.scale / interpolation->to.scale;
    if (interpolation->params.compat == QUERN_COMPAT_PYTORCH_QUANTIZED)
        *gain = fminf(1 / (interpolation->to.scale / interpolation->from.scale), FLT_MAX);
    if (interpolation->params.compat == QUERN_COMPAT_NONE && interpolation->requantizes)
        return requantizing_blend(resampler, *gain);
    if (blend == BLEND_CORNERS_REAL)
        return choose_tail_rule(resampler);
    if (blend == BLEND_Q11 && quern_opencv_step(&resampler->x) == 2 &&
        quern_opencv_step(&resampler->y) == 2) {
        driver->place = quern_place_opencv_halves;
        return BLEND_HALVE;
    }
    return blend;
}

static void describe_source_row(struct resampler *resampler, int64_t pixels, int64_t pixel_stride)
{
    struct tap_columns *columns = &resampler->two_tap.columns;
    columns->pixel_stride = pixel_stride;
    columns->row_span = saturating_add(saturating_mul(pixels - 1, pixel_stride),
                                       resampler->src.channels * resampler->src.element_size);
}

static void lay_out_scratch(struct resampler *resampler)
{
    struct two_tap_driver *driver = &resampler->two_tap;
    int64_t pixel_bytes = resampler->src.channels * resampler->src.element_size;
    int64_t row_bytes = resampler->x.count * pixel_bytes;
    bool caches = driver->columns.blend != BLEND_NEAREST;
    int64_t framed = resampler->x.constant_border ? resampler->src.w + 2 : 0;
    struct arena scratch = {0};
    arena_take(&scratch, 1, sizeof(struct carry));
    driver->cache = scratch_offset(&scratch, caches, two_tap_cache_bytes(row_bytes));
    driver->staged_stride = scratch_stride(saturating_mul(framed, pixel_bytes));
    driver->staged = scratch_offset(&scratch, 2, driver->staged_stride);
    driver->tile_stride = scratch_stride(row_bytes);
    driver->tile_rows = max64(TILE_BYTES / driver->tile_stride, MIN_TILE_ROWS);
    driver->tile = scratch_offset(&scratch, driver->tile_rows, driver->tile_stride);
    resampler->row.scratch_bytes = scratch.used;
}

/* Cycles on the vector tiers, within a factor of two or so. */
static void estimate_cost(struct resampler *resampler)
{
    const struct tap_columns *columns = &resampler->two_tap.columns;
    double written = (double)columns->count * (double)(columns->channels * columns->element_size);
    double fetched = fmin((double)resampler->y.n / (double)resampler->y.m, 2);
    double spread = fmin(fmax((double)resampler->x.n / (double)resampler->x.m / 2, 1), 8);
    double width =
        fmax((double)column_weight_bytes(columns->blend) / (double)columns->element_size, 1);
    double horizontal = written * width * fetched * spread / 12;
    resampler->row.row_cost = (int64_t)fmin(4 + written * width / 16 + horizontal, 0x1p60);
    resampler->row.start_cost = resampler->row.row_cost;
    resampler->table_cost =
        20 * (resampler->y.count + resampler->x.count) +
        8 * resampler->x.count * min64(columns->channels * columns->element_size, 32);
}

void quern_two_tap_choose(struct resampler *resampler, bool copies)
{
    struct two_tap_driver *driver = &resampler->two_tap;
    driver->columns = (struct tap_columns){
        .blend = choose_blend(resampler, copies),
        .dtype = resampler->src.dtype,
        .count = resampler->x.count,
        .channels = resampler->src.channels,
        .x_step = (double)resampler->x.n / (double)resampler->x.m,
        .y_step = (double)resampler->y.n / (double)resampler->y.m,
    };
    describe_source_row(resampler, resampler->src.w, resampler->src.pixel_stride);
    quern_two_tap_select(&driver->columns, &resampler->kernels->two_tap, &driver->constants,
                         resampler->src.planes);
    lay_out_scratch(resampler);
    estimate_cost(resampler);
}

void quern_two_tap_reserve(struct resampler *resampler, struct arena *tables)
{
    struct two_tap_driver *driver = &resampler->two_tap;
    enum blend blend = driver->columns.blend;
    driver->rows = arena_take(tables, resampler->y.count + 1, sizeof(struct tap));
    driver->column_taps = arena_take(tables, resampler->x.count, sizeof(struct tap));
    driver->tail_mask = arena_take(tables, has_tail_rule(blend),
                                   saturating_add(resampler->src.channels, WIDEST_VECTOR));
    driver->table = arena_take(tables, 1, driver->columns.table_bytes);
}

/* Short fractions make every product exact, and then all blends agree but for their rounding. */
static enum blend fastest_equal_blend(const struct resampler *resampler)
{
    const struct two_tap_driver *driver = &resampler->two_tap;
    if (driver->dyadic == BLEND_NEAREST)
        return driver->columns.blend;
    int bits = quern_fraction_bits(&resampler->x, driver->column_taps);
    /* BLEND_Q6 goes down a column in the very same way, whatever the fraction. */
    if (driver->columns.blend != BLEND_Q6)
        bits += quern_fraction_bits(&resampler->y, driver->rows);
    return bits <= DYADIC_BITS ? driver->dyadic : driver->columns.blend;
}

static int16_t nudge_of(enum blend blend)
{
    if (blend == BLEND_DYADIC_EVEN || blend == BLEND_DYADIC_AWAY)
        return 31; /* a tie gets its last unit from the kernel */
    return blend == BLEND_DYADIC_DOWN ? 0 : 32;
}

static bool reaches_outside(const struct axis *axis, const struct tap *taps)
{
    return taps[0].lo < 0 || taps[axis->count - 1].hi >= axis->n ||
           (axis->count > 1 && taps[axis->count - 2].hi >= axis->n);
}

/* A framed row has the border's pixel at each end. */
static void frame_columns(struct resampler *resampler)
{
    describe_source_row(resampler, resampler->src.w + 2,
                        resampler->src.channels * resampler->src.element_size);
    for (int64_t k = 0; k < resampler->x.count; k++) {
        resampler->two_tap.column_taps[k].lo++;
        resampler->two_tap.column_taps[k].hi++;
    }
}

static void fill_tail_mask(struct two_tap_driver *driver, int64_t channels)
{
    for (int64_t i = 0; i < channels + WIDEST_VECTOR; i++)
        driver->tail_mask[i] = i % channels >= driver->constants.first_tail ? 0xFF : 0;
    driver->constants.tail_mask = driver->tail_mask;
}

void quern_two_tap_fill(struct resampler *resampler)
{
    struct two_tap_driver *driver = &resampler->two_tap;
    driver->place(&resampler->y, driver->rows);
    driver->place(&resampler->x, driver->column_taps);
    enum blend blend = fastest_equal_blend(resampler);
    driver->constants.nudge = nudge_of(blend);
    driver->bordered = reaches_outside(&resampler->y, driver->rows) ||
                       reaches_outside(&resampler->x, driver->column_taps);
    quern_encode_weights(blend, &resampler->y, resampler->src.c, driver->rows);
    quern_encode_weights(blend, &resampler->x, resampler->src.c, driver->column_taps);
    driver->rows[resampler->y.count] = driver->rows[resampler->y.count - 1];
    if (driver->bordered)
        frame_columns(resampler);
    if (has_tail_rule(blend))
        fill_tail_mask(driver, resampler->src.channels);
    driver->columns.blend = blend;
    driver->columns.taps = driver->column_taps;
    quern_two_tap_prepare(&driver->columns, driver->table);
}

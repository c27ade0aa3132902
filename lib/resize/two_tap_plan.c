/* Chooses the blend of a bilinear or nearest resize, and builds its tables. */
#include <float.h>
#include <math.h>

#include "resize/resizer.h"
#include "resize/weights.h"
#include "simd/scalar/formats.h"

enum {
    TILE_BYTES = 16 << 10, /* rows on their way to a sink stay in the first cache */
    MIN_TILE_ROWS = 4,
    MANY_PLANES = 16,
    ACL_BLOCK = 16 /* channels beyond the last whole block take ACL's tail rule */
};

/* Requantizing magnifies a blend's error, so it may need a wider one to stay within 0.53. */
static enum blend requantizing_blend(const struct resizer *resizer, double gain)
{
    return resizer->src.item == 1 && gain <= 256 ? BLEND_FLOAT : BLEND_FLOAT64;
}

static enum blend choose_acl_rule(struct resizer *resizer)
{
    struct two_tap_driver *driver = &resizer->two_tap;
    bool constant = resizer->x.constant_border;
    driver->constants.first_tail = constant ? 0 : resizer->src.c - resizer->src.c % ACL_BLOCK;
    /* It works on stored values if it can, but never for i8 with a constant border. */
    if (resizer->method.requantizes || (constant && resizer->src.dtype == QUERN_I8)) {
        driver->dyadic = BLEND_NEAREST;
        return BLEND_CORNERS_ACL;
    }
    driver->constants.from = driver->constants.to = (struct quantization){1, 0};
    driver->constants.truncate = constant;
    if (resizer->src.dtype == QUERN_U8)
        driver->dyadic = constant ? BLEND_DYADIC_DOWN : BLEND_DYADIC_UP;
    return BLEND_CORNERS_ACL_STORED;
}

static enum blend choose_blend(struct resizer *resizer, bool copies)
{
    const struct method *method = &resizer->method;
    struct two_tap_driver *driver = &resizer->two_tap;
    enum blend blend = copies ? BLEND_NEAREST : method->arithmetic->blend;
    driver->place = copies ? quern_place_identity : method->arithmetic->place;
    driver->dyadic = copies || method->requantizes ? BLEND_NEAREST : method->arithmetic->dyadic;
    driver->constants = (struct blend_constants){.from = method->from, .to = method->to};
    double *gain = &driver->constants.gain;
    *gain = (double)method->from.scale / method->to.scale;
    if (method->params.compat == QUERN_COMPAT_PYTORCH_QUANTIZED)
        *gain = fminf(1 / (method->to.scale / method->from.scale), FLT_MAX);
    if (method->params.compat == QUERN_COMPAT_NONE && method->requantizes)
        return requantizing_blend(resizer, *gain);
    if (blend == BLEND_CORNERS_ACL)
        return choose_acl_rule(resizer);
    if (blend == BLEND_Q11 && quern_opencv_step(&resizer->x) == 2 &&
        quern_opencv_step(&resizer->y) == 2) {
        driver->place = quern_place_opencv_halves;
        return BLEND_HALVE;
    }
    return blend;
}

/* Nearest moves bytes, whatever they mean, in the largest items that the tier has a kernel for. */
static quern_dtype moved_dtype(const struct resizer *resizer)
{
    sweep_fn *const *sweeps = resizer->two_tap.kernels->two_tap.sweep[BLEND_NEAREST];
    int64_t sizes = resizer->src.lanes * resizer->src.item | resizer->src.pixel_stride;
    if (sizes % 4 == 0 && sweeps[QUERN_I32])
        return QUERN_I32;
    return sizes % 2 == 0 && sweeps[QUERN_U16] ? QUERN_U16 : QUERN_U8;
}

static void describe_columns(struct resizer *resizer, enum blend blend, int64_t pixels,
                             int64_t pixel_stride)
{
    const struct view *src = &resizer->src;
    int64_t item = dtype_bytes(resizer->two_tap.dtype);
    resizer->two_tap.columns = (struct tap_columns){
        .taps = resizer->two_tap.column_taps,
        .count = resizer->x.count,
        .blend = blend,
        .item = item,
        .lanes = src->lanes * src->item / item,
        .pixel_stride = pixel_stride,
        .enlarges = resizer->x.m > resizer->x.n,
        .row_span =
            saturating_add(saturating_mul(pixels - 1, pixel_stride), src->lanes * src->item),
    };
}

static void use_kernels(struct resizer *resizer, const struct kernels *kernels, enum blend blend)
{
    resizer->two_tap.kernels = kernels;
    resizer->two_tap.dtype = blend == BLEND_NEAREST ? moved_dtype(resizer) : resizer->src.dtype;
    describe_columns(resizer, blend, resizer->src.w, resizer->src.pixel_stride);
}

/* Whether vectors of half the width would be the faster. */
static bool suits_narrower(const struct resizer *resizer)
{
    const struct kernels *kernels = resizer->two_tap.kernels;
    const struct tap_columns *columns = &resizer->two_tap.columns;
    int64_t pixel_bytes = columns->lanes * columns->item;
    if (!kernels->narrower || pixel_bytes >= kernels->vector_bytes ||
        columns->item > MAX_PICKED_ITEM)
        return false;
    /* They hold a whole row too, or load a pixel as it lies where these would have to pick it. */
    int64_t half = kernels->narrower->vector_bytes;
    if (columns->count * pixel_bytes <= half || pixel_bytes >= half)
        return true;
    /* They load a shrinking RGB pixel of floats into each lane. */
    if (columns->blend == BLEND_FLOAT && columns->item == 4 && columns->lanes == RGB &&
        !columns->enlarges)
        return true;
    int64_t window = kernels->two_tap.window_bytes[columns->item];
    if (window <= half)
        return false;
    /* A wide window must serve two pixels to pay for its load. Where it is wider than a row, a
     * tensor's last plane has to be copied first. */
    double step = (double)columns->pixel_stride * (double)resizer->x.n / (double)resizer->x.m;
    return 2 * step > (double)window ||
           (columns->row_span < window && resizer->src.planes < MANY_PLANES);
}

static void lay_out_scratch(struct resizer *resizer)
{
    struct two_tap_driver *driver = &resizer->two_tap;
    int64_t pixel_bytes = resizer->src.lanes * resizer->src.item;
    int64_t row_bytes = resizer->x.count * pixel_bytes;
    bool caches = driver->columns.blend != BLEND_NEAREST;
    int64_t framed = resizer->x.constant_border ? resizer->src.w + 2 : 0;
    struct arena scratch = {0};
    arena_take(&scratch, 1, sizeof(struct carry));
    driver->cache = scratch_offset(&scratch, caches, two_tap_cache_bytes(row_bytes));
    driver->staged_stride = scratch_stride(saturating_mul(framed, pixel_bytes));
    driver->staged = scratch_offset(&scratch, 2, driver->staged_stride);
    driver->tile_stride = scratch_stride(row_bytes);
    driver->tile_rows = max64(TILE_BYTES / driver->tile_stride, MIN_TILE_ROWS);
    driver->tile = scratch_offset(&scratch, driver->tile_rows, driver->tile_stride);
    resizer->row.scratch_bytes = scratch.used;
}

/* Cycles on the vector tiers, within a factor of two or so. */
static void estimate_cost(struct resizer *resizer)
{
    const struct tap_columns *columns = &resizer->two_tap.columns;
    double written = (double)columns->count * (double)(columns->lanes * columns->item);
    double fetched = fmin((double)resizer->y.n / (double)resizer->y.m, 2);
    double spread = fmin(fmax((double)resizer->x.n / (double)resizer->x.m / 2, 1), 8);
    double width = fmax((double)column_weight_bytes(columns->blend) / (double)columns->item, 1);
    double across = written * width * fetched * spread / 12;
    resizer->row.row_cost = (int64_t)fmin(4 + written * width / 16 + across, 0x1p60);
    resizer->row.start_cost = resizer->row.row_cost;
    resizer->table_cost = 20 * (resizer->y.count + resizer->x.count) +
                          8 * resizer->x.count * min64(columns->lanes * columns->item, 32);
}

void quern_two_tap_choose(struct resizer *resizer, bool copies)
{
    enum blend blend = choose_blend(resizer, copies);
    use_kernels(resizer, resizer->kernels, blend);
    if (suits_narrower(resizer))
        use_kernels(resizer, resizer->kernels->narrower, blend);
    lay_out_scratch(resizer);
    estimate_cost(resizer);
}

void quern_two_tap_reserve(struct resizer *resizer, struct arena *tables)
{
    struct two_tap_driver *driver = &resizer->two_tap;
    const struct two_tap_kernels *kernels = &driver->kernels->two_tap;
    enum blend blend = driver->columns.blend;
    int64_t gather_bytes =
        kernels->sweep[blend][driver->dtype] ? kernels->table_bytes(&driver->columns) : -1;
    driver->vectorized =
        gather_bytes >= 0 && (blend != BLEND_FLOAT || driver->constants.gain <= MOST_VECTOR_GAIN);
    driver->rows = arena_take(tables, resizer->y.count + 1, sizeof(struct tap));
    driver->column_taps = arena_take(tables, resizer->x.count, sizeof(struct tap));
    driver->tail_mask =
        arena_take(tables, is_acl(blend), saturating_add(resizer->src.lanes, WIDEST_VECTOR));
    driver->gather = arena_take(tables, driver->vectorized, max64(gather_bytes, 0));
}

/* Short fractions make every product exact, and then all blends agree but for their rounding. */
static enum blend fastest_equal_blend(const struct resizer *resizer)
{
    const struct two_tap_driver *driver = &resizer->two_tap;
    if (driver->dyadic == BLEND_NEAREST)
        return driver->columns.blend;
    int bits = quern_fraction_bits(&resizer->x, driver->column_taps);
    /* BLEND_Q6 goes down a column in the very same way, whatever the fraction. */
    if (driver->columns.blend != BLEND_Q6)
        bits += quern_fraction_bits(&resizer->y, driver->rows);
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
static void frame_columns(struct resizer *resizer, enum blend blend)
{
    describe_columns(resizer, blend, resizer->src.w + 2, resizer->src.lanes * resizer->src.item);
    for (int64_t k = 0; k < resizer->x.count; k++) {
        resizer->two_tap.column_taps[k].lo++;
        resizer->two_tap.column_taps[k].hi++;
    }
}

/* Whether nearest takes dense pixels in order, each of them `times` times. */
static bool repeats_pixels(const struct tap_columns *columns, int64_t times)
{
    if (columns->blend != BLEND_NEAREST || columns->count % times ||
        columns->pixel_stride != columns->lanes * columns->item)
        return false;
    for (int64_t k = 1; k < columns->count; k++) {
        if (columns->taps[k].lo != columns->taps[0].lo + k / times)
            return false;
    }
    return true;
}

/* Pixels that are only copied are one deep pixel. */
static void merge_copied_pixels(struct tap_columns *columns)
{
    if (columns->count * columns->pixel_stride < WIDEST_VECTOR || !repeats_pixels(columns, 1))
        return;
    columns->lanes *= columns->count;
    columns->count = 1;
}

static bool doubles_pixels(const struct two_tap_driver *driver)
{
    const int64_t bytes = driver->columns.pixel_stride;
    return bytes <= 8 && 8 % bytes == 0 &&
           driver->columns.count * bytes >= 2 * driver->kernels->vector_bytes &&
           repeats_pixels(&driver->columns, 2);
}

static void choose_sweep(struct two_tap_driver *driver)
{
    const struct two_tap_kernels *kernels = &driver->kernels->two_tap;
    if (!driver->vectorized) {
        driver->sweep = quern_scalar_sweep;
    } else if (doubles_pixels(driver)) {
        driver->sweep = kernels->doubling;
    } else {
        driver->sweep = kernels->sweep[driver->columns.blend][driver->dtype];
        kernels->prepare(&driver->columns, driver->gather);
    }
}

static void fill_tail_mask(struct two_tap_driver *driver, int64_t lanes)
{
    for (int64_t i = 0; i < lanes + WIDEST_VECTOR; i++)
        driver->tail_mask[i] = i % lanes >= driver->constants.first_tail ? 0xFF : 0;
    driver->constants.tail_mask = driver->tail_mask;
}

void quern_two_tap_fill(struct resizer *resizer)
{
    struct two_tap_driver *driver = &resizer->two_tap;
    driver->place(&resizer->y, driver->rows);
    driver->place(&resizer->x, driver->column_taps);
    enum blend blend = fastest_equal_blend(resizer);
    driver->constants.nudge = nudge_of(blend);
    driver->bordered = reaches_outside(&resizer->y, driver->rows) ||
                       reaches_outside(&resizer->x, driver->column_taps);
    quern_encode_weights(blend, &resizer->y, resizer->src.c, driver->rows);
    quern_encode_weights(blend, &resizer->x, resizer->src.c, driver->column_taps);
    driver->rows[resizer->y.count] = driver->rows[resizer->y.count - 1];
    if (driver->bordered)
        frame_columns(resizer, blend);
    else
        describe_columns(resizer, blend, resizer->src.w, resizer->src.pixel_stride);
    merge_copied_pixels(&driver->columns);
    if (is_acl(blend))
        fill_tail_mask(driver, resizer->src.lanes);
    choose_sweep(driver);
}

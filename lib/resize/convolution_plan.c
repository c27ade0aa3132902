/* Chooses the order of a convolution's passes, sizes its strips and tiles, and builds its tables.
 */
#include <math.h>

#include "resize/resizer.h"
#include "simd/scalar/formats.h"

enum {
    STRIP_BYTES = 256 << 10, /* the rows between the passes stay in the second cache */
    TILE_BYTES = 18 << 10,   /* and transposed columns in the first */
    DEEP_PIXEL_BYTES = 32,   /* half of a masked vector costs less than transposing twice */
    SPARE_COLUMNS = 16
};

/* The order changes the rounding, so only the sizes of the whole images may decide it. */
static bool goes_across_first(const struct resizer *resizer)
{
    const struct axis *y = &resizer->y;
    switch (resizer->method.arithmetic->sum) {
    case SUM_FIXED16: return true;
    case SUM_FIXED22: return !(y->n > 100 * resizer->x.n && y->m < y->n); /* Pillow's own rule */
    default: return y->m > y->n; /* going across costs more, so it gets the fewer rows */
    }
}

static void choose_passes(struct resizer *resizer)
{
    struct convolution_driver *driver = &resizer->convolution;
    const struct view *src = &resizer->src;
    const struct method *method = &resizer->method;
    int64_t pixel_bytes = src->lanes * src->item;
    driver->item = method->arithmetic->sum == SUM_FLOAT ? 4 : 1;
    driver->across_first = goes_across_first(resizer);
    /* A pixel that barely exceeds a vector would waste most of the second. */
    int64_t vector = resizer->kernels->vector_bytes;
    int64_t summed_bytes = saturating_mul(src->lanes, driver->item);
    int64_t deep = min64(vector, DEEP_PIXEL_BYTES);
    driver->transposes = summed_bytes != deep && summed_bytes < deep + deep / 2;
    driver->across.paired = driver->transposes && driver->item == 1;
    /* Small gaps between pixels are carried along as if they were channels. Pixels that overlap
     * cannot be paired where they lie. */
    driver->sparse = src->pixel_stride / 4 > pixel_bytes ||
                     (driver->across.paired && src->pixel_stride < pixel_bytes);
    driver->pitch = driver->sparse ? src->lanes : src->pixel_stride / src->item;
    driver->stages = driver->across_first && (driver->sparse || driver->item != src->item);
    /* Pairs fill a vector with half the rows, and are summed at least two vectors at a time. */
    bool halved = driver->across.paired && src->lanes > 1;
    driver->band_rows = driver->transposes ? vector / (halved ? 2 : 1) : 1;
    driver->narrowing = (struct narrowing){src->dtype, 0, 1, 0};
    if (method->requantizes)
        driver->narrowing =
            (struct narrowing){src->dtype, (float)method->from.zero_point,
                               method->to.scale / method->from.scale, method->to.zero_point};
}

static int64_t pixels_within(int64_t bytes, int64_t rows, int64_t pixel_bytes, int64_t least,
                             int64_t most)
{
    return min64(max64(bytes / rows / pixel_bytes, least), most);
}

static int64_t input_pixel_bytes(const struct resizer *resizer)
{
    const struct convolution_driver *driver = &resizer->convolution;
    return saturating_mul(max64(driver->pitch, resizer->src.lanes), driver->item);
}

static void size_strips(struct resizer *resizer, struct arena *scratch)
{
    struct convolution_driver *driver = &resizer->convolution;
    int64_t input_bytes = input_pixel_bytes(resizer);
    int64_t output_bytes = saturating_mul(resizer->src.lanes, driver->item);
    int64_t band = driver->band_rows;
    bool holds_inputs = !driver->across_first || driver->stages;
    driver->ring_rows = band + (driver->across_first ? 2 * driver->down.most_taps : 0);
    driver->strip_inputs = holds_inputs ? pixels_within(STRIP_BYTES, band, input_bytes,
                                                        4 * driver->across.most_taps, resizer->x.n)
                                        : resizer->x.n;
    driver->strip_outputs =
        pixels_within(STRIP_BYTES, driver->ring_rows, output_bytes, 1, resizer->x.count);
    driver->input_stride = scratch_stride(saturating_mul(driver->strip_inputs, input_bytes));
    driver->inputs = scratch_offset(scratch, holds_inputs ? band : 0, driver->input_stride);
    driver->output_stride = scratch_stride(saturating_mul(driver->strip_outputs, output_bytes));
    driver->outputs = scratch_offset(scratch, driver->ring_rows, driver->output_stride);
    driver->summed = scratch_offset(scratch, 1, driver->output_stride);
    driver->narrowed = scratch_offset(scratch, 1, driver->output_stride);
}

static void size_tiles(struct resizer *resizer, struct arena *scratch)
{
    struct convolution_driver *driver = &resizer->convolution;
    const int64_t taps = driver->across.most_taps;
    const int64_t lanes = resizer->src.lanes;
    const int64_t column_bytes = driver->band_rows * (driver->across.paired ? 2 : 4);
    /* The inputs that neighbouring tiles share are moved, so a tile holds a few windows. */
    driver->tile_inputs = pixels_within(TILE_BYTES, driver->band_rows, input_pixel_bytes(resizer),
                                        4 * taps, resizer->x.n);
    driver->tile_outputs = pixels_within(TILE_BYTES, lanes, column_bytes, 1, resizer->x.count);
    if (driver->tile_inputs < resizer->x.n) {
        int64_t fitting = (driver->tile_inputs - taps) * resizer->x.m / resizer->x.n;
        driver->tile_outputs = clamp64(fitting, 1, driver->tile_outputs);
    }
    /* Rows are made a lane at a time. */
    if (driver->tile_outputs > LANE_BYTES && driver->tile_outputs < resizer->x.count)
        driver->tile_outputs &= -LANE_BYTES;
    int64_t pixels = driver->across.paired ? driver->tile_inputs / 2 + 1 : driver->tile_inputs;
    driver->input_columns =
        scratch_offset(scratch, pixels * max64(driver->pitch, lanes) + SPARE_COLUMNS, column_bytes);
    driver->output_columns =
        scratch_offset(scratch, driver->tile_outputs * lanes + SPARE_COLUMNS, column_bytes);
}

/* Cycles on the vector tiers, within a factor of two or so. */
static void estimate_cost(struct resizer *resizer)
{
    const struct convolution_driver *driver = &resizer->convolution;
    const double per_tap = 0.08;
    double outputs = (double)resizer->row.row_elements;
    double inputs = outputs * (double)resizer->x.n / (double)resizer->x.m;
    double down_taps = (double)driver->down.most_taps;
    double across = outputs * (double)driver->across.most_taps * per_tap + (inputs + outputs) / 8;
    double new_rows = fmin((double)resizer->y.n / (double)resizer->y.m, down_taps);
    double row = driver->across_first ? across * new_rows + outputs * down_taps * per_tap
                                      : across + inputs * down_taps * per_tap;
    double wasted_rows = (double)driver->band_rows / 2 + (driver->across_first ? down_taps : 0);
    resizer->row.row_cost = (int64_t)fmin(50 + row, 0x1p60);
    resizer->row.start_cost = (int64_t)fmin(across * wasted_rows, 0x1p60);
    resizer->table_cost = 15 * (resizer->x.count * driver->across.most_taps +
                                resizer->y.count * driver->down.most_taps);
}

void quern_convolution_choose(struct resizer *resizer)
{
    choose_passes(resizer);
    quern_convolution_reserve(resizer, &(struct arena){0});
    struct arena scratch = {0};
    arena_take(&scratch, 1, sizeof(struct carry));
    size_strips(resizer, &scratch);
    if (resizer->convolution.transposes)
        size_tiles(resizer, &scratch);
    resizer->row.scratch_bytes = scratch.used;
    estimate_cost(resizer);
}

void quern_convolution_reserve(struct resizer *resizer, struct arena *tables)
{
    struct convolution_driver *driver = &resizer->convolution;
    quern_reserve_windows(&resizer->method, &resizer->x, tables, &driver->across);
    quern_reserve_windows(&resizer->method, &resizer->y, tables, &driver->down);
    int64_t rows = min64(resizer->y.n, resizer->y.count * driver->down.most_taps);
    driver->source_rows = arena_take(tables, driver->across_first ? rows : 0, sizeof(int32_t));
}

/* Lists the source rows that some window holds, and has the windows count in that list, so that
 * the rows between windows are never filtered. */
static void list_source_rows(struct convolution_driver *driver, int64_t outputs)
{
    int32_t listed = 0;
    int32_t next = 0;
    for (struct window *window = driver->down.windows; outputs--; window++) {
        for (next = next > window->first ? next : window->first;
             next < window->first + window->count;)
            driver->source_rows[listed++] = next++;
        window->first = listed - (next - window->first);
    }
    driver->source_row_count = listed;
}

void quern_convolution_fill(struct resizer *resizer)
{
    struct convolution_driver *driver = &resizer->convolution;
    double stored = 0;
    quern_store_element(resizer->src.dtype, &stored, resizer->method.params.border_value);
    double border = quern_load_element(resizer->src.dtype, &stored);
    quern_fill_windows(&resizer->method, &resizer->x, border, &driver->across);
    quern_fill_windows(&resizer->method, &resizer->y, border, &driver->down);
    if (driver->across_first)
        list_source_rows(driver, resizer->y.count);
}

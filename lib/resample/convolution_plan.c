/* Chooses the order of a convolution's passes, sizes its strips and tiles, and builds its tables.
 */
#include <math.h>

#include "base/dtype.h"
#include "resample/resampler.h"

enum {
    STRIP_BYTES = 256 << 10, /* the rows between the passes stay in the second cache */
    TILE_BYTES = 18 << 10,   /* and transposed columns in the first */
    DEEP_PIXEL_BYTES = 32,   /* half of a masked vector costs less than transposing twice */
    SPARE_COLUMNS = 16
};

/* The order changes the rounding, so only the sizes of the whole images may decide it. */
static bool goes_across_first(const struct resampler *resampler)
{
    const struct axis *y = &resampler->y;
    switch (resampler->interpolation.arithmetic->sum) {
    case SUM_FIXED16: return true;
    case SUM_FIXED22:
        if (resampler->interpolation.params.compat == QUERN_COMPAT_PILLOW_13)
            return !(y->m < y->n && y->n - y->m > 2 * (resampler->x.n - resampler->x.m));
        return !(y->n > 100 * resampler->x.n && y->m < y->n); /* Pillow's own rule */
    default: return y->m > y->n; /* going across costs more, so it gets the fewer rows */
    }
}

static void choose_passes(struct resampler *resampler)
{
    struct convolution_driver *driver = &resampler->convolution;
    const struct view *src = &resampler->src;
    const struct interpolation *interpolation = &resampler->interpolation;
    int64_t pixel_bytes = src->channels * src->element_size;
    driver->element_size = interpolation->arithmetic->sum == SUM_FLOAT ? 4 : 1;
    driver->horizontal_first = goes_across_first(resampler);
    /* A pixel that barely exceeds a vector would waste most of the second. */
    int64_t vector = resampler->kernels->vector_bytes;
    int64_t summed_bytes = saturating_mul(src->channels, driver->element_size);
    int64_t deep = min64(vector, DEEP_PIXEL_BYTES);
    driver->transposes = summed_bytes != deep && summed_bytes < deep + deep / 2;
    driver->horizontal.paired = driver->transposes && driver->element_size == 1;
    /* Small gaps between pixels are carried along as if they were channels. Pixels that overlap
     * share elements, so each is read on its own. */
    driver->sparse = src->pixel_stride / 4 > pixel_bytes || src->pixel_stride < pixel_bytes;
    driver->pitch = driver->sparse ? src->channels : src->pixel_stride / src->element_size;
    driver->stages =
        driver->horizontal_first && (driver->sparse || driver->element_size != src->element_size);
    /* Pairs fill a vector with half the rows, and are summed at least two vectors at a time. */
    bool halved = driver->horizontal.paired && src->channels > 1;
    driver->band_rows = driver->transposes ? vector / (halved ? 2 : 1) : 1;
    driver->narrowing = (struct narrowing){src->dtype, 0, 1, 0};
    if (interpolation->requantizes)
        driver->narrowing = (struct narrowing){src->dtype, (float)interpolation->from.zero_point,
                                               interpolation->to.scale / interpolation->from.scale,
                                               interpolation->to.zero_point};
}

static int64_t pixels_within(int64_t bytes, int64_t rows, int64_t pixel_bytes, int64_t least,
                             int64_t most)
{
    return min64(max64(bytes / rows / pixel_bytes, least), most);
}

static int64_t input_pixel_bytes(const struct resampler *resampler)
{
    const struct convolution_driver *driver = &resampler->convolution;
    return saturating_mul(max64(driver->pitch, resampler->src.channels), driver->element_size);
}

static void size_strips(struct resampler *resampler, struct arena *scratch)
{
    struct convolution_driver *driver = &resampler->convolution;
    int64_t input_bytes = input_pixel_bytes(resampler);
    int64_t output_bytes = saturating_mul(resampler->src.channels, driver->element_size);
    int64_t band = driver->band_rows;
    bool holds_inputs = !driver->horizontal_first || driver->stages;
    driver->ring_rows = band + (driver->horizontal_first ? 2 * driver->vertical.most_taps : 0);
    driver->strip_inputs = holds_inputs
                               ? pixels_within(STRIP_BYTES, band, input_bytes,
                                               4 * driver->horizontal.most_taps, resampler->x.n)
                               : resampler->x.n;
    driver->strip_outputs =
        pixels_within(STRIP_BYTES, driver->ring_rows, output_bytes, 1, resampler->x.count);
    driver->input_stride = scratch_stride(saturating_mul(driver->strip_inputs, input_bytes));
    driver->inputs = scratch_offset(scratch, holds_inputs ? band : 0, driver->input_stride);
    driver->output_stride = scratch_stride(saturating_mul(driver->strip_outputs, output_bytes));
    driver->outputs = scratch_offset(scratch, driver->ring_rows, driver->output_stride);
    driver->summed = scratch_offset(scratch, 1, driver->output_stride);
    driver->narrowed = scratch_offset(scratch, 1, driver->output_stride);
}

static void size_tiles(struct resampler *resampler, struct arena *scratch)
{
    struct convolution_driver *driver = &resampler->convolution;
    const int64_t taps = driver->horizontal.most_taps;
    const int64_t channels = resampler->src.channels;
    const int64_t column_bytes = driver->band_rows * (driver->horizontal.paired ? 2 : 4);
    /* The inputs that neighbouring tiles share are moved, so a tile holds a few windows. */
    driver->tile_inputs = pixels_within(TILE_BYTES, driver->band_rows, input_pixel_bytes(resampler),
                                        4 * taps, resampler->x.n);
    driver->tile_outputs = pixels_within(TILE_BYTES, channels, column_bytes, 1, resampler->x.count);
    if (driver->tile_inputs < resampler->x.n) {
        int64_t fitting = (driver->tile_inputs - taps) * resampler->x.m / resampler->x.n;
        driver->tile_outputs = clamp64(fitting, 1, driver->tile_outputs);
    }
    /* Rows are made a lane at a time. */
    if (driver->tile_outputs > LANE_BYTES && driver->tile_outputs < resampler->x.count)
        driver->tile_outputs &= -LANE_BYTES;
    int64_t pixels = driver->horizontal.paired ? driver->tile_inputs / 2 + 1 : driver->tile_inputs;
    driver->input_columns = scratch_offset(
        scratch, pixels * max64(driver->pitch, channels) + SPARE_COLUMNS, column_bytes);
    driver->output_columns =
        scratch_offset(scratch, driver->tile_outputs * channels + SPARE_COLUMNS, column_bytes);
}

/* Cycles on the vector tiers, within a factor of two or so. */
static void estimate_cost(struct resampler *resampler)
{
    const struct convolution_driver *driver = &resampler->convolution;
    const double per_tap = 0.08;
    double outputs = (double)resampler->row.row_elements;
    double inputs = outputs * (double)resampler->x.n / (double)resampler->x.m;
    double down_taps = (double)driver->vertical.most_taps;
    double horizontal =
        outputs * (double)driver->horizontal.most_taps * per_tap + (inputs + outputs) / 8;
    double new_rows = fmin((double)resampler->y.n / (double)resampler->y.m, down_taps);
    double row = driver->horizontal_first ? horizontal * new_rows + outputs * down_taps * per_tap
                                          : horizontal + inputs * down_taps * per_tap;
    double wasted_rows = (double)driver->band_rows / 2 + (driver->horizontal_first ? down_taps : 0);
    resampler->row.row_cost = (int64_t)fmin(50 + row, 0x1p60);
    resampler->row.start_cost = (int64_t)fmin(horizontal * wasted_rows, 0x1p60);
    resampler->table_cost = 15 * (resampler->x.count * driver->horizontal.most_taps +
                                  resampler->y.count * driver->vertical.most_taps);
}

void quern_convolution_choose(struct resampler *resampler)
{
    choose_passes(resampler);
    quern_convolution_reserve(resampler, &(struct arena){0});
    struct arena scratch = {0};
    arena_take(&scratch, 1, sizeof(struct carry));
    size_strips(resampler, &scratch);
    if (resampler->convolution.transposes)
        size_tiles(resampler, &scratch);
    resampler->row.scratch_bytes = scratch.used;
    estimate_cost(resampler);
}

void quern_convolution_reserve(struct resampler *resampler, struct arena *tables)
{
    struct convolution_driver *driver = &resampler->convolution;
    quern_reserve_windows(&resampler->interpolation, &resampler->x, tables, &driver->horizontal);
    quern_reserve_windows(&resampler->interpolation, &resampler->y, tables, &driver->vertical);
    int64_t rows = min64(resampler->y.n, resampler->y.count * driver->vertical.most_taps);
    driver->source_rows = arena_take(tables, driver->horizontal_first ? rows : 0, sizeof(int32_t));
}

/* Lists the source rows that some window holds, and has the windows count in that list, so that
 * the rows between windows are never filtered. */
static void list_source_rows(struct convolution_driver *driver, int64_t outputs)
{
    int32_t listed = 0;
    int32_t next = 0;
    for (struct window *window = driver->vertical.windows; outputs--; window++) {
        for (next = next > window->first ? next : window->first;
             next < window->first + window->count;)
            driver->source_rows[listed++] = next++;
        window->first = listed - (next - window->first);
    }
    driver->source_row_count = listed;
}

void quern_convolution_fill(struct resampler *resampler)
{
    struct convolution_driver *driver = &resampler->convolution;
    double stored = 0;
    quern_store_element(resampler->src.dtype, &stored,
                        resampler->interpolation.params.border_value);
    double border = quern_load_element(resampler->src.dtype, &stored);
    quern_fill_windows(&resampler->interpolation, &resampler->x, border, &driver->horizontal);
    quern_fill_windows(&resampler->interpolation, &resampler->y, border, &driver->vertical);
    if (driver->horizontal_first)
        list_source_rows(driver, resampler->y.count);
}

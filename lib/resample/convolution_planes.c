/* Convolves small planes of floats a band at a time. Each plane is transposed as if it were a row,
 * so that a run is one pixel of every plane, and both passes are plain sums of runs. */
#include "resample/convolution_strip.h"
#include "simd/copy/strided.h"

enum {
    LEAST_PLANES = 8,
    SMALL_PLANE_PIXELS = 1024,
    SMALL_PLANE_INPUTS = 200 /* for each row of outputs */
};

/* In small planes, the work for each row would outweigh its sums. */
static bool has_small_planes(const struct resampler *resampler)
{
    const struct view *stored = &resampler->source.stored;
    const struct geometry *geometry = &resampler->geometry;
    const int64_t h = max64(stored->h, geometry->y.count);
    const int64_t w = max64(stored->w, geometry->x.count);
    return resampler->convolution.horizontal.sum == SUM_FLOAT &&
           resampler->kernels->convolution.floats.to_columns && !resampler->source.composite &&
           !resampler->source.sparse && stored->planes > 1 &&
           saturating_mul(h, w) <= SMALL_PLANE_PIXELS &&
           stored->h * stored->w <= SMALL_PLANE_INPUTS * geometry->y.count &&
           stored->pixel_stride == stored->element_size &&
           stored->row_stride == stored->w * stored->element_size;
}

void quern_size_plane_band(struct resampler *resampler, struct arena *scratch)
{
    if (!has_small_planes(resampler))
        return;
    struct plane_band *band = &resampler->convolution.plane_band;
    const struct view *stored = &resampler->source.stored;
    const struct geometry *geometry = &resampler->geometry;
    const int64_t inputs = stored->h * stored->w;
    const int64_t outputs = geometry->y.count * geometry->x.count;
    const int64_t between =
        resampler->convolution.horizontal_first ? stored->h * geometry->x.count : stored->w;
    band->planes = resampler->kernels->vector_bytes;
    band->row_stride = round_up(4 * outputs, LANE_BYTES);
    const int64_t column_bytes = 4 * band->planes;
    band->staged = scratch_offset(scratch, max64(inputs, outputs) + SPARE_COLUMNS, column_bytes);
    band->inputs = scratch_offset(scratch, inputs + SPARE_COLUMNS, column_bytes);
    band->between = scratch_offset(scratch, between, column_bytes);
    band->outputs = scratch_offset(scratch, outputs + SPARE_COLUMNS, column_bytes);
    band->rows = scratch_offset(scratch, band->planes, band->row_stride);
}

/* One band of a range's planes. */
struct planes {
    const struct resampler *resampler;
    const struct row_range *range;
    const struct plane_band *scratch;
    int64_t first, count, column_bytes;
};

static void transpose_planes(const struct planes *planes)
{
    const struct view *stored = &planes->resampler->source.stored;
    const struct kernels *kernels = planes->resampler->kernels;
    const int64_t pixels = stored->h * stored->w;
    const uint8_t *first = planes->range->image + planes->first * stored->plane_stride;
    int64_t stride = stored->plane_stride;
    if (stored->dtype != QUERN_F32) {
        float *staged = (float *)(planes->range->scratch + planes->scratch->staged);
        const int64_t at_once = stride == pixels * stored->element_size ? planes->count : 1;
        for (int64_t i = 0; i < planes->count; i += at_once)
            kernels->pixels.cast_to_floats(stored->dtype, staged + i * pixels, first + i * stride,
                                           at_once * pixels);
        first = (const uint8_t *)staged;
        stride = 4 * pixels;
    }
    const uint8_t *starts[WIDEST_VECTOR];
    for (int64_t i = 0; i < planes->count; i++)
        starts[i] = first + i * stride;
    const struct band band = {.rows = planes->count,
                              .elements = pixels,
                              .columns = planes->range->scratch + planes->scratch->inputs,
                              .column_bytes = planes->column_bytes};
    kernels->convolution.floats.to_columns(&band, starts, 0);
}

/* Sums the columns of one row, from and to these offsets into scratch. */
static void sum_horizontally(const struct planes *planes, int64_t from, int64_t to)
{
    const struct resampler *resampler = planes->resampler;
    struct convolution sums =
        pass_of(&resampler->convolution.horizontal, 0, resampler->geometry.x.count);
    sums.src = planes->range->scratch + from;
    sums.dst = planes->range->scratch + to;
    sums.tap_stride = sums.dst_stride = planes->column_bytes;
    sums.elements = planes->column_bytes / 4;
    resampler->kernels->convolution.convolve[SUM_FLOAT](&sums);
}

/* The same for rows of `w` columns. */
static void sum_vertically(const struct planes *planes, struct convolution sums, int64_t w,
                           int64_t from, int64_t to)
{
    sums.src = planes->range->scratch + from;
    sums.dst = planes->range->scratch + to;
    sums.tap_stride = sums.dst_stride = w * planes->column_bytes;
    sums.elements = sums.tap_stride / 4;
    planes->resampler->kernels->convolution.convolve[SUM_FLOAT](&sums);
}

static void sum_horizontal_first(const struct planes *planes)
{
    const struct convolution_state *state = &planes->resampler->convolution;
    const struct geometry *geometry = &planes->resampler->geometry;
    const struct plane_band *at = planes->scratch;
    const int64_t row_bytes = planes->resampler->source.stored.w * planes->column_bytes;
    for (int64_t i = 0; i < state->source_row_count; i++)
        sum_horizontally(planes, at->inputs + state->source_rows[i] * row_bytes,
                         at->between + i * geometry->x.count * planes->column_bytes);
    sum_vertically(planes, pass_of(&state->vertical, 0, geometry->y.count), geometry->x.count,
                   at->between, at->outputs);
}

static void sum_vertical_first(const struct planes *planes)
{
    const struct resampler *resampler = planes->resampler;
    const struct convolution_state *state = &resampler->convolution;
    const struct plane_band *at = planes->scratch;
    for (int64_t y = 0; y < resampler->geometry.y.count; y++) {
        struct convolution sums = pass_of(&state->vertical, y, 1);
        if (resampler->source.staged)
            sums.origin = sums.windows->first - state->source_rows[sums.windows->first];
        sum_vertically(planes, sums, resampler->source.stored.w, at->inputs, at->between);
        sum_horizontally(planes, at->between,
                         at->outputs + y * resampler->geometry.x.count * planes->column_bytes);
    }
}

/* The planes lie end to end in the sink, so they go there as one long row. */
static void deliver_planes(const struct planes *planes)
{
    const struct resampler *resampler = planes->resampler;
    const struct row_range *range = planes->range;
    const struct plane_band *at = planes->scratch;
    const int64_t pixels = resampler->geometry.y.count * resampler->geometry.x.count;
    const struct band band = {.rows = planes->count,
                              .elements = pixels,
                              .columns = range->scratch + at->outputs,
                              .column_bytes = planes->column_bytes};
    resampler->kernels->convolution.floats.to_rows(&band, range->scratch + at->rows,
                                                   at->row_stride);
    const bool direct = writes_directly(resampler, range->sink);
    uint8_t *sums =
        direct ? sink_pixels(range->sink, planes->first, 0, 0) : range->scratch + at->staged;
    quern_copy_pixels(sums, 4 * pixels, range->scratch + at->rows, at->row_stride, planes->count,
                      4 * pixels);
    if (!direct)
        quern_resampler_deliver(resampler, range->sink,
                                (struct segment){planes->first, 0, 0, planes->count * pixels},
                                sums);
}

static bool fills_dense_planes(const struct resampler *resampler, const struct row_range *range)
{
    const struct addressing *addressing = range->sink->addressing;
    const int64_t h = resampler->geometry.y.count;
    const int64_t row_bytes = resampler->geometry.x.count * resampler->result.element_size;
    return range->end - range->begin == h && sink_is_direct(range->sink, &resampler->result) &&
           addressing->row_stride == row_bytes && addressing->plane_stride == h * row_bytes;
}

bool quern_convolve_across_planes(const struct resampler *resampler, const struct row_range *range)
{
    const struct plane_band *scratch = &resampler->convolution.plane_band;
    if (!scratch->planes || range->planes < LEAST_PLANES || !fills_dense_planes(resampler, range))
        return false;
    const int64_t end = range->plane + range->planes;
    struct planes planes = {resampler, range, scratch, .first = range->plane};
    for (; planes.first < end; planes.first += planes.count) {
        planes.count = min64(scratch->planes, end - planes.first);
        planes.column_bytes = round_up(4 * planes.count, resampler->kernels->vector_bytes);
        transpose_planes(&planes);
        (resampler->convolution.horizontal_first ? sum_horizontal_first
                                                 : sum_vertical_first)(&planes);
        deliver_planes(&planes);
    }
    return true;
}

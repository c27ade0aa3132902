/* Convolves small planes a band at a time. Each plane is transposed as if it were a row,
 * so that a run is one pixel of every plane, and both passes are plain sums of runs. */
#include "resample/convolution_strip.h"
#include "simd/copy/strided.h"

enum {
    LEAST_FLOAT_PLANES = 8,
    FLOAT_PLANE_PIXELS = 1024,
    FLOAT_PLANE_INPUTS = 200, /* for each row of outputs */
    BYTE_PLANE_PIXELS = 2048,
    NARROW_PLANE_PIXELS = 5120, /* of bytes, with outputs of up to NARROW_PLANE_WIDTH a row */
    NARROW_PLANE_WIDTH = 32
};

static bool sums_floats(const struct resampler *resampler)
{
    return resampler->sum_dtype == QUERN_F32;
}

/* A band of bytes costs the same however few planes are in it. */
static int64_t least_planes(const struct resampler *resampler)
{
    return sums_floats(resampler) ? LEAST_FLOAT_PLANES : resampler->kernels->vector_bytes * 3 / 4;
}

/* In small planes, the work for each row would outweigh its sums. */
static bool is_small(const struct resampler *resampler)
{
    const struct view *stored = &resampler->source.stored;
    const int64_t h = resampler->geometry.y.count;
    const int64_t w = resampler->geometry.x.count;
    const int64_t pixels = max64(stored->h, h) * max64(stored->w, w);
    const int64_t inputs = stored->h * stored->w;
    if (sums_floats(resampler))
        return pixels <= FLOAT_PLANE_PIXELS && inputs <= FLOAT_PLANE_INPUTS * h;
    /* A transposition reads at least a lane of each. */
    return inputs >= LANE_BYTES &&
           pixels <= (w <= NARROW_PLANE_WIDTH ? NARROW_PLANE_PIXELS : BYTE_PLANE_PIXELS);
}

bool quern_has_small_planes(const struct resampler *resampler)
{
    const struct view *stored = &resampler->source.stored;
    return resampler->kernels->convolution.floats.to_columns && !resampler->source.composite &&
           stored->planes >= least_planes(resampler) && is_small(resampler) &&
           stored->pixel_stride == stored->element_size &&
           stored->row_stride == stored->w * stored->element_size;
}

/* The bytes of an element that a sum reads, and of one that it writes. */
static int64_t read_size(enum sum sum)
{
    return sum == SUM_FLOAT ? 4 : sum == SUM_FROM_Q6 ? 2 : 1;
}

static int64_t written_size(enum sum sum)
{
    return sum == SUM_FLOAT ? 4 : sum == SUM_TO_Q6 ? 2 : 1;
}

void quern_size_plane_band(struct resampler *resampler, struct arena *scratch)
{
    if (!quern_has_small_planes(resampler))
        return;
    struct convolution_state *state = &resampler->convolution;
    struct plane_band *band = &state->plane_band;
    const struct view *stored = &resampler->source.stored;
    const struct geometry *geometry = &resampler->geometry;
    const int64_t inputs = stored->h * stored->w;
    const int64_t outputs = geometry->y.count * geometry->x.count;
    const int64_t between = state->horizontal_first ? stored->h * geometry->x.count : stored->w;
    const bool floats = sums_floats(resampler);
    const int64_t vector = resampler->kernels->vector_bytes;
    const bool pools =
        floats && !state->horizontal_first && stored->h >= LEAST_POOLED_ROWS * geometry->y.count;
    band->summed_elements = pools ? max64(stored->w, vector / 4) : 0;
    /* Pooling transposes one row of sums at a time, so a taller band still fits the cache. */
    band->planes = pools ? WIDEST_VECTOR : vector;
    const int64_t column_bytes = (floats ? 4 : 1) * band->planes;
    band->inputs =
        scratch_offset(scratch, (pools ? stored->w : inputs) + SPARE_COLUMNS, column_bytes);
    band->between =
        scratch_offset(scratch, between + SPARE_COLUMNS, (floats ? 4 : 2) * band->planes);
    band->outputs = scratch_offset(scratch, outputs + SPARE_COLUMNS, column_bytes);
    if (floats) {
        band->row_stride = round_up(4 * outputs, LANE_BYTES);
        band->staged =
            scratch_offset(scratch, max64(inputs, outputs) + SPARE_COLUMNS, column_bytes);
        band->rows = scratch_offset(scratch, band->planes, band->row_stride);
    } else {
        band->offsets = scratch_offset(scratch, max64(band->planes, outputs), sizeof(int64_t));
    }
}

/* One band of a range's planes. */
struct planes {
    const struct resampler *resampler;
    const struct row_range *range;
    const struct plane_band *scratch;
    int64_t first, count;
    int64_t height; /* the elements of a column: `count`, rounded up to whole vectors */
    /* The next band's inputs and this one's outputs, or NULL. Each horizontal pass is a step. */
    struct prefetch_cursor *inputs_ahead, *outputs_ahead;
};

/* Transposes `count` rows of bytes. The last stands in for any from `present` on. */
static void transpose_bytes(const struct planes *planes, uint8_t *to, const uint8_t *from,
                            struct transposition shape, int64_t from_step, int64_t present)
{
    const struct copy_kernels *kernels = &planes->resampler->kernels->copy;
    int64_t *offsets = (int64_t *)(planes->range->scratch + planes->scratch->offsets);
    for (int64_t i = 0; i < shape.count; i++)
        offsets[i] = min64(i, present - 1) * from_step;
    shape.offsets = offsets;
    shape.element_size = 1;
    shape.loop = quern_transposition_loop(kernels, &shape, TRANSPOSE_BY_OUTPUT_ROWS);
    kernels->transpose(to, from, &shape);
}

static void transpose_byte_planes(const struct planes *planes)
{
    const struct view *stored = &planes->resampler->source.stored;
    const struct transposition shape = {
        .count = planes->height, .columns = stored->h * stored->w, .to_step = planes->height};
    transpose_bytes(planes, planes->range->scratch + planes->scratch->inputs,
                    planes->range->image + planes->first * stored->plane_stride, shape,
                    stored->plane_stride, planes->count);
}

/* Rows of floats that lie a stride apart, one for each plane of a band. */
struct float_rows {
    const uint8_t *first, *readable_end;
    int64_t stride;
};

/* The band's planes where they lie, or cast into scratch. */
static struct float_rows float_planes(const struct planes *planes)
{
    const struct view *stored = &planes->resampler->source.stored;
    const int64_t pixels = stored->h * stored->w;
    const uint8_t *first = planes->range->image + planes->first * stored->plane_stride;
    const int64_t stride = stored->plane_stride;
    if (stored->dtype == QUERN_F32)
        return (struct float_rows){first, planes->range->readable_end, stride};
    float *staged = (float *)(planes->range->scratch + planes->scratch->staged);
    const int64_t at_once = stride == pixels * stored->element_size ? planes->count : 1;
    for (int64_t i = 0; i < planes->count; i += at_once)
        planes->resampler->kernels->pixels.cast_to_floats(stored->dtype, staged + i * pixels,
                                                          first + i * stride, at_once * pixels);
    const float *end = staged + planes->count * (pixels + SPARE_COLUMNS);
    return (struct float_rows){(const uint8_t *)staged, (const uint8_t *)end, 4 * pixels};
}

/* Into columns at this offset into scratch. */
static void transpose_floats(const struct planes *planes, struct float_rows rows, int64_t elements,
                             int64_t to)
{
    const uint8_t *starts[WIDEST_VECTOR];
    for (int64_t i = 0; i < planes->count; i++)
        starts[i] = rows.first + i * rows.stride;
    const struct band band = {.rows = planes->count,
                              .elements = elements,
                              .columns = planes->range->scratch + to,
                              .column_bytes = 4 * planes->height};
    planes->resampler->kernels->convolution.floats.to_columns(&band, starts, 0);
}

/* Sums runs of `w` columns, from and to these offsets into scratch. */
static void sum_columns(const struct planes *planes, enum sum sum, struct convolution sums,
                        int64_t w, int64_t from, int64_t to)
{
    sums.src = planes->range->scratch + from;
    sums.dst = planes->range->scratch + to;
    sums.elements = w * planes->height;
    sums.tap_stride = sums.elements * read_size(sum);
    sums.dst_stride = sums.elements * written_size(sum);
    planes->resampler->kernels->convolution.convolve[sum](&sums);
}

/* Makes row `to_row` of one array in scratch from row `from_row` of another. */
static void sum_horizontally(const struct planes *planes, int64_t from, int64_t from_row,
                             int64_t to, int64_t to_row)
{
    const struct resampler *resampler = planes->resampler;
    const struct window_table *table = &resampler->convolution.horizontal;
    const int64_t outputs = resampler->geometry.x.count;
    prefetch_step(planes->inputs_ahead);
    prefetch_step(planes->outputs_ahead);
    sum_columns(planes, table->sum, pass_of(table, 0, outputs), 1,
                from +
                    from_row * resampler->source.stored.w * planes->height * read_size(table->sum),
                to + to_row * outputs * planes->height * written_size(table->sum));
}

static void sum_horizontal_first(const struct planes *planes)
{
    const struct convolution_state *state = &planes->resampler->convolution;
    const struct geometry *geometry = &planes->resampler->geometry;
    const struct plane_band *at = planes->scratch;
    for (int64_t i = 0; i < state->source_row_count; i++)
        sum_horizontally(planes, at->inputs, state->source_rows[i], at->between, i);
    sum_columns(planes, state->vertical.sum, pass_of(&state->vertical, 0, geometry->y.count),
                geometry->x.count, at->between, at->outputs);
}

/* Row y's sum over a whole plane. A staged source's windows index `source_rows` instead. */
static struct convolution vertical_pass(const struct resampler *resampler, int64_t y)
{
    const struct convolution_state *state = &resampler->convolution;
    struct convolution sums = pass_of(&state->vertical, y, 1);
    if (resampler->source.staged)
        sums.origin = sums.windows->first - state->source_rows[sums.windows->first];
    return sums;
}

static void sum_vertical_first(const struct planes *planes)
{
    const struct resampler *resampler = planes->resampler;
    const struct plane_band *at = planes->scratch;
    for (int64_t y = 0; y < resampler->geometry.y.count; y++) {
        sum_columns(planes, resampler->convolution.vertical.sum, vertical_pass(resampler, y),
                    resampler->source.stored.w, at->inputs, at->between);
        sum_horizontally(planes, at->between, 0, at->outputs, y);
    }
}

static void sum_transposed(const struct planes *planes)
{
    if (planes->resampler->convolution.horizontal_first)
        sum_horizontal_first(planes);
    else
        sum_vertical_first(planes);
}

/* A row that is shorter than a vector is read with whatever follows it, whose sums are dropped.
 * Returns how many planes that keeps within the tensor, and copies the others to `staged`. */
static int64_t stage_last_planes(const struct planes *planes, struct float_rows from)
{
    const struct view *stored = &planes->resampler->source.stored;
    const int64_t bytes = 4 * stored->h * stored->w;
    const int64_t reach = bytes + 4 * (planes->scratch->summed_elements - stored->w);
    int64_t direct = planes->count;
    while (direct && (direct - 1) * from.stride + reach > from.readable_end - from.first)
        direct--;
    if (direct < planes->count)
        quern_copy_pixels(planes->range->scratch + planes->scratch->staged, bytes,
                          from.first + direct * from.stride, from.stride, planes->count - direct,
                          bytes);
    return direct;
}

/* Sums rows where they lie, and transposes only the sums. */
static void pool_planes(const struct planes *planes, struct float_rows from)
{
    const struct resampler *resampler = planes->resampler;
    const struct convolution_kernels *kernels = &resampler->kernels->convolution;
    const struct plane_band *at = planes->scratch;
    const int64_t w = resampler->source.stored.w;
    const int64_t direct = stage_last_planes(planes, from);
    uint8_t *summed = planes->range->scratch + at->inputs;
    const struct float_rows rows = {.first = summed,
                                    .stride = 4 * round_up(at->summed_elements, 4)};
    for (int64_t y = 0; y < resampler->geometry.y.count; y++) {
        struct convolution sums = vertical_pass(resampler, y);
        sums.count = direct;
        sums.src = from.first;
        sums.tap_stride = 4 * w;
        sums.dst = summed;
        sums.dst_stride = rows.stride;
        sums.elements = at->summed_elements;
        kernels->convolve_planes(&sums, from.stride);
        if (direct < planes->count) {
            sums.count = planes->count - direct;
            sums.src = planes->range->scratch + at->staged;
            sums.dst += direct * rows.stride;
            kernels->convolve_planes(&sums, resampler->source.stored.h * sums.tap_stride);
        }
        transpose_floats(planes, rows, round_up(w, 4), at->between);
        sum_horizontally(planes, at->between, 0, at->outputs, y);
    }
}

static void sum_float_planes(const struct planes *planes)
{
    const struct view *stored = &planes->resampler->source.stored;
    const struct float_rows from = float_planes(planes);
    if (planes->scratch->summed_elements) {
        pool_planes(planes, from);
        return;
    }
    transpose_floats(planes, from, stored->h * stored->w, planes->scratch->inputs);
    sum_transposed(planes);
}

static void sum_byte_planes(const struct planes *planes)
{
    transpose_byte_planes(planes);
    sum_transposed(planes);
}

static void deliver_byte_planes(const struct planes *planes)
{
    const struct geometry *geometry = &planes->resampler->geometry;
    const int64_t pixels = geometry->y.count * geometry->x.count;
    const struct transposition shape = {
        .count = pixels, .columns = planes->count, .to_step = pixels};
    transpose_bytes(planes, sink_pixels(planes->range->sink, planes->first, 0, 0),
                    planes->range->scratch + planes->scratch->outputs, shape, planes->height,
                    pixels);
}

/* The planes lie end to end in the sink, so they go there as one long row. */
static void deliver_float_planes(const struct planes *planes)
{
    const struct resampler *resampler = planes->resampler;
    const struct row_range *range = planes->range;
    const struct plane_band *at = planes->scratch;
    const int64_t pixels = resampler->geometry.y.count * resampler->geometry.x.count;
    const struct band band = {.rows = planes->count,
                              .elements = pixels,
                              .columns = range->scratch + at->outputs,
                              .column_bytes = 4 * planes->height};
    const bool direct = writes_directly(resampler, range->sink);
    uint8_t *sums =
        direct ? sink_pixels(range->sink, planes->first, 0, 0) : range->scratch + at->staged;
    if (pixels == 1) {
        memcpy(sums, band.columns, 4 * (size_t)planes->count);
    } else {
        resampler->kernels->convolution.floats.to_rows(&band, range->scratch + at->rows,
                                                       at->row_stride);
        quern_copy_pixels(sums, 4 * pixels, range->scratch + at->rows, at->row_stride,
                          planes->count, 4 * pixels);
    }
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

/* A transposition reads or writes so many planes at once that the hardware's prefetcher follows
 * none. Pooling reads them in order. */
static void look_ahead(struct planes *planes, struct prefetch_cursor *inputs,
                       struct prefetch_cursor *outputs)
{
    const struct resampler *resampler = planes->resampler;
    const struct convolution_state *state = &resampler->convolution;
    const struct row_range *range = planes->range;
    const struct view *stored = &resampler->source.stored;
    const int64_t stride = stored->plane_stride;
    if (!state->large || planes->scratch->summed_elements ||
        stride != stored->h * stored->row_stride)
        return;
    const int64_t steps =
        state->horizontal_first ? state->source_row_count : resampler->geometry.y.count;
    const uint8_t *next = range->image + (planes->first + planes->count) * stride;
    const int64_t bytes = min64(planes->count * stride, range->readable_end - next);
    *inputs = prefetch_cursor_of(next, 1, 0, bytes, steps);
    *outputs = prefetch_cursor_of(sink_pixels(range->sink, planes->first, 0, 0), 1, 0,
                                  planes->count * range->sink->addressing->plane_stride, steps);
    planes->inputs_ahead = inputs;
    planes->outputs_ahead = outputs;
}

bool quern_convolve_across_planes(const struct resampler *resampler, const struct row_range *range)
{
    const struct plane_band *scratch = &resampler->convolution.plane_band;
    if (!scratch->planes || range->planes < least_planes(resampler) ||
        !fills_dense_planes(resampler, range))
        return false;
    const bool floats = sums_floats(resampler);
    const int64_t end = range->plane + range->planes;
    struct prefetch_cursor inputs;
    struct prefetch_cursor outputs;
    struct planes planes = {resampler, range, scratch, .first = range->plane};
    for (; planes.first < end; planes.first += planes.count) {
        planes.count = min64(scratch->planes, end - planes.first);
        planes.height = round_up(planes.count, resampler->kernels->vector_bytes / (floats ? 4 : 1));
        look_ahead(&planes, &inputs, &outputs);
        (floats ? sum_float_planes : sum_byte_planes)(&planes);
        (floats ? deliver_float_planes : deliver_byte_planes)(&planes);
    }
    return true;
}

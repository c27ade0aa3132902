/* Runs a convolution's two passes over a plane, a strip of columns at a time, so that what lies
 * between the passes is a few rows of a strip and never an image. */
#include <string.h>

#include "resample/convolution_strip.h"

/* Where the last pass should leave some of row y: in the sink, if nothing more is to be done. */
static uint8_t *room_for_sums(const struct strip *strip, int64_t y, int64_t x)
{
    const struct sink *sink = strip->range->sink;
    return writes_directly(strip->resampler, sink) ? sink_pixels(sink, strip->plane, y, x)
                                                   : strip->range->scratch + strip->state->summed;
}

static inline void deliver(const struct strip *strip, int64_t y, int64_t x, int64_t count,
                           uint8_t *sums)
{
    const struct resampler *resampler = strip->resampler;
    const struct sink *sink = strip->range->sink;
    if (!writes_directly(resampler, sink))
        quern_resampler_deliver(resampler, sink, (struct segment){strip->plane, y, x, count}, sums);
    else if (sums != sink_pixels(sink, strip->plane, y, x))
        memcpy(sink_pixels(sink, strip->plane, y, x), sums,
               (size_t)(count * pixel_bytes(&resampler->result)));
}

/* ---- Vertical first ---- */

/* The rows of a band's windows are staged a few columns at a time. */
static void sum_staged_rows(const struct strip *strip, struct convolution sums)
{
    const struct convolution_state *state = strip->state;
    const struct window last = sums.windows[sums.count - 1];
    uint8_t *staged = strip->range->scratch + state->staged;
    uint8_t *inputs = sums.dst;
    sums.src = staged;
    sums.origin = sums.windows->first;
    sums.tap_stride = state->staged_stride;
    for (int64_t x = 0; x < strip->columns.inputs; x += state->staged_inputs) {
        struct segment segment = {strip->plane, 0, strip->columns.first + x,
                                  min64(strip->columns.inputs - x, state->staged_inputs)};
        for (int64_t i = sums.origin; i < last.first + last.count; i++) {
            segment.y = state->source_rows[i];
            quern_source_stage(&strip->resampler->source, strip->range->image, segment,
                               staged + (i - sums.origin) * state->staged_stride);
        }
        sums.dst = inputs + x * state->pitch * state->input_size;
        sums.elements = input_elements(strip, segment.pixels);
        strip->convolve(&sums);
    }
}

/* Makes a band of the strip's rows. */
static void sum_source_rows(const struct strip *strip, int64_t y, int64_t count, uint8_t *dst,
                            int64_t dst_stride)
{
    const struct row_source *source = &strip->resampler->source;
    struct convolution sums = pass_of(&strip->state->vertical, y, count);
    sums.dtype = source->rows.dtype;
    sums.dst = dst;
    sums.dst_stride = dst_stride;
    if (source->staged) {
        sum_staged_rows(strip, sums);
        return;
    }
    sums.src = stored_pixels(source, strip->range->image,
                             (struct segment){strip->plane, 0, strip->columns.first, 0});
    sums.tap_stride = source->stored.row_stride;
    /* Of rows that may be cached, only floats gain from a prefetch, unless they share a set. */
    if (strip->state->large ||
        (strip->state->vertical.sum == SUM_FLOAT && !rows_conflict(&source->stored)))
        sums.table_end = strip->state->vertical.windows + strip->resampler->geometry.y.count;
    sums.elements = input_elements(strip, strip->columns.inputs);
    strip->convolve(&sums);
}

/* Moves on by rows of the range, as far as the first of the next plane. */
static void skip_rows(struct strip *strip, int64_t *y, int64_t count)
{
    *y += count;
    if (*y == strip->range->end) {
        *y = strip->range->begin;
        strip->plane++;
    }
}

/* Sums a band from row `*y` of the strip's plane on, and moves past it. It goes on into the next
 * plane, so that small ones fill it too. */
static int64_t sum_band(struct strip *strip, int64_t *y)
{
    const struct convolution_state *state = strip->state;
    const struct row_range *range = strip->range;
    int64_t filled = 0;
    while (filled < state->band_rows && strip->plane < range->plane + range->planes) {
        const int64_t count = min64(state->band_rows - filled, range->end - *y);
        sum_source_rows(strip, *y, count,
                        range->scratch + state->inputs + filled * state->input_stride,
                        state->input_stride);
        skip_rows(strip, y, count);
        filled += count;
    }
    return filled;
}

/* Makes and delivers `count` outputs from x on, in a band that starts at row y of the strip's
 * plane. */
static void finish_band(struct strip strip, const struct band_rows *rows, int64_t y, int64_t x,
                        int64_t count)
{
    const struct convolution_state *state = strip.state;
    uint8_t *dst =
        state->transposes ? strip.range->scratch + state->outputs : room_for_sums(&strip, y, x);
    quern_convolve_horizontally(&strip, rows, x, count, dst);
    for (int64_t i = 0; i < rows->count; i++) {
        deliver(&strip, y, x, count, dst + i * state->output_stride);
        skip_rows(&strip, &y, 1);
    }
}

/* Takes all of the range's planes. */
static void run_vertical_first(const struct strip *strip)
{
    const struct convolution_state *state = strip->state;
    const struct row_range *range = strip->range;
    const int64_t end = strip->columns.x + strip->columns.count;
    struct strip next = *strip;
    struct band_rows rows;
    rows.next = NULL;
    for (int64_t i = 0; i < state->band_rows; i++)
        rows.starts[i] = range->scratch + state->inputs + i * state->input_stride;
    for (int64_t next_y = range->begin; next.plane < range->plane + range->planes;) {
        const struct strip band = next;
        const int64_t y = next_y;
        rows.count = sum_band(&next, &next_y);
        /* Those sums serve all the outputs that they can, however much the rows are enlarged. */
        for (int64_t x = strip->columns.x; x < end; x += state->strip_outputs)
            finish_band(band, &rows, y, x, min64(end - x, state->strip_outputs));
    }
}

static void run_vertical_alone(const struct strip *strip)
{
    const struct sink *sink = strip->range->sink;
    /* One row needs no stride, but a kernel prefetches by it. */
    const int64_t stride =
        writes_directly(strip->resampler, sink) ? sink->addressing->row_stride : 0;
    for (int64_t y = strip->range->begin; y < strip->range->end; y++) {
        uint8_t *sums = room_for_sums(strip, y, strip->columns.x);
        sum_source_rows(strip, y, 1, sums, stride);
        deliver(strip, y, strip->columns.x, strip->columns.count, sums);
    }
}

/* ---- Horizontal first ---- */

/* Adds the next band of filtered rows to the ring. The ring does not wrap: when it is full, the
 * few rows that are still needed, from `needed` on, move to its start. */
static void extend_ring(const struct strip *strip, struct carry *carry, int64_t needed)
{
    const struct convolution_state *state = strip->state;
    const struct row_source *source = &strip->resampler->source;
    const struct row_range *range = strip->range;
    uint8_t *ring = range->scratch + state->outputs;
    if (carry->ring_end - carry->ring_begin + state->band_rows > state->ring_rows) {
        memmove(ring, ring + (needed - carry->ring_begin) * state->output_stride,
                (size_t)((carry->ring_end - needed) * state->output_stride));
        carry->ring_begin = needed;
    }
    struct band_rows rows;
    rows.count = min64(state->band_rows, state->source_row_count - carry->ring_end);
    for (int64_t i = 0; i < rows.count; i++) {
        struct segment segment = {strip->plane, state->source_rows[carry->ring_end + i],
                                  strip->columns.first, strip->columns.inputs};
        uint8_t *staged =
            source->staged ? range->scratch + state->inputs + i * state->input_stride : NULL;
        if (staged)
            quern_source_stage(source, range->image, segment, staged);
        rows.starts[i] = staged ? staged : stored_pixels(source, range->image, segment);
    }
    const int64_t next = carry->ring_end + rows.count;
    rows.next = next == state->source_row_count || source->sparse
                    ? NULL
                    : stored_pixels(source, range->image,
                                    (struct segment){strip->plane, state->source_rows[next],
                                                     strip->columns.first, 0});
    quern_convolve_horizontally(strip, &rows, strip->columns.x, strip->columns.count,
                                ring +
                                    (carry->ring_end - carry->ring_begin) * state->output_stride);
    carry->ring_end += rows.count;
}

/* How many rows from y on make a row group; 1 if there is none. */
static int64_t group_rows_at(const struct strip *strip, int64_t y)
{
    const struct window *windows = strip->state->vertical.windows + y;
    const int64_t most = min64(strip->state->group_rows, strip->range->end - y);
    int64_t count = 1;
    while (count < most && windows[count].first == windows->first &&
           windows[count].count == windows->count)
        count++;
    return count;
}

/* How many rows from y on have all of their taps in the ring; `most` at most. */
static int64_t ready_rows(const struct strip *strip, const struct carry *carry, int64_t y,
                          int64_t most)
{
    const struct window *windows = strip->state->vertical.windows + y;
    most = min64(most, strip->range->end - y);
    int64_t count = 1;
    while (count < most && windows[count].first + windows[count].count <= carry->ring_end)
        count++;
    return count;
}

/* The vertical pass for row y, but for where it goes. */
ALWAYS_INLINE struct convolution ring_pass(const struct strip *strip, const struct carry *carry,
                                           int64_t y)
{
    struct convolution sums = pass_of(&strip->state->vertical, y, 1);
    sums.src = strip->range->scratch + strip->state->outputs;
    sums.origin = carry->ring_begin;
    sums.tap_stride = strip->state->output_stride;
    sums.elements = strip->columns.count * strip->channels;
    return sums;
}

/* Makes some rows from y on out of the ring, and returns how many. */
static int64_t sum_ring_rows(const struct strip *strip, const struct carry *carry, int64_t y)
{
    const struct convolution_state *state = strip->state;
    const struct resampler *resampler = strip->resampler;
    const struct sink *sink = strip->range->sink;
    const bool direct = writes_directly(resampler, sink);
    struct convolution sums = ring_pass(strip, carry, y);
    sums.dst = room_for_sums(strip, y, strip->columns.x);
    sums.dst_stride = direct ? sink->addressing->row_stride : state->summed_stride;
    if (state->group_rows > 1 && sums.elements >= LEAST_GROUP_ELEMENTS) {
        sums.count = group_rows_at(strip, y);
        resampler->kernels->convolution.convolve_group(&sums);
    } else {
        sums.count = direct ? ready_rows(strip, carry, y, INT64_MAX) : 1;
        strip->convolve(&sums);
    }
    for (int64_t i = 0; !direct && i < sums.count; i++)
        deliver(strip, y + i, strip->columns.x, strip->columns.count,
                sums.dst + i * sums.dst_stride);
    return sums.count;
}

/* Whether short rows lie end to end in the sink, and cannot be summed there in whole vectors. */
static bool joins_rows(const struct strip *strip)
{
    const struct resampler *resampler = strip->resampler;
    const struct sink *sink = strip->range->sink;
    const int64_t row_bytes = strip->columns.count * pixel_bytes(&resampler->result);
    const bool partial =
        resampler->sum_dtype == QUERN_U8 && row_bytes < resampler->kernels->vector_bytes;
    return strip->columns.count == resampler->geometry.x.count &&
           strip->columns.count * strip->channels <= MOST_JOINED_ELEMENTS &&
           sink_is_direct(sink, &resampler->result) && sink->addressing->row_stride == row_bytes &&
           (partial || !writes_directly(resampler, sink));
}

/* The same for those, which are delivered as one long row. Bytes are summed in whole vectors, and
 * the next row overwrites what is too much. */
static int64_t sum_joined_rows(const struct strip *strip, const struct carry *carry, int64_t y)
{
    const bool bytes = strip->resampler->sum_dtype == QUERN_U8;
    struct convolution sums = ring_pass(strip, carry, y);
    sums.dst = strip->range->scratch + strip->state->summed;
    sums.dst_stride = sums.elements * (bytes ? 1 : 4);
    sums.count = ready_rows(strip, carry, y, JOINED_BYTES / sums.dst_stride);
    if (bytes)
        sums.elements = max64(sums.elements, strip->resampler->kernels->vector_bytes);
    strip->convolve(&sums);
    deliver(strip, y, 0, sums.count * strip->columns.count, sums.dst);
    return sums.count;
}

static void run_horizontal_first(const struct strip *strip)
{
    const struct convolution_state *state = strip->state;
    const struct row_range *range = strip->range;
    const uint8_t *plane =
        range->image + strip->plane * strip->resampler->source.stored.plane_stride;
    struct carry *carry = (struct carry *)range->scratch;
    struct window first = state->vertical.windows[range->begin];
    if (carry->plane != plane || first.first < carry->ring_begin || first.first > carry->ring_end)
        carry->ring_begin = carry->ring_end = first.first;
    /* Delivering may change a row where it lies. */
    carry->plane = !state->one_pass && strip->columns.count == strip->resampler->geometry.x.count
                       ? plane
                       : NULL;
    const bool joins = joins_rows(strip);
    for (int64_t y = range->begin; y < range->end;) {
        const struct window window = state->vertical.windows[y];
        while (carry->ring_end < window.first + window.count)
            extend_ring(strip, carry, window.first);
        if (state->one_pass)
            deliver(strip, y++, strip->columns.x, strip->columns.count,
                    range->scratch + state->outputs +
                        (window.first - carry->ring_begin) * state->output_stride);
        else
            y += joins ? sum_joined_rows(strip, carry, y) : sum_ring_rows(strip, carry, y);
    }
}

void quern_convolution_run(const struct resampler *resampler, const struct row_range *range)
{
    const struct convolution_state *state = &resampler->convolution;
    const int64_t width = resampler->geometry.x.count;
    if (quern_convolve_across_planes(resampler, range))
        return;
    void (*const run)(const struct strip *) = state->horizontal_first ? run_horizontal_first
                                              : state->one_pass       ? run_vertical_alone
                                                                      : run_vertical_first;
    struct strip strip = {
        .resampler = resampler,
        .state = state,
        .range = range,
        .convolve = resampler->kernels->convolution.convolve[state->vertical.sum],
        .channels = resampler->source.rows.channels,
    };
    const int64_t planes = run == run_vertical_first ? 1 : range->planes;
    for (strip.plane = range->plane; strip.plane < range->plane + planes; strip.plane++) {
        for (int64_t x = 0; x < width; x += strip.columns.count) {
            strip.columns = span_from(state->horizontal.windows, x, width, state->strip_inputs,
                                      run == run_vertical_first ? width : state->strip_outputs);
            run(&strip);
        }
    }
}

/* What a convolution's passes know about the strip of columns that they are making. */
#ifndef QUERN_RESAMPLE_CONVOLUTION_STRIP_H
#define QUERN_RESAMPLE_CONVOLUTION_STRIP_H

#include "resample/resampler.h"

/* Rows of up to so many elements may be delivered together, in up to so many bytes of sums. */
enum { MOST_JOINED_ELEMENTS = 64, JOINED_BYTES = 2048 };

/* Small planes of floats that shrink by so much are summed vertically before they are transposed.
 */
enum { LEAST_POOLED_ROWS = 4 };

/* Outputs [x, x + count) of a row, which need inputs [first, first + inputs). */
struct column_span {
    int64_t x, count, first, inputs;
};

struct strip {
    const struct resampler *resampler;
    const struct convolution_state *state;
    const struct row_range *range;
    convolve_fn *convolve; /* for the vertical pass */
    int64_t plane, channels;
    struct column_span columns;
};

/* The rows of a strip that take the horizontal pass together, each from the strip's first input. */
struct band_rows {
    const uint8_t *starts[WIDEST_VECTOR];
    int64_t count;
    const uint8_t *next; /* where the next band starts in the caller's memory; or NULL */
};

/* Makes `count` of the strip's outputs from `x` on, in rows at `dst` that lie output_stride apart.
 */
void quern_convolve_horizontally(const struct strip *strip, const struct band_rows *rows, int64_t x,
                                 int64_t count, uint8_t *dst);

/* Whether planes may be convolved a band at a time, which takes plain windows: no quads or runs. */
bool quern_has_small_planes(const struct resampler *resampler);

/* Lays out the plan's `plane_band`, if its planes are small. */
void quern_size_plane_band(struct resampler *resampler, struct arena *scratch);

/* Makes a range of small planes a band at a time. Returns false, having done nothing, if the plan
 * or the range does not suit that. */
bool quern_convolve_across_planes(const struct resampler *resampler, const struct row_range *range);

/* As many outputs from `x` on as both limits allow. */
static inline struct column_span span_from(const struct window *windows, int64_t x, int64_t end,
                                           int64_t most_inputs, int64_t most_outputs)
{
    int64_t first = windows[x].first;
    int64_t last = x;
    int64_t above = min64(end, x + most_outputs);
    /* All of them usually fit, so that is tried first. */
    for (int64_t tried = above - 1; above - last > 1; tried = (last + above) / 2) {
        if (windows[tried].first + windows[tried].count - first <= most_inputs)
            last = tried;
        else
            above = tried;
    }
    return (struct column_span){x, last + 1 - x, first,
                                windows[last].first + windows[last].count - first};
}

static inline struct convolution pass_of(const struct window_table *table, int64_t first,
                                         int64_t count)
{
    const enum sum sum = table->sum;
    return (struct convolution){.windows = table->windows + first,
                                .count = count,
                                .weights = table->weights,
                                .shift = table->shift + (sum == SUM_FROM_Q6 ? Q6_BITS
                                                         : sum == SUM_TO_Q6 ? -Q6_BITS
                                                                            : 0),
                                .dtype = sum == SUM_FLOAT     ? QUERN_F32
                                         : sum == SUM_FROM_Q6 ? QUERN_I16
                                                              : QUERN_U8};
}

static inline int64_t input_elements(const struct strip *strip, int64_t inputs)
{
    return (inputs - 1) * strip->state->pitch + strip->channels;
}

#endif

/* The kernels of the filters that have many taps.
 *
 * A kernel only ever sums runs of memory that lie a stride apart, so it serves both axes.
 * Vertically those runs are rows. Horizontally they are pixels; where a pixel is narrower than a
 * vector, a band of rows is transposed first, so that a run is one pixel of every row. */
#ifndef QUERN_SIMD_CONVOLUTION_CONVOLUTION_H
#define QUERN_SIMD_CONVOLUTION_CONVOLUTION_H

#include <quern/quern.h>

#include "base/util.h"
#include "simd/cpu.h"

enum sum {
    SUM_FLOAT,   /* any dtype to f32; a float per tap */
    SUM_FIXED16, /* u8 to u8; an int16 per tap */
    /* u8 to u8. A weight is 2^16 * high + low. Per two taps there are the two lows as int16s, then
     * the two highs as int8s, twice. The highs' sum only counts modulo 2^16, so bytes will do. */
    SUM_FIXED22,
    /* With SUM_FIXED16's weights: u8 to int16s that keep Q6_BITS of fraction, and those to u8. */
    SUM_TO_Q6,
    SUM_FROM_Q6,
    SUM_COUNT
};

/* A longer float sum is made of partial sums of this many taps, added with Kahan's compensation. */
enum { PARTIAL_SUM = 32, Q6_BITS = 6 };

/* Where taps are summed four at a time, a weight is negated, and cut into this many signed bytes,
 * from the lowest. An int32 holds one such digit of each of the four. */
static inline int quad_digits(enum sum sum)
{
    return sum == SUM_FIXED22 ? 3 : 2;
}

/* One output's taps. Neither `first` nor `first + count` ever falls from one output to the next. */
struct window {
    int32_t first, count;
    uint32_t weights; /* where they start, in units of 4 bytes; an odd count is padded with a 0 */
    union {
        float bias; /* SUM_FLOAT starts from this: what the taps outside the image add up to */
        int32_t small_pairs; /* at each end, for SUM_FIXED22: pairs of taps whose highs are 0 */
    };
};

/* Memory that will be wanted later: `bytes` of each of some rows. Kernels prefetch a little of it
 * at each step, since a burst would fill the core's few buffers for misses and stall. */
struct prefetch_cursor {
    const uint8_t *at, *row_end;
    int64_t later_rows, row_stride, bytes, bytes_per_step;
};

static inline struct prefetch_cursor prefetch_cursor_of(const uint8_t *first, int64_t rows,
                                                        int64_t row_stride, int64_t bytes,
                                                        int64_t steps)
{
    return (struct prefetch_cursor){.at = first,
                                    .row_end = first + bytes,
                                    .later_rows = rows - 1,
                                    .row_stride = row_stride,
                                    .bytes = bytes,
                                    .bytes_per_step = ceil_div(bytes, max64(steps / rows, 1))};
}

ALWAYS_INLINE void prefetch_step(struct prefetch_cursor *ahead)
{
    if (!ahead)
        return;
    if (__builtin_expect(ahead->at >= ahead->row_end, 0)) {
        if (!ahead->later_rows)
            return;
        ahead->later_rows--;
        ahead->row_end += ahead->row_stride;
        ahead->at = ahead->row_end - ahead->bytes;
    }
    const uint8_t *line = ahead->at;
    ahead->at += ahead->bytes_per_step;
    do
        prefetch_to_l2(line, 0);
    while ((line += CACHE_LINE) < ahead->at);
}

/* How pairs of taps are summed: bits that the plan sets. */
enum pair_loop {
    PAIRS_RGB = 1,   /* a pixel is three vectors, and the pixels are dense */
    PAIRS_SMALL = 2, /* windows are long enough for their small_pairs to count */
    PAIR_LOOPS = 4
};

/* Output i is `elements` sums, written at dst + i * dst_stride. Tap j of those is the run at
 * src + (j - origin) * tap_stride. No byte outside the runs is touched. */
struct convolution {
    const struct window *windows;
    int64_t count;
    const void *weights;
    int shift; /* the fraction bits that a fixed-point sum drops */
    quern_dtype dtype;
    const uint8_t *src;
    int64_t origin, tap_stride;
    uint8_t *dst;
    int64_t dst_stride, elements;
    enum pair_loop pair_loop;
    struct prefetch_cursor *ahead; /* or NULL; each output is a step */
    /* Given the end of the table, a sum of source rows prefetches the runs that the next one adds.
     */
    const struct window *table_end;
};

static inline const uint8_t *first_tap(const struct convolution *job, struct window window)
{
    return job->src + (window.first - job->origin) * job->tap_stride;
}

/* How the bytes of two neighbouring pixels are brought together. */
enum pairing {
    AS_THEY_LIE,   /* pixels of one byte */
    SHUFFLE_SIX,   /* a lane holds whole pairs of pixels, which make up to six columns */
    SHUFFLE,       /* or up to eight */
    ZIP_TWO_LOADS, /* a pixel is over half a lane */
    PAIRINGS
};

static inline enum pairing pairing_for(int64_t pitch)
{
    const int64_t pairs = LANE_BYTES / 2;
    if (pitch == 1 || pitch > pairs)
        return pitch == 1 ? AS_THEY_LIE : ZIP_TWO_LOADS;
    return pairs / pitch * pitch <= 6 ? SHUFFLE_SIX : SHUFFLE;
}

/* Some rows, and the same elements stored column by column.
 *
 * Bytes are multiplied two taps at a time, so their columns have 16 bits for each row. On the way
 * in, those are one channel of an even pixel and of the next. On the way out, they are a level
 * that is not yet saturated. A tier that multiplies four taps at a time takes in quads instead: one
 * channel of four pixels, in 32 bits. */
struct band {
    int64_t rows, elements;
    uint8_t *columns;
    int64_t column_bytes; /* whole vectors; those of missing rows hold anything */
    /* For bytes on the way in: from pixel to pixel, and how many may be read from any row. */
    int64_t pitch, readable;
    enum pairing pairing;
};

enum { SPARE_COLUMNS = 16 };

/* Both need room for SPARE_COLUMNS more. */
struct band_kernels {
    /* Reads `elements` from each of rows[i] + offset. */
    void (*to_columns)(const struct band *band, const uint8_t *const *rows, int64_t offset);
    /* May write a whole band of rows, and their slack. */
    void (*to_rows)(const struct band *band, uint8_t *dst, int64_t dst_stride);
};

enum { MOST_QUAD_PITCH = 4 };

enum { LEAST_GROUP_ELEMENTS = WIDEST_VECTOR / 2 };

typedef void convolve_fn(const struct convolution *job);

struct convolution_kernels {
    convolve_fn *convolve[SUM_COUNT];
    /* Only the vector tiers have the rest. This makes a row group of f32: outputs whose windows are
     * the same runs, which it then loads only once. */
    convolve_fn *convolve_group;
    /* Output i is the first window of plane i. For f32, in runs of a vector or more. */
    void (*convolve_planes)(const struct convolution *job, int64_t plane_stride);
    /* These sum the columns of a band of bytes: windows start at even pixels, `tap_stride` is half
     * the way from a pair to the next, and a run is two vectors or more. The columns of SUM_FROM_Q6
     * hold single pixels, so its windows may start at any. */
    convolve_fn *convolve_pairs[SUM_COUNT];
    struct band_kernels floats, bytes, q6;
    /* Only with VNNI: the same for quads, of pixels that lie up to MOST_QUAD_PITCH apart. */
    convolve_fn *convolve_quads[SUM_COUNT];
    void (*to_quad_columns)(const struct band *band, const uint8_t *const *rows, int64_t offset);
};

#endif

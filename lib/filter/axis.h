/* How one axis's outputs map onto its source pixels. Every position, window and cost starts here.
 */
#ifndef QUERN_FILTER_AXIS_H
#define QUERN_FILTER_AXIS_H

#include <math.h>
#include <quern/quern.h>

#include "base/util.h"
#include "simd/weights/weights.h"

/* Any longer step leaves the image at once, and this one cannot overflow a position. */
#define LONGEST_STEP 0x1p60

struct axis {
    int64_t n, m;         /* source pixels and outputs */
    double offset, span;  /* the part of the source that the outputs cover, in pixels */
    int64_t first, count; /* the outputs that are wanted */
    quern_coords coords;  /* half pixel, align corners or asymmetric */
    double factor;        /* the caller's scale factor; 0 where the span rules */
    bool constant_border; /* then a tap may be -1 or n */
    quern_nearest_mode nearest_mode;
    double widening; /* of an antialiased filter; 0 where the step rules */
    bool reversed;   /* output i is written at m - 1 - i */
    /* Some frameworks treat an axis by what the other is like. */
    bool vertical;
    int64_t other_m;
};

/* Source pixels per output, a scale factor aside. */
static inline double axis_step(const struct axis *axis)
{
    return axis->span / (double)axis->m;
}

static inline bool axis_enlarges(const struct axis *axis)
{
    return (double)axis->m > axis->span;
}

/* Output i is pixel offset + i, a scale factor aside. */
static inline bool axis_keeps_size(const struct axis *axis)
{
    return (double)axis->m == axis->span && (double)(int64_t)axis->offset == axis->offset;
}

/* Output i lies at offset + (i * step + start) / unit. Where whole sizes rule, all are whole
 * numbers, and all that is computed from them stays below 2^53. */
struct ratio {
    double step, start, unit;
};

static inline struct ratio axis_ratio(const struct axis *axis)
{
    if (axis->coords == QUERN_ALIGN_CORNERS)
        return (struct ratio){fmax(axis->span - 1, 0), 0, (double)max64(axis->m - 1, 1)};
    bool scaled = axis->factor > 0;
    double in = scaled ? 1 : axis->span;
    double out =
        scaled ? fmin(fmax(axis->factor, 1 / LONGEST_STEP), LONGEST_STEP) : (double)axis->m;
    if (axis->coords == QUERN_ASYMMETRIC)
        return (struct ratio){in, 0, out};
    return (struct ratio){2 * in, in - out, 2 * out};
}

/* Whether the outputs cover whole pixels of the image, with no scale factor. */
static inline bool axis_has_whole_sizes(const struct axis *axis)
{
    return axis->factor == 0 && axis->offset >= 0 && axis->offset + axis->span <= (double)axis->n &&
           (double)(int64_t)axis->offset == axis->offset &&
           (double)(int64_t)axis->span == axis->span;
}

/* Moves a position by the offset. A scale factor such as 0.1 is itself rounded, so a position that
 * misses a whole pixel by no more than that error is the pixel. Whole sizes need no such help. */
static inline double axis_locate(const struct axis *axis, double position)
{
    if (axis->factor == 0 && axis->offset == 0 && axis->span == (double)axis->n)
        return position;
    position += axis->offset;
    double whole = nearest_whole(position);
    return fabs(position - whole) <= (fabs(position) + 1) * 0x1p-50 ? whole : position;
}

static inline double axis_position(const struct axis *axis, struct ratio ratio, int32_t i)
{
    return axis_locate(axis, ((double)i * ratio.step + ratio.start) / ratio.unit);
}

/* How many outputs lie before `limit`. Positions never fall. */
static inline int64_t axis_outputs_before(const struct axis *axis, double limit)
{
    const struct ratio ratio = axis_ratio(axis);
    int64_t low = 0;
    for (int64_t high = axis->m; low < high;) {
        int64_t middle = (low + high) / 2;
        if (axis_position(axis, ratio, (int32_t)middle) < limit)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Wants no outputs but those of [begin, end). */
static inline void axis_narrow(struct axis *axis, int64_t begin, int64_t end)
{
    end = min64(end, axis->first + axis->count);
    axis->first = max64(axis->first, begin);
    axis->count = max64(end - axis->first, 0);
}

/* ---- In float32, as PyTorch, TensorFlow, TFLite, ONE and ACL have it. They take no offset. ----
 */

static inline float axis_float_step(const struct axis *axis)
{
    if (axis->coords == QUERN_ALIGN_CORNERS)
        return axis->m > 1 ? (float)(axis->span - 1) / (float)(axis->m - 1) : 0;
    return axis->factor > 0 ? (float)fmin(1 / axis->factor, LONGEST_STEP)
                            : (float)axis->span / (float)axis->m;
}

static inline float half_pixel_shift(const struct axis *axis)
{
    return axis->coords == QUERN_HALF_PIXEL ? 0.5F : 0;
}

#endif

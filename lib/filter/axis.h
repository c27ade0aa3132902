/* One axis of a resize, and each arithmetic's way of placing its outputs on its inputs. */
#ifndef QUERN_FILTER_AXIS_H
#define QUERN_FILTER_AXIS_H

#include <math.h>

#include "simd/two_tap/two_tap.h"

struct axis {
    int64_t n, m;         /* inputs and outputs */
    int64_t first, count; /* the outputs that are wanted */
    quern_coords coords;  /* never the default */
    double zoom;          /* the scale factor; 0 where the sizes rule */
    bool constant_border; /* then a tap may be -1 or n */
    /* Some frameworks treat an axis by what the other is like. */
    bool vertical;
    int64_t other_m;
};

/* Gives each wanted output its taps, with the second one's share `t` in weight.f64. */
typedef void place_fn(const struct axis *axis, struct tap *taps);

place_fn quern_place_identity;
place_fn quern_place_exact, quern_place_exact_nearest;
place_fn quern_place_pytorch, quern_place_pytorch_quantized, quern_place_pytorch_nearest;
place_fn quern_place_float, quern_place_float_nearest;
place_fn quern_place_tflite_q10, quern_place_one_q10;
place_fn quern_place_acl, quern_place_acl_nearest;
place_fn quern_place_opencv, quern_place_opencv_nearest, quern_place_opencv_halves;
place_fn quern_place_pillow_nearest;

/* Output i lies at (i * step + start) / unit. Where the sizes rule, all three are whole numbers,
 * and all that is computed from them stays below 2^53. */
struct ratio {
    double step, start, unit;
};

struct ratio quern_exact_ratio(const struct axis *axis);

/* A scale factor such as 0.1 is itself rounded, so a position that misses a whole pixel by no more
 * than that error is the pixel. Sizes alone give exact quotients. */
static inline double snap_to_pixel(const struct axis *axis, double position)
{
    if (axis->zoom == 0)
        return position;
    double whole = rint(position);
    return fabs(position - whole) <= (fabs(position) + 1) * 0x1p-50 ? whole : position;
}

/* The pixel at or before output i, and the fraction beyond it. Both stop `margin` pixels outside
 * the image. */
static inline int64_t exact_position(const struct axis *axis, struct ratio ratio, int64_t i,
                                     int64_t margin, double *t)
{
    double above = (double)i * ratio.step + ratio.start;
    double position = snap_to_pixel(axis, above / ratio.unit);
    *t = 0;
    if (position <= (double)-margin)
        return -margin;
    if (position >= (double)(axis->n - 1 + margin))
        return axis->n - 1 + margin;
    int64_t whole = (int64_t)position - (position < 0 && position != (double)(int64_t)position);
    if (position == (double)whole)
        return whole;
    double rest = (above - (double)whole * ratio.unit) / ratio.unit;
    *t = rest < 0 ? 0 : rest < 1 ? rest : 1; /* a scale factor's rounding may stray outside */
    return whole;
}

/* OpenCV's source pixels per output pixel. */
double quern_opencv_step(const struct axis *axis);

#endif

/* Works out the weights of many windows at once. A window has too few taps to fill vectors, so each
 * has a lane of its own, in which its arithmetic keeps the order that its framework has. */
#ifndef QUERN_SIMD_WEIGHTS_WEIGHTS_H
#define QUERN_SIMD_WEIGHTS_WEIGHTS_H

#include "base/util.h"

enum { MOST_LANES = 32 };

/* Tap j of lane k is pixel first[k] + j, and its weight is weights[j * lanes + k]. */
struct window_lanes {
    int32_t lanes;
    int32_t taps; /* that each lane has room for; those beyond its count must end up as 0 */
    int32_t first[MOST_LANES], count[MOST_LANES];
    double middle[MOST_LANES]; /* where distances count from, in the ruler's units */
    double total[MOST_LANES];  /* of the weights, before they were normalized */
    double *weights;
};

/* A tap's distance is (pixel * unit - middle + shift) * squeeze / width, rounded at each step. */
struct ruler {
    double unit, shift, squeeze, width;
};

/* A filter's function of the distance. */
enum curve {
    CURVE_TRIANGLE,
    CURVE_CUBIC,
    CURVE_BOX,
    CURVE_LANCZOS3,
    CURVE_NEAR_LANCZOS3, /* without libm, and within NEAR_ULPS of it */
    CURVES
};

enum { NEAR_ULPS = 16 };

struct weight_kernels {
    /* Fills the weights with distances. */
    void (*measure)(struct window_lanes *windows, struct ruler ruler);
    /* Replaces distances by weights. */
    void (*weigh[CURVES])(double *values, int64_t count, double cubic_a);
    /* Clears the taps beyond each window, and makes the rest add up to 1. */
    void (*normalize)(struct window_lanes *windows);
    /* Whether normalized weights of CURVE_NEAR_LANCZOS3 are sure to round as CURVE_LANCZOS3's do:
     * to floats, or else to any fixed point of up to 22 bits. */
    bool (*round_alike)(const struct window_lanes *windows, bool to_floats);

    double (*largest)(const double *weights, int64_t count); /* or 0 */
    void (*to_floats)(const double *weights, int64_t count, float *to);
    void (*to_fixed)(const double *weights, int64_t count, int shift, int32_t *to);
};

/* As rint() below 2^51, in a form that vectorizes on a baseline x86-64. */
static inline double nearest_whole(double value)
{
    return value + 0x1.8p52 - 0x1.8p52;
}

#endif

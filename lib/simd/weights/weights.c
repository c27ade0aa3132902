/* Plain C in loops that the compiler vectorizes, so this one file is the reference and every tier.
 * Each filter has its operations in the order that Pillow and PyTorch have them. */
#include "simd/weights/weights.h"

#include <math.h>
#include <string.h>

#ifdef TIER
#include "simd/install.h"
#else
#include "simd/kernels.h"
#define TIERED(name) name##_scalar
#endif

/* ---- Curves ---- */

static void weigh_triangle(double *x, int64_t count, double cubic_a)
{
    (void)cubic_a;
    for (int64_t j = 0; j < count; j++)
        x[j] = fabs(x[j]) < 1 ? 1 - fabs(x[j]) : 0;
}

static void weigh_cubic(double *x, int64_t count, double a)
{
    for (int64_t j = 0; j < count; j++) {
        const double r = fabs(x[j]);
        const double inner = ((a + 2) * r - (a + 3)) * r * r + 1;
        const double outer = ((a * r - 5 * a) * r + 8 * a) * r - 4 * a;
        const double either = r < 1 ? inner : outer;
        x[j] = r < 2 ? either : 0;
    }
}

static void weigh_box(double *x, int64_t count, double cubic_a)
{
    (void)cubic_a;
    for (int64_t j = 0; j < count; j++)
        x[j] = ((x[j] > -0.5) & (x[j] <= 0.5)) ? 1 : 0;
}

static double sinc(double x)
{
    return x == 0 ? 1 : sin(x * M_PI) / (x * M_PI);
}

static void weigh_lanczos3(double *x, int64_t count, double cubic_a)
{
    (void)cubic_a;
    for (int64_t j = 0; j < count; j++)
        x[j] = x[j] >= -3 && x[j] < 3 ? sinc(x[j]) * sinc(x[j] / 3) : 0;
}

/* The sine of `angle - turns * pi`, which lies within pi / 2 of 0, by Taylor's series. M_PI times
 * up to 3 is exact, and so is the difference, which keeps the sine accurate next to its zeros. */
static inline double reduced_sine(double angle, double turns)
{
    const double pi_low = 0x1.1a62633145c07p-53;
    const double r = angle - turns * M_PI - turns * pi_low;
    const double r2 = r * r;
    const double r4 = r2 * r2;
    const double even =
        (((1 / 355687428096000.0 * r4 + 1 / 6227020800.0) * r4 + 1 / 362880.0) * r4 + 1 / 120.0) *
        r4;
    const double odd =
        (((1 / 121645100408832000.0 * r4 + 1 / 1307674368000.0) * r4 + 1 / 39916800.0) * r4 +
         1 / 5040.0) *
            r4 +
        1 / 6.0;
    return r + r * (even - odd * r2);
}

static void weigh_near_lanczos3(double *x, int64_t count, double cubic_a)
{
    (void)cubic_a;
    for (int64_t j = 0; j < count; j++) {
        const double r = fabs(x[j]) > 0x1p-40 ? fabs(x[j]) : 0x1p-40;
        const double turns = nearest_whole(r);
        const double angle = r * M_PI;
        const double third = r / 3 * M_PI;
        const double product =
            reduced_sine(angle, turns) * reduced_sine(third, turns > 1.5 ? 1 : 0);
        /* Each half turn changes the sign, and the two angles have an odd number if r has 1 or 2.
         */
        const double weight = fabs(turns - 1.5) > 1 ? product : -product;
        x[j] = ((x[j] >= -3) & (x[j] < 3)) ? weight / (angle * third) : 0;
    }
}

/* ---- Windows. A lone one is long, and has loops of its own, which go along its taps. ---- */

ALWAYS_INLINE void measure_lanes(struct window_lanes *restrict windows, double *restrict weights,
                                 int32_t lanes, struct ruler ruler)
{
    const int32_t taps = windows->taps;
    for (int32_t j = 0; j < taps; j++, weights += lanes) {
        for (int32_t k = 0; k < lanes; k++)
            weights[k] = ((windows->first[k] + j) * ruler.unit - windows->middle[k] + ruler.shift) *
                         ruler.squeeze;
    }
}

static void measure(struct window_lanes *windows, struct ruler ruler)
{
    double *weights = windows->weights;
    const int64_t count = (int64_t)windows->taps * windows->lanes;
    if (windows->lanes == 1)
        measure_lanes(windows, weights, 1, ruler);
    else
        measure_lanes(windows, weights, windows->lanes, ruler);
    for (int64_t i = 0; ruler.width != 1 && i < count; i++)
        weights[i] /= ruler.width;
}

ALWAYS_INLINE void normalize_lanes(struct window_lanes *restrict windows, double *restrict weights,
                                   int32_t lanes)
{
    const int32_t taps = windows->taps;
    double counts[MOST_LANES];
    double divisors[MOST_LANES];
    for (int32_t k = 0; k < lanes; k++) {
        counts[k] = windows->count[k];
        windows->total[k] = 0;
    }
    double *row = weights;
    for (int32_t j = 0; j < taps; j++, row += lanes) {
        for (int32_t k = 0; k < lanes; k++) {
            const double weight = row[k];
            row[k] = j < counts[k] ? weight : 0;
            windows->total[k] += row[k];
        }
    }
    for (int32_t k = 0; k < lanes; k++)
        divisors[k] = windows->total[k] != 0 ? windows->total[k] : 1;
    for (int32_t j = 0; j < taps; j++, weights += lanes) {
        for (int32_t k = 0; k < lanes; k++)
            weights[k] /= divisors[k];
    }
}

static void normalize(struct window_lanes *windows)
{
    if (windows->lanes == 1)
        normalize_lanes(windows, windows->weights, 1);
    else
        normalize_lanes(windows, windows->weights, windows->lanes);
}

/* ---- Rounding ---- */

/* Twice the relative error of a normalized weight. None of the n weights exceeds 1, so the two
 * totals differ by at most n * NEAR_ULPS ulps of 1, and by n * n more for their own rounding. */
static double margin_of(const struct window_lanes *windows)
{
    const double n = windows->taps;
    double least = 1;
    for (int32_t k = 0; k < windows->lanes; k++)
        least = k == 0 || fabs(windows->total[k]) < least ? fabs(windows->total[k]) : least;
    return 0x1p-51 * (NEAR_ULPS + 2 + n * (NEAR_ULPS + n) / least);
}

static bool round_alike(const struct window_lanes *windows, bool to_floats)
{
    const double *weights = windows->weights;
    const int64_t count = (int64_t)windows->taps * windows->lanes;
    const double margin = margin_of(windows);
    if (!(margin < 0x1p-26))
        return false;
    int32_t doubts = 0;
    for (int64_t i = 0; to_floats && i < count; i++)
        doubts |= (float)(weights[i] * (1 - margin)) != (float)(weights[i] * (1 + margin));
    /* Every fixed point has its ties at multiples of 2^-23, but none has one at 1. */
    uint64_t near_ties = 0;
    for (int64_t i = 0; !to_floats && i < count; i++) {
        const double scaled = weights[i] * 0x1p23;
        const double tie = nearest_whole(scaled);
        const double near =
            ((fabs(scaled - tie) < fabs(scaled) * margin) & (tie != 0x1p23)) ? 1 : 0;
        uint64_t bits = 0;
        memcpy(&bits, &near, sizeof bits);
        near_ties |= bits;
    }
    return !doubts && !near_ties;
}

/* Positive doubles are in the order of their bits. */
static double largest(const double *weights, int64_t count)
{
    int64_t most = 0;
    for (int64_t i = 0; i < count; i++) {
        int64_t bits = 0;
        memcpy(&bits, &weights[i], sizeof bits);
        most = max64(most, bits);
    }
    double weight = 0;
    memcpy(&weight, &most, sizeof weight);
    return weight;
}

static void to_floats(const double *weights, int64_t count, float *to)
{
    for (int64_t i = 0; i < count; i++)
        to[i] = (float)weights[i];
}

static void to_fixed(const double *weights, int64_t count, int shift, int32_t *to)
{
    const double one = 1 << shift;
    for (int64_t i = 0; i < count; i++)
        to[i] = (int32_t)(weights[i] * one + copysign(0.5, weights[i]));
}

void TIERED(quern_install_weights)(struct kernels *kernels)
{
    static const struct weight_kernels these = {
        .measure = measure,
        .weigh = {[CURVE_TRIANGLE] = weigh_triangle,
                  [CURVE_CUBIC] = weigh_cubic,
                  [CURVE_BOX] = weigh_box,
                  [CURVE_LANCZOS3] = weigh_lanczos3,
                  [CURVE_NEAR_LANCZOS3] = weigh_near_lanczos3},
        .normalize = normalize,
        .round_alike = round_alike,
        .largest = largest,
        .to_floats = to_floats,
        .to_fixed = to_fixed};
    kernels->weights = &these;
}

/* OpenCV's INTER_LINEAR and INTER_NEAREST. */
#include "filter/compat/compat.h"

/* It inverts the scale, which rounds twice. */
static double step_of(const struct axis *axis)
{
    return fmin(1 / (axis->factor > 0 ? axis->factor : (double)axis->m / axis->span), LONGEST_STEP);
}

static void bilinear_taps(const struct axis *axis, struct tap *taps)
{
    double step = step_of(axis);
    float lowest = axis->vertical ? -1 : 0;
    float highest = axis->vertical ? 0x1p40F : (float)(axis->n - 1);
    for (int64_t k = 0; k < axis->count; k++) {
        float p = (float)(((double)(axis->first + k) + 0.5) * step - 0.5);
        p = p > lowest ? p : lowest;
        p = p < highest ? p : highest;
        taps[k] = tap_from(axis, floor_of(p), p - (float)floor_of(p));
    }
}

static void nearest_taps(const struct axis *axis, struct tap *taps)
{
    double step = step_of(axis);
    for (int64_t k = 0; k < axis->count; k++)
        taps[k] = nearest_tap(axis, (double)(axis->first + k) * step);
}

static void halving_taps(const struct axis *axis, struct tap *taps)
{
    for (int64_t k = 0; k < axis->count; k++)
        taps[k] = tap_from(axis, 2 * (axis->first + k), 0.5);
}

static void average_to_halve(const struct interpolation *interpolation,
                             const struct geometry *geometry, struct blending *blending)
{
    (void)interpolation;
    if (step_of(&geometry->x) != 2 || step_of(&geometry->y) != 2)
        return;
    blending->taps = halving_taps;
    blending->blend = BLEND_HALVE;
    /* It has vector code, which rounds up, for these channel counts alone. */
    blending->ties_up = geometry->c == 1 || geometry->c == 3 || geometry->c == 4;
}

static const struct arithmetic rows[] = {
    {NEAREST, ANY_DTYPE, ASYMMETRIC, QUERN_ASYMMETRIC, SCALES | COPIES, .taps = nearest_taps},
    {BILINEAR, U8, ONLY_HALF_PIXEL, SCALES | COPIES, .taps = bilinear_taps, .blend = BLEND_Q11,
     .adjust = average_to_halve},
};

const struct framework quern_opencv = {"opencv", rows, COUNT_OF(rows), .round_size = rint};

/* OpenCV's INTER_LINEAR, INTER_NEAREST and INTER_AREA. */
#include <float.h>
#include <inttypes.h>

#include "base/status.h"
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

/* ---- Area ---- */

static bool has_whole_step(const struct axis *axis)
{
    return fabs(step_of(axis) - rint(step_of(axis))) < DBL_EPSILON &&
           step_of(axis) <= (double)axis->n;
}

/* Weights of 1 keep a block's sum exact. One that the border cuts is scaled up to the full size. */
static void block_window(const struct axis_filter *filter, int64_t i, struct exact_window *window)
{
    const struct axis *axis = filter->axis;
    const int64_t step = (int64_t)rint(step_of(axis));
    equal_taps(window, min64(i * step, axis->n - 1), min64((i + 1) * step, axis->n), (double)step);
}

static quern_status specialize_area(struct interpolation *interpolation,
                                    const struct geometry *geometry)
{
    static const struct arithmetic blocks = {.window = block_window,
                                             .horizontal_first = quern_own_horizontal_first};
    const struct axis *y = &geometry->y;
    const struct axis *x = &geometry->x;
    if (step_of(y) < 1 || step_of(x) < 1)
        return FAIL(
            QUERN_UNSUPPORTED,
            "h %" PRId64 " and w %" PRId64 " are enlarged to h %" PRId64 " and w %" PRId64
            "; area of compat opencv only shrinks, and that of the default compat does both",
            y->n, x->n, y->m, x->m);
    if (geometry->dtype != QUERN_U8 || !has_whole_step(y) || !has_whole_step(x))
        return QUERN_OK;
    if (step_of(y) == 2 && step_of(x) == 2) {
        quern_become_bilinear(interpolation, QUERN_U8);
    } else {
        interpolation->arithmetic = &blocks;
        interpolation->sum_gain = 1 / (float)(rint(step_of(y)) * rint(step_of(x)));
    }
    return QUERN_OK;
}

static const struct arithmetic rows[] = {
    {NEAREST, ANY_DTYPE, ASYMMETRIC, QUERN_ASYMMETRIC, SCALES | COPIES, .taps = nearest_taps},
    {BILINEAR, U8, ONLY_HALF_PIXEL, SCALES | COPIES, .taps = bilinear_taps, .blend = BLEND_Q11,
     .adjust = average_to_halve},
    {AREA, U8 | F32, ONLY_HALF_PIXEL, ANTIALIASED | SCALES | COPIES,
     .window = quern_own_area_window, .horizontal_first = quern_own_horizontal_first,
     .specialize = specialize_area},
};

const struct framework quern_opencv = {"opencv", rows, COUNT_OF(rows), .round_size = rint};

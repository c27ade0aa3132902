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

static void bilinear_taps(const struct axis *axis, struct positions *positions)
{
    const double step = step_of(axis);
    const float lowest = axis->vertical ? -1 : 0;
    const float highest = axis->vertical ? 0x1p30F : (float)(axis->n - 1);
    for (int k = 0; k < (int)axis->count; k++) {
        float p = (float)((output_index(axis, k) + 0.5) * step - 0.5);
        p = p > lowest ? p : lowest;
        split_position(positions, k, p < highest ? p : highest);
    }
}

static void nearest_taps(const struct axis *axis, struct positions *positions)
{
    const double step = step_of(axis);
    for (int k = 0; k < (int)axis->count; k++)
        positions->pixel[k] = pixel_at(output_index(axis, k) * step);
}

static void halving_taps(const struct axis *axis, struct positions *positions)
{
    for (int k = 0; k < (int)axis->count; k++) {
        positions->pixel[k] = 2 * output_index(axis, k);
        positions->t[k] = 0.5;
    }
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
static void block_window(const struct axis_filter *filter, int32_t i, struct exact_windows *windows)
{
    const double n = (double)filter->axis->n;
    const double step = rint(step_of(filter->axis));
    struct window_lanes *in = &windows->in;
    const int lanes = in->lanes;
    for (int k = 0; k < lanes; k++) {
        set_taps(in, k, edge_at((i + k) * step, n - 1), edge_at((i + k + 1) * step, n));
        in->total[k] = step;
    }
    quern_windows_share(in);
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

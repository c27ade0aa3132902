/* PyTorch, for ordinary tensors and for quantized ones. */
#include <float.h>

#include "filter/compat/compat.h"

static void bilinear_taps(const struct axis *axis, struct tap *taps, bool fused)
{
    float step = axis_float_step(axis);
    for (int64_t k = 0; k < axis->count; k++) {
        float p = float_position(axis, k, step, fused);
        p = p >= (float)axis->n ? (float)(axis->n - 1) : p;
        p = p > 0 ? p : 0;
        taps[k] = tap_from(axis, (int64_t)p, p - (float)(int64_t)p);
    }
}

static void fused_taps(const struct axis *axis, struct tap *taps)
{
    bilinear_taps(axis, taps, true);
}

static void unfused_taps(const struct axis *axis, struct tap *taps)
{
    bilinear_taps(axis, taps, false);
}

/* PyTorch has one kernel for small outputs and another for the rest. */
static void nearest_taps(const struct axis *axis, struct tap *taps)
{
    bool small = axis->m + axis->other_m <= 128;
    bool asymmetric = axis->coords == QUERN_ASYMMETRIC;
    if (small && asymmetric && (axis_step(axis) == 1 || axis_step(axis) == 0.5)) {
        struct axis by_sizes = *axis;
        by_sizes.factor = 0;
        quern_own_nearest_taps(&by_sizes, taps);
    } else if (small || asymmetric) {
        quern_tensorflow_nearest_taps(axis, taps);
    } else {
        float step = axis_float_step(axis);
        for (int64_t k = 0; k < axis->count; k++)
            taps[k] = nearest_tap(axis, fmaxf(float_position(axis, k, step, true), 0) + 0.5F);
    }
}

static void invert_gain(const struct interpolation *interpolation, const struct geometry *geometry,
                        struct blending *blending)
{
    (void)geometry;
    blending->constants.gain =
        fminf(1 / (interpolation->to.scale / interpolation->from.scale), FLT_MAX);
}

/* Adaptive pooling counts every pixel that a footprint touches in full. */
static void pooling_window(const struct axis_filter *filter, int64_t i, struct exact_window *window)
{
    const struct axis *axis = filter->axis;
    equal_taps(window, i * axis->n / axis->m, ceil_div((i + 1) * axis->n, axis->m), 1);
}

/* ---- u8, in fixed point ---- */

static void plain_window(const struct axis_filter *filter, int64_t i, struct exact_window *window)
{
    double p = filter->axis->coords == QUERN_ALIGN_CORNERS ? filter->step * (double)i
                                                           : filter->step * ((double)i + 0.5) - 0.5;
    p = filter->traits->diameter == 2 && p < 0 ? 0 : p;
    int64_t whole = p < 0 ? -1 : min64((int64_t)(float)p, filter->axis->n - 1);
    double t = p - (double)whole;
    quern_window_around(filter, whole, t < 0 ? 0 : t < 1 ? t : 1, window);
}

static bool always(const struct geometry *geometry)
{
    (void)geometry;
    return true;
}

#define BLENDING_COORDS HALF | CORNERS, QUERN_HALF_PIXEL
#define NEAREST_COORDS HALF | ASYMMETRIC, QUERN_ASYMMETRIC

/* clang-format off */
static const struct arithmetic rows[] = {
    {NEAREST, ANY_DTYPE, NEAREST_COORDS, SCALES | UNQUANTIZED,
     .taps = nearest_taps},
    {BILINEAR, F32, BLENDING_COORDS, SCALES | SKIPS_AXIS,
     .taps = fused_taps, .blend = BLEND_FLOAT},
    {BICUBIC, F32, BLENDING_COORDS, SCALES,
     .window = quern_own_window, .horizontal_first = quern_own_horizontal_first},
    {BILINEAR | BICUBIC | LANCZOS3, F32, ONLY_HALF_PIXEL, ANTIALIASED | SCALES | SKIPS_AXIS,
     .window = quern_own_antialiased_window, .horizontal_first = quern_own_horizontal_first},
    {AREA, FLOATS, ONLY_HALF_PIXEL, ANTIALIASED | SCALES | IGNORES_FACTORS | COPIES,
     .window = pooling_window, .horizontal_first = quern_own_horizontal_first},
    {BILINEAR | BICUBIC, U8, BLENDING_COORDS, UNQUANTIZED | COPIES,
     .window = plain_window, .sum = SUM_FIXED16, .horizontal_first = always},
    {BILINEAR | BICUBIC | LANCZOS3, U8, ONLY_HALF_PIXEL, ANTIALIASED | UNQUANTIZED | COPIES,
     .window = quern_pillow_window, .sum = SUM_FIXED16, .horizontal_first = always},
};

static const struct arithmetic quantized_rows[] = {
    {NEAREST, U8 | I8 | I32, NEAREST_COORDS, SCALES | QUANTIZED | COPIES,
     .taps = quern_tensorflow_nearest_taps},
    {BILINEAR, U8 | I8, BLENDING_COORDS, SCALES | QUANTIZED | REQUANTIZES | COPIES,
     .taps = unfused_taps, .blend = BLEND_FLOAT, .dyadic = BLEND_DYADIC_EVEN, .adjust = invert_gain},
    {BILINEAR, I32, BLENDING_COORDS, SCALES | QUANTIZED | REQUANTIZES | COPIES,
     .taps = unfused_taps, .blend = BLEND_FLOAT, .adjust = invert_gain},
};
/* clang-format on */

const struct framework quern_pytorch = {"pytorch", rows, COUNT_OF(rows), .round_size = floor};
const struct framework quern_pytorch_quantized = {"pytorch_quantized", quantized_rows,
                                                  COUNT_OF(quantized_rows), .round_size = floor};

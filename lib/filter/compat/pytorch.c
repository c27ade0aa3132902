/* PyTorch, for ordinary tensors and for quantized ones. */
#include <float.h>

#include "filter/compat/compat.h"

/* Of wanted output k, and no less than 0. Doubles serve for a fused multiply-add, which a baseline
 * x86-64 lacks: they hold the sum exactly, unless it is negative or far beyond the image. */
ALWAYS_INLINE float position_of(const struct axis *axis, int k, float step, bool fused)
{
    const float shift = half_pixel_shift(axis);
    const float centre = (float)output_index(axis, k) + shift;
    const float p = fused ? (float)((double)centre * step - shift) : centre * step - shift;
    return p > 0 ? p : 0;
}

ALWAYS_INLINE void bilinear_taps(struct axis axis, struct positions *positions, bool fused)
{
    const float step = axis_float_step(&axis);
    const float last = (float)(axis.n - 1);
    for (int k = 0; k < (int)axis.count; k++) {
        const float p = position_of(&axis, k, step, fused);
        split_position(positions, k, p < (float)axis.n ? p : last);
    }
}

static void fused_taps(const struct axis *axis, struct positions *positions)
{
    bilinear_taps(*axis, positions, true);
}

static void unfused_taps(const struct axis *axis, struct positions *positions)
{
    bilinear_taps(*axis, positions, false);
}

/* PyTorch has one kernel for small outputs and another for the rest. */
static void nearest_taps(const struct axis *axis, struct positions *positions)
{
    bool small = axis->m + axis->other_m <= 128;
    bool asymmetric = axis->coords == QUERN_ASYMMETRIC;
    struct axis copy = *axis;
    if (small && asymmetric && (axis_step(axis) == 1 || axis_step(axis) == 0.5)) {
        copy.factor = 0;
        quern_own_nearest_taps(&copy, positions);
    } else if (small || asymmetric) {
        quern_tensorflow_nearest_taps(axis, positions);
    } else {
        const float step = axis_float_step(axis);
        for (int k = 0; k < (int)copy.count; k++)
            positions->pixel[k] = pixel_at(position_of(&copy, k, step, true) + 0.5F);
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
static void pooling_window(const struct axis_filter *filter, int32_t i,
                           struct exact_windows *windows)
{
    const double n = (double)filter->axis->n;
    const double m = (double)filter->axis->m;
    struct window_lanes *in = &windows->in;
    const int lanes = in->lanes;
    for (int k = 0; k < lanes; k++) { /* Doubles hold these products exactly. */
        set_taps(in, k, (int32_t)((i + k) * n / m), (int32_t)(((i + k + 1) * n + m - 1) / m));
        in->total[k] = 1;
    }
    quern_windows_share(in);
}

/* ---- u8, in fixed point ---- */

static void plain_window(const struct axis_filter *filter, int32_t i, struct exact_windows *windows)
{
    const double shift = filter->axis->coords == QUERN_ALIGN_CORNERS ? 0 : 0.5;
    const double lowest = filter->traits->diameter == 2 ? 0 : -1;
    const double step = filter->step;
    const int32_t last = (int32_t)filter->axis->n - 1;
    struct window_lanes *in = &windows->in;
    const int lanes = in->lanes;
    for (int k = 0; k < lanes; k++) {
        const double p = within(step * (i + k + shift) - shift, lowest, 0x1p30);
        const int32_t whole = (int32_t)(float)(p < 0 ? -1 : p);
        in->first[k] = whole < last ? whole : last;
        in->middle[k] = within(p - in->first[k], 0, 1);
    }
    quern_windows_around(filter, windows);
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

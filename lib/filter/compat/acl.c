/* Arm Compute Library's NEON kernels for quantized NHWC. */
#include "filter/compat/compat.h"

enum { BLOCK = 16 }; /* channels beyond the last whole block take the tail rule */

static float step_of(const struct axis *axis)
{
    return axis->m > 1 ? axis_float_step(axis) : (float)axis->span;
}

static void bilinear_taps(const struct axis *axis, struct positions *positions)
{
    const float step = step_of(axis);
    const float shift = half_pixel_shift(axis);
    const float before = axis->constant_border ? shift : 0;
    const float after = axis->constant_border ? -shift : shift * (step - 1);
    for (int k = 0; k < (int)axis->count; k++)
        split_position(positions, k, fmaf((float)output_index(axis, k) + before, step, after));
}

static void nearest_taps(const struct axis *axis, struct positions *positions)
{
    const float step = step_of(axis);
    const float shift = half_pixel_shift(axis);
    const float rounding = axis->coords == QUERN_ALIGN_CORNERS ? 0.5F : 0;
    for (int k = 0; k < (int)axis->count; k++)
        positions->pixel[k] = (int32_t)(((float)output_index(axis, k) + shift) * step + rounding);
}

/* It works on stored values if it can, but never for i8 with a constant border. */
static void choose_rule(const struct interpolation *interpolation, const struct geometry *geometry,
                        struct blending *blending)
{
    bool constant = geometry->x.constant_border;
    blending->constants.first_tail = constant ? 0 : geometry->c - geometry->c % BLOCK;
    if (interpolation->requantizes || (constant && geometry->dtype == QUERN_I8)) {
        blending->dyadic = BLEND_NEAREST;
        return;
    }
    /* Leaving the tail rule out gains a sixth. */
    const bool has_tail = blending->constants.first_tail < geometry->c;
    blending->blend = has_tail ? BLEND_CORNERS_STORED : BLEND_CORNERS_AWAY;
    blending->constants.from = blending->constants.to = (struct quantization){1, 0};
    blending->constants.truncate = constant;
    if (geometry->dtype == QUERN_U8)
        blending->dyadic = constant ? BLEND_DYADIC_DOWN : BLEND_DYADIC_UP;
}

static const struct arithmetic rows[] = {
    {NEAREST, U8 | I8, ANY_COORDS, .taps = nearest_taps},
    {BILINEAR, U8 | I8, ANY_COORDS, BORDERS | QUANTIZED | REQUANTIZES, .taps = bilinear_taps,
     .blend = BLEND_CORNERS_REAL, .dyadic = BLEND_DYADIC_AWAY, .adjust = choose_rule},
};

const struct framework quern_acl = {"acl", rows, .row_count = COUNT_OF(rows)};

/* TensorFlow, whose positions TFLite and ONE have inherited. */
#include "filter/compat/compat.h"

/* At an edge the taps coincide but t stays as it is, even when negative: the rounding shows it. */
void quern_tensorflow_taps(const struct axis *axis, struct tap *taps)
{
    float step = axis_float_step(axis);
    for (int64_t k = 0; k < axis->count; k++) {
        float p = float_position(axis, k, step, false);
        taps[k] = tap_from(axis, floor_of(p), 0);
        taps[k].weight.f64 = p - (float)taps[k].lo;
    }
}

void quern_tensorflow_nearest_taps(const struct axis *axis, struct tap *taps)
{
    float step = axis_float_step(axis);
    double rounding = axis->coords == QUERN_ALIGN_CORNERS ? 0.5 : 0;
    for (int64_t k = 0; k < axis->count; k++) {
        float q = ((float)(axis->first + k) + half_pixel_shift(axis)) * step;
        taps[k] = nearest_tap(axis, q + rounding);
    }
}

static const struct arithmetic rows[] = {
    {NEAREST, ANY_DTYPE, MODEL_COORDS, .taps = quern_tensorflow_nearest_taps},
    {BILINEAR, U8, MODEL_COORDS, COPIES, .taps = quern_tensorflow_taps, .blend = BLEND_Q7},
    {BILINEAR, I32, MODEL_COORDS, COPIES, .taps = quern_tensorflow_taps, .blend = BLEND_Q30},
    {BILINEAR, F32, MODEL_COORDS, COPIES, .taps = quern_tensorflow_taps, .blend = BLEND_FLOAT},
};

const struct framework quern_tensorflow = {"tensorflow", rows, .row_count = COUNT_OF(rows)};

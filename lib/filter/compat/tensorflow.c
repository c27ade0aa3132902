/* TensorFlow, whose positions TFLite and ONE have inherited. */
#include "filter/compat/compat.h"

/* At an edge the taps coincide but t stays as it is, even when negative: the rounding shows it. */
void quern_tensorflow_taps(const struct axis *axis, struct positions *positions)
{
    const float step = axis_float_step(axis);
    const float shift = half_pixel_shift(axis);
    const int32_t last = (int32_t)axis->n - 1;
    for (int k = 0; k < (int)axis->count; k++) {
        const float p = ((float)output_index(axis, k) + shift) * step - shift;
        const int32_t inside = (int32_t)p < last ? (int32_t)p : last; /* p is above -1 */
        positions->pixel[k] = (int32_t)p - (p < 0);
        positions->t[k] = p - (float)inside;
    }
}

void quern_tensorflow_nearest_taps(const struct axis *axis, struct positions *positions)
{
    const float step = axis_float_step(axis);
    const float shift = half_pixel_shift(axis);
    const double rounding = axis->coords == QUERN_ALIGN_CORNERS ? 0.5 : 0;
    for (int k = 0; k < (int)axis->count; k++)
        positions->pixel[k] = pixel_at(((float)output_index(axis, k) + shift) * step + rounding);
}

static const struct arithmetic rows[] = {
    {NEAREST, ANY_DTYPE, MODEL_COORDS, .taps = quern_tensorflow_nearest_taps},
    {BILINEAR, U8, MODEL_COORDS, COPIES, .taps = quern_tensorflow_taps, .blend = BLEND_Q7},
    {BILINEAR, I32, MODEL_COORDS, COPIES, .taps = quern_tensorflow_taps, .blend = BLEND_Q30},
    {BILINEAR, F32, MODEL_COORDS, COPIES, .taps = quern_tensorflow_taps, .blend = BLEND_FLOAT},
};

const struct framework quern_tensorflow = {"tensorflow", rows, .row_count = COUNT_OF(rows)};

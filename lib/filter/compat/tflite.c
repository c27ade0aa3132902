/* TFLite's reference kernels. */
#include "filter/compat/compat.h"

/* The rounded step drifts. Where the originals then read past the image, this stays at the edge. */
void quern_tflite_q10_taps(const struct axis *axis, struct positions *positions, int64_t lowest)
{
    int64_t corners = axis->coords == QUERN_ALIGN_CORNERS && axis->m > 1;
    int64_t steps = axis->m - corners;
    int64_t step = (1024 * ((int64_t)axis->span - corners) + steps / 2) / steps;
    int64_t start = axis->coords == QUERN_HALF_PIXEL ? step / 2 - 512 : 0;
    for (int64_t k = 0; k < axis->count; k++) {
        int64_t p = clamp64((axis->first + k) * step + start, lowest, 1024 * (axis->n - 1));
        int64_t whole = max64(p, 0) / 1024;
        positions->pixel[k] = (int32_t)whole;
        positions->t[k] = (double)(p - 1024 * whole) / 1024;
    }
}

static void q10_taps(const struct axis *axis, struct positions *positions)
{
    quern_tflite_q10_taps(axis, positions, 0);
}

static const struct arithmetic rows[] = {
    {NEAREST, ANY_DTYPE, MODEL_COORDS, .taps = quern_tensorflow_nearest_taps},
    {BILINEAR, U8, MODEL_COORDS, .taps = quern_tensorflow_taps, .blend = BLEND_CORNERS_UP,
     .dyadic = BLEND_DYADIC_UP},
    {BILINEAR, I8, MODEL_COORDS, .taps = q10_taps, .blend = BLEND_Q10, .dyadic = BLEND_DYADIC_AWAY},
    {BILINEAR, I16, MODEL_COORDS, .taps = q10_taps, .blend = BLEND_Q10},
    {BILINEAR, F32, MODEL_COORDS, .taps = quern_tensorflow_taps, .blend = BLEND_FLOAT},
};

const struct framework quern_tflite = {"tflite", rows, .row_count = COUNT_OF(rows)};

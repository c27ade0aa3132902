/* Samsung ONE's cker kernel. */
#include "filter/compat/compat.h"

/* It extrapolates before the first pixel's centre. */
static void q10_taps(const struct axis *axis, struct positions *positions)
{
    quern_tflite_q10_taps(axis, positions, -512);
}

static const struct arithmetic rows[] = {
    {BILINEAR, U8, MODEL_COORDS, .taps = quern_tensorflow_taps, .blend = BLEND_CORNERS_DOWN,
     .dyadic = BLEND_DYADIC_DOWN},
    {BILINEAR, I8, MODEL_COORDS, .taps = q10_taps, .blend = BLEND_Q10, .dyadic = BLEND_DYADIC_AWAY},
    {BILINEAR, F32, MODEL_COORDS, .taps = quern_tensorflow_taps, .blend = BLEND_FLOAT},
};

const struct framework quern_one = {"one", rows, .row_count = COUNT_OF(rows)};

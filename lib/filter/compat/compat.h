/* What the frameworks' files share. docs/numerics.md names the kernel that each reproduces. */
#ifndef QUERN_FILTER_COMPAT_COMPAT_H
#define QUERN_FILTER_COMPAT_COMPAT_H

#include "filter/taps.h"
#include "filter/windows.h"

/* The members of a row's sets. */
enum {
    NEAREST = 1 << QUERN_NEAREST,
    BILINEAR = 1 << QUERN_BILINEAR,
    BICUBIC = 1 << QUERN_BICUBIC,
    LANCZOS3 = 1 << QUERN_LANCZOS3,
    BOX = 1 << QUERN_BOX,
    AREA = 1 << QUERN_AREA,

    U8 = 1 << QUERN_U8,
    I8 = 1 << QUERN_I8,
    U16 = 1 << QUERN_U16,
    I16 = 1 << QUERN_I16,
    I32 = 1 << QUERN_I32,
    F32 = 1 << QUERN_F32,
    FLOATS = F32 | 1 << QUERN_F16 | 1 << QUERN_BF16,
    ANY_DTYPE = U8 | I8 | U16 | I16 | I32 | FLOATS | 1 << QUERN_F64 | 1 << QUERN_I64,

    HALF = 1 << QUERN_HALF_PIXEL,
    CORNERS = 1 << QUERN_ALIGN_CORNERS,
    ASYMMETRIC = 1 << QUERN_ASYMMETRIC
};

/* The coords that a row has, and its default. */
#define ANY_COORDS HALF | CORNERS | ASYMMETRIC, QUERN_HALF_PIXEL
#define MODEL_COORDS HALF | CORNERS | ASYMMETRIC, QUERN_COORDS_DEFAULT
#define ONLY_HALF_PIXEL HALF, QUERN_HALF_PIXEL

extern const struct framework quern_own, quern_pytorch, quern_pytorch_quantized, quern_tensorflow,
    quern_tflite, quern_one, quern_acl, quern_pillow_12, quern_pillow_13, quern_opencv, quern_onnx;

/* Rules that others follow too, from the file of the framework that each is named after. */
taps_fn quern_own_nearest_taps, quern_own_bilinear_taps, quern_tensorflow_taps,
    quern_tensorflow_nearest_taps;
window_fn quern_own_window, quern_own_antialiased_window, quern_own_area_window,
    quern_pillow_window;
void quern_own_widen_blend(const struct interpolation *interpolation,
                           const struct geometry *geometry, struct blending *blending);
void quern_own_try_fixed_point(struct interpolation *interpolation,
                               const struct geometry *geometry);
bool quern_own_horizontal_first(const struct geometry *geometry);
/* Positions are in 1/1024 pixel, and at least `lowest`. */
void quern_tflite_q10_taps(const struct axis *axis, struct positions *positions, int64_t lowest);
/* Takes the pixel at or before each position, or else the one at or after it. */
void quern_own_round_positions(struct axis axis, struct ratio ratio, bool up,
                               struct positions *positions);

#endif

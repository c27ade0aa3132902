/* Every combination that exists. A call takes the first row that has its compat, filter, dtype and
 * antialiasing. */
#include "base/util.h"
#include "filter/arithmetic.h"

enum {
    NEAREST = 1 << QUERN_NEAREST,
    BILINEAR = 1 << QUERN_BILINEAR,
    BICUBIC = 1 << QUERN_BICUBIC,
    LANCZOS3 = 1 << QUERN_LANCZOS3,
    SMOOTH = BILINEAR | BICUBIC | LANCZOS3 | 1 << QUERN_BOX,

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
    ASYMMETRIC = 1 << QUERN_ASYMMETRIC,
    ANY_COORDS = HALF | CORNERS | ASYMMETRIC,

    OWN = PLAIN | SCALES | BORDERS | REQUANTIZES
};

/* The coords that a row has, and its default. */
#define OWN_COORDS ANY_COORDS, QUERN_HALF_PIXEL
#define MODEL_COORDS ANY_COORDS, QUERN_COORDS_DEFAULT
#define PYTORCH_COORDS HALF | CORNERS, QUERN_HALF_PIXEL
#define PYTORCH_NEAREST_COORDS HALF | ASYMMETRIC, QUERN_ASYMMETRIC
#define ONLY_HALF_PIXEL HALF, QUERN_HALF_PIXEL

/* clang-format off */
const struct arithmetic quern_arithmetics[] = {
    {QUERN_COMPAT_NONE, NEAREST, ANY_DTYPE, OWN_COORDS, OWN,
     .place = quern_place_exact_nearest},
    {QUERN_COMPAT_NONE, BILINEAR, U8 | I8, OWN_COORDS, OWN,
     .place = quern_place_exact, .blend = BLEND_Q6, .dyadic = BLEND_DYADIC_UP},
    {QUERN_COMPAT_NONE, BILINEAR, FLOATS | U16 | I16, OWN_COORDS, OWN,
     .place = quern_place_exact, .blend = BLEND_FLOAT},
    {QUERN_COMPAT_NONE, BILINEAR, I32, OWN_COORDS, OWN,
     .place = quern_place_exact, .blend = BLEND_FLOAT64},
    {QUERN_COMPAT_NONE, SMOOTH, FLOATS | U8 | I8, OWN_COORDS, OWN | ANTIALIASED,
     .sum = SUM_FLOAT},

    {QUERN_COMPAT_PYTORCH, NEAREST, ANY_DTYPE, PYTORCH_NEAREST_COORDS, PLAIN | SCALES | UNQUANTIZED,
     .place = quern_place_pytorch_nearest},
    {QUERN_COMPAT_PYTORCH, BILINEAR, F32, PYTORCH_COORDS, PLAIN | SCALES,
     .place = quern_place_pytorch, .blend = BLEND_FLOAT},
    {QUERN_COMPAT_PYTORCH, BILINEAR | BICUBIC | LANCZOS3, F32, PYTORCH_COORDS,
     PLAIN | ANTIALIASED | SCALES,
     .sum = SUM_FLOAT},
    {QUERN_COMPAT_PYTORCH, BILINEAR | BICUBIC | LANCZOS3, U8, PYTORCH_COORDS,
     PLAIN | ANTIALIASED | UNQUANTIZED | COPIES,
     .sum = SUM_FIXED16},

    {QUERN_COMPAT_PYTORCH_QUANTIZED, NEAREST, U8 | I8 | I32, PYTORCH_NEAREST_COORDS,
     PLAIN | SCALES | QUANTIZED | COPIES,
     .place = quern_place_float_nearest},
    {QUERN_COMPAT_PYTORCH_QUANTIZED, BILINEAR, U8 | I8, PYTORCH_COORDS,
     PLAIN | SCALES | QUANTIZED | REQUANTIZES | COPIES,
     .place = quern_place_pytorch_quantized, .blend = BLEND_FLOAT, .dyadic = BLEND_DYADIC_EVEN},
    {QUERN_COMPAT_PYTORCH_QUANTIZED, BILINEAR, I32, PYTORCH_COORDS,
     PLAIN | SCALES | QUANTIZED | REQUANTIZES | COPIES,
     .place = quern_place_pytorch_quantized, .blend = BLEND_FLOAT},

    {QUERN_COMPAT_TENSORFLOW, NEAREST, ANY_DTYPE, MODEL_COORDS, PLAIN,
     .place = quern_place_float_nearest},
    {QUERN_COMPAT_TENSORFLOW, BILINEAR, U8, MODEL_COORDS, PLAIN | COPIES,
     .place = quern_place_float, .blend = BLEND_Q7},
    {QUERN_COMPAT_TENSORFLOW, BILINEAR, I32, MODEL_COORDS, PLAIN | COPIES,
     .place = quern_place_float, .blend = BLEND_Q30},
    {QUERN_COMPAT_TENSORFLOW, BILINEAR, F32, MODEL_COORDS, PLAIN | COPIES,
     .place = quern_place_float, .blend = BLEND_FLOAT},

    {QUERN_COMPAT_TFLITE, NEAREST, ANY_DTYPE, MODEL_COORDS, PLAIN,
     .place = quern_place_float_nearest},
    {QUERN_COMPAT_TFLITE, BILINEAR, U8, MODEL_COORDS, PLAIN,
     .place = quern_place_float, .blend = BLEND_CORNERS_UP, .dyadic = BLEND_DYADIC_UP},
    {QUERN_COMPAT_TFLITE, BILINEAR, I8, MODEL_COORDS, PLAIN,
     .place = quern_place_tflite_q10, .blend = BLEND_Q10, .dyadic = BLEND_DYADIC_AWAY},
    {QUERN_COMPAT_TFLITE, BILINEAR, I16, MODEL_COORDS, PLAIN,
     .place = quern_place_tflite_q10, .blend = BLEND_Q10},
    {QUERN_COMPAT_TFLITE, BILINEAR, F32, MODEL_COORDS, PLAIN,
     .place = quern_place_float, .blend = BLEND_FLOAT},

    {QUERN_COMPAT_ONE, BILINEAR, U8, MODEL_COORDS, PLAIN,
     .place = quern_place_float, .blend = BLEND_CORNERS_DOWN, .dyadic = BLEND_DYADIC_DOWN},
    {QUERN_COMPAT_ONE, BILINEAR, I8, MODEL_COORDS, PLAIN,
     .place = quern_place_one_q10, .blend = BLEND_Q10, .dyadic = BLEND_DYADIC_AWAY},
    {QUERN_COMPAT_ONE, BILINEAR, F32, MODEL_COORDS, PLAIN,
     .place = quern_place_float, .blend = BLEND_FLOAT},

    {QUERN_COMPAT_ACL, NEAREST, U8 | I8, OWN_COORDS, PLAIN,
     .place = quern_place_acl_nearest},
    {QUERN_COMPAT_ACL, BILINEAR, U8 | I8, OWN_COORDS, PLAIN | BORDERS | QUANTIZED | REQUANTIZES,
     .place = quern_place_acl, .blend = BLEND_CORNERS_REAL, .dyadic = BLEND_DYADIC_AWAY},

    {QUERN_COMPAT_PILLOW, NEAREST, ANY_DTYPE, ONLY_HALF_PIXEL, PLAIN,
     .place = quern_place_pillow_nearest},
    {QUERN_COMPAT_PILLOW, SMOOTH, U8, ONLY_HALF_PIXEL, ANTIALIASED | COPIES,
     .sum = SUM_FIXED22},
    {QUERN_COMPAT_PILLOW_13, NEAREST, ANY_DTYPE, ONLY_HALF_PIXEL, PLAIN,
     .place = quern_place_pillow_nearest},
    {QUERN_COMPAT_PILLOW_13, SMOOTH, U8, ONLY_HALF_PIXEL, ANTIALIASED | COPIES,
     .sum = SUM_FIXED22},

    {QUERN_COMPAT_OPENCV, NEAREST, ANY_DTYPE, ASYMMETRIC, QUERN_ASYMMETRIC, PLAIN | SCALES | COPIES,
     .place = quern_place_opencv_nearest},
    {QUERN_COMPAT_OPENCV, BILINEAR, U8, ONLY_HALF_PIXEL, PLAIN | SCALES | COPIES,
     .place = quern_place_opencv, .blend = BLEND_Q11},
};
/* clang-format on */

const size_t quern_arithmetic_count = COUNT_OF(quern_arithmetics);

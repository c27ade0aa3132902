#include "choices.h"

#include <quern/codec.h>

const struct choice compat_choices[] = {
    {"none", QUERN_COMPAT_NONE},
    {"pytorch", QUERN_COMPAT_PYTORCH},
    {"pytorch_quantized", QUERN_COMPAT_PYTORCH_QUANTIZED},
    {"tensorflow", QUERN_COMPAT_TENSORFLOW},
    {"tflite", QUERN_COMPAT_TFLITE},
    {"one", QUERN_COMPAT_ONE},
    {"acl", QUERN_COMPAT_ACL},
    {"pillow", QUERN_COMPAT_PILLOW},
    {"pillow_12", QUERN_COMPAT_PILLOW_12},
    {"pillow_13", QUERN_COMPAT_PILLOW_13},
    {"opencv", QUERN_COMPAT_OPENCV},
    {"onnx", QUERN_COMPAT_ONNX},
    {0},
};

const struct choice coords_choices[] = {
    {"default", QUERN_COORDS_DEFAULT},
    {"half_pixel", QUERN_HALF_PIXEL},
    {"align_corners", QUERN_ALIGN_CORNERS},
    {"asymmetric", QUERN_ASYMMETRIC},
    {"half_pixel_symmetric", QUERN_HALF_PIXEL_SYMMETRIC},
    {"pytorch_half_pixel", QUERN_PYTORCH_HALF_PIXEL},
    {0},
};

const struct choice decode_mode_choices[] = {
    {"rgb", QUERN_DECODE_RGB},
    {"keep_alpha", QUERN_DECODE_KEEP_ALPHA},
    {"keep_format", QUERN_DECODE_KEEP_FORMAT},
    {0},
};

const struct choice filter_choices[] = {
    {"bilinear", QUERN_BILINEAR},
    {"nearest", QUERN_NEAREST},
    {"bicubic", QUERN_BICUBIC},
    {"lanczos3", QUERN_LANCZOS3},
    {"box", QUERN_BOX},
    {"area", QUERN_AREA},
    {0},
};

const struct choice fit_choices[] = {
    {"stretch", QUERN_FIT_STRETCH},
    {"letterbox", QUERN_FIT_LETTERBOX},
    {"center_crop", QUERN_FIT_CENTER_CROP},
    {"center_crop_floor", QUERN_FIT_CENTER_CROP_FLOOR},
    {0},
};

const struct choice image_layout_choices[] = {{"hwc", QUERN_NHWC}, {"chw", QUERN_NCHW}, {0}};

const struct choice layout_choices[] = {{"nchw", QUERN_NCHW}, {"nhwc", QUERN_NHWC}, {0}};

const struct choice nearest_mode_choices[] = {
    {"default", QUERN_NEAREST_DEFAULT},
    {"round_prefer_floor", QUERN_NEAREST_ROUND_PREFER_FLOOR},
    {"round_prefer_ceil", QUERN_NEAREST_ROUND_PREFER_CEIL},
    {"floor", QUERN_NEAREST_FLOOR},
    {"ceil", QUERN_NEAREST_CEIL},
    {0},
};

const struct choice pinning_choices[] = {
    {"auto", QUERN_PIN_AUTO},
    {"none", QUERN_PIN_NONE},
    {"compact", QUERN_PIN_COMPACT},
    {"spread", QUERN_PIN_SPREAD},
    {0},
};

const struct choice rounding_choices[] = {
    {"torchvision", QUERN_ROUND_AS_TORCHVISION},
    {"detr", QUERN_ROUND_AS_DETR},
    {"sam", QUERN_ROUND_AS_SAM},
    {0},
};

const struct choice rule_choices[] = {
    {"fixed", QUERN_SIZE_FIXED},
    {"short_side", QUERN_SIZE_SHORT_SIDE},
    {"long_side", QUERN_SIZE_LONG_SIDE},
    {"pixel_budget", QUERN_SIZE_PIXEL_BUDGET},
    {"smallest_rectangle", QUERN_SIZE_SMALLEST_RECTANGLE},
    {0},
};

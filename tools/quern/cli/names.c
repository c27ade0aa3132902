#include "cli/names.h"

#include <quern/preset.h>

const struct name border_names[] = {
    {"replicate", QUERN_BORDER_REPLICATE},
    {"constant", QUERN_BORDER_CONSTANT},
    {0},
};

const struct name compat_names[] = {
    {"none", QUERN_COMPAT_NONE},
    {"pytorch", QUERN_COMPAT_PYTORCH},
    {"pytorch-quantized", QUERN_COMPAT_PYTORCH_QUANTIZED},
    {"tensorflow", QUERN_COMPAT_TENSORFLOW},
    {"tflite", QUERN_COMPAT_TFLITE},
    {"one", QUERN_COMPAT_ONE},
    {"acl", QUERN_COMPAT_ACL},
    {"pillow", QUERN_COMPAT_PILLOW},
    {"pillow-12", QUERN_COMPAT_PILLOW_12},
    {"pillow-13", QUERN_COMPAT_PILLOW_13},
    {"opencv", QUERN_COMPAT_OPENCV},
    {"onnx", QUERN_COMPAT_ONNX},
    {0},
};

const struct name coords_names[] = {
    {"default", QUERN_COORDS_DEFAULT},
    {"half-pixel", QUERN_HALF_PIXEL},
    {"align-corners", QUERN_ALIGN_CORNERS},
    {"asymmetric", QUERN_ASYMMETRIC},
    {"half-pixel-symmetric", QUERN_HALF_PIXEL_SYMMETRIC},
    {"pytorch-half-pixel", QUERN_PYTORCH_HALF_PIXEL},
    {"tf-crop-and-resize", QUERN_TF_CROP_AND_RESIZE},
    {0},
};

const struct name dtype_names[] = {
    {"f32", QUERN_F32},
    {"f16", QUERN_F16},
    {"bf16", QUERN_BF16},
    {"f64", QUERN_F64},
    {"u8", QUERN_U8},
    {"i8", QUERN_I8},
    {"u16", QUERN_U16},
    {"i16", QUERN_I16},
    {"i32", QUERN_I32},
    {"i64", QUERN_I64},
    {0},
};

const struct name filter_names[] = {
    {"bilinear", QUERN_BILINEAR},
    {"nearest", QUERN_NEAREST},
    {"bicubic", QUERN_BICUBIC},
    {"lanczos3", QUERN_LANCZOS3},
    {"box", QUERN_BOX},
    {"area", QUERN_AREA},
    {0},
};

const struct name fit_names[] = {
    {"stretch", QUERN_FIT_STRETCH},
    {"letterbox", QUERN_FIT_LETTERBOX},
    {"center-crop", QUERN_FIT_CENTER_CROP},
    {"center-crop-floor", QUERN_FIT_CENTER_CROP_FLOOR},
    {0},
};

const struct name isa_names[] = {
    {"auto", QUERN_ISA_AUTO},
    {"scalar", QUERN_ISA_SCALAR},
    {"portable", QUERN_ISA_PORTABLE},
    {"avx2", QUERN_ISA_AVX2},
    {"avx512", QUERN_ISA_AVX512},
    {"neon", QUERN_ISA_NEON},
    {0},
};

const struct name layout_names[] = {{"nchw", QUERN_NCHW}, {"nhwc", QUERN_NHWC}, {0}};

const struct name nearest_mode_names[] = {
    {"default", QUERN_NEAREST_DEFAULT},
    {"round-prefer-floor", QUERN_NEAREST_ROUND_PREFER_FLOOR},
    {"round-prefer-ceil", QUERN_NEAREST_ROUND_PREFER_CEIL},
    {"floor", QUERN_NEAREST_FLOOR},
    {"ceil", QUERN_NEAREST_CEIL},
    {0},
};

const struct name pinning_names[] = {
    {"auto", QUERN_PIN_AUTO},
    {"none", QUERN_PIN_NONE},
    {"compact", QUERN_PIN_COMPACT},
    {"spread", QUERN_PIN_SPREAD},
    {0},
};

const struct name rounding_names[] = {
    {"torchvision", QUERN_ROUND_AS_TORCHVISION},
    {"detr", QUERN_ROUND_AS_DETR},
    {"sam", QUERN_ROUND_AS_SAM},
    {0},
};

const struct name size_rule_names[] = {
    {"fixed", QUERN_SIZE_FIXED},
    {"short-side", QUERN_SIZE_SHORT_SIDE},
    {"long-side", QUERN_SIZE_LONG_SIDE},
    {"pixel-budget", QUERN_SIZE_PIXEL_BUDGET},
    {"smallest-rectangle", QUERN_SIZE_SMALLEST_RECTANGLE},
    {0},
};

const char *name_of(const struct name *names, int value)
{
    while (names->text && names->value != value)
        names++;
    return names->text ? names->text : "?";
}

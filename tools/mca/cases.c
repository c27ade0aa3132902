/* Rows are as wide as in real jobs, and few, because every instruction is recorded. */
#include "cases.h"

#include "base/util.h"

#define SHAPE(type, order, channels, height, width)                                                \
    .dtype = QUERN_##type, .layout = QUERN_##order, .n = 1, .c = (channels), .h = (height),        \
    .w = (width)

#define RESIZING(type, order, c, from_h, from_w, to_h, to_w)                                       \
    RESIZE, .src = {SHAPE(type, order, c, from_h, from_w)},                                        \
            .dst = {SHAPE(type, order, c, to_h, to_w)}

/* 300 pixels of RGB to 224, in one framework's arithmetic. */
#define AS_IN(framework, type, quantum)                                                            \
    RESIZE, .src = {SHAPE(type, NHWC, 3, 4, 300), .scale = (quantum)},                             \
            .dst = {SHAPE(type, NHWC, 3, 3, 224), .scale = (quantum)},                             \
            .resize = {.coords = QUERN_HALF_PIXEL, .compat = QUERN_COMPAT_##framework}

#define PREPROCESSING(type, order)                                                                 \
    PREPROCESS, .src = {SHAPE(U8, NHWC, 3, 5, 300)}, .dst = {SHAPE(type, order, 3, 4, 224)}

#define UNFOLDING(type, order, to_order, c, h, w, kernel, stride, pad)                             \
    UNFOLD, .src = {SHAPE(type, order, c, h, w)}, .dst = {.layout = QUERN_##to_order},             \
            .unfold = {kernel, kernel, stride, stride, 1, 1, pad, pad, pad, pad, {0}}

const struct mca_case mca_cases[] = {
    {"bilinear u8 RGB, 112 to 224", RESIZING(U8, NHWC, 3, 6, 112, 12, 224)},
    {"bilinear u8 RGB, 300 to 224", RESIZING(U8, NHWC, 3, 11, 300, 8, 224)},
    {"bilinear u8 RGB, 640 to 224", RESIZING(U8, NHWC, 3, 17, 640, 6, 224)},
    {"bilinear u8 RGB, 1920 to 224", RESIZING(U8, NHWC, 3, 29, 1920, 6, 224)},
    {"bilinear u8 plane, 1280 to 640", RESIZING(U8, NCHW, 1, 16, 1280, 8, 640)},
    {"bilinear u8, 128 channels", RESIZING(U8, NHWC, 128, 3, 7, 6, 14)},
    {"bilinear f32 plane, 112 to 224", RESIZING(F32, NCHW, 1, 6, 112, 12, 224)},
    {"bilinear f32 plane, 640 to 224", RESIZING(F32, NCHW, 1, 23, 640, 8, 224)},
    {"bilinear f32 planes, 14 to 28", RESIZING(F32, NCHW, 16, 4, 14, 8, 28)},
    {"bilinear f32 RGB, 500 to 224", RESIZING(F32, NHWC, 3, 9, 500, 4, 224)},
    {"bilinear f32, 64 channels", RESIZING(F32, NHWC, 64, 3, 7, 6, 14)},
    {"bilinear f16", AS_IN(NONE, F16, 0)},
    {"bilinear bf16", AS_IN(NONE, BF16, 0)},
    {"bilinear i16", AS_IN(NONE, I16, 0)},
    {"bilinear i32", AS_IN(NONE, I32, 0)},
    {"OpenCV u8", AS_IN(OPENCV, U8, 0)},
    {"TensorFlow u8", AS_IN(TENSORFLOW, U8, 0)},
    {"TensorFlow i32", AS_IN(TENSORFLOW, I32, 0)},
    {"TFLite u8", AS_IN(TFLITE, U8, 0)},
    {"TFLite i8", AS_IN(TFLITE, I8, 0)},
    {"ONE u8", AS_IN(ONE, U8, 0)},
    {"ACL u8", AS_IN(ACL, U8, 1)},
    {"PyTorch quantized u8", AS_IN(PYTORCH_QUANTIZED, U8, 1)},
    {"nearest u8 RGB, 640 to 224", RESIZING(U8, NHWC, 3, 23, 640, 8, 224),
     .resize = {.filter = QUERN_NEAREST}},
    {"nearest f32 plane, 112 to 224", RESIZING(F32, NCHW, 1, 8, 112, 16, 224),
     .resize = {.filter = QUERN_NEAREST}},
    {"Pillow bicubic u8 RGB", RESIZING(U8, NHWC, 3, 64, 64, 30, 29),
     .resize = {.filter = QUERN_BICUBIC, .compat = QUERN_COMPAT_PILLOW}},
    {"PyTorch antialiased u8 RGB", RESIZING(U8, NHWC, 3, 64, 64, 30, 29),
     .resize = {.antialias = 1, .compat = QUERN_COMPAT_PYTORCH}},
    {"antialiased u8 plane", RESIZING(U8, NCHW, 1, 80, 96, 64, 48), .resize = {.antialias = 1}},
    {"bicubic f32 plane", RESIZING(F32, NCHW, 1, 80, 64, 64, 48),
     .resize = {.filter = QUERN_BICUBIC}},
    {"preprocess to f32 planes", PREPROCESSING(F32, NCHW)},
    {"preprocess to f16 pixels", PREPROCESSING(F16, NHWC)},
    {"unfold f32 planes, 3x3", UNFOLDING(F32, NCHW, NCHW, 2, 28, 28, 3, 1, 1)},
    {"unfold f32 planes, 3x3 by 2", UNFOLDING(F32, NCHW, NCHW, 2, 28, 56, 3, 2, 1)},
    {"unfold u8 planes, 7x7 by 2", UNFOLDING(U8, NCHW, NCHW, 1, 16, 224, 7, 2, 3)},
    {"unfold f32 planes, 16x16 patches", UNFOLDING(F32, NCHW, NCHW, 1, 64, 224, 16, 16, 0)},
    {"unfold u8, 64 channels, 3x3", UNFOLDING(U8, NHWC, NHWC, 64, 8, 14, 3, 1, 1)},
    {"unfold u8 RGB, 7x7 by 2", UNFOLDING(U8, NHWC, NHWC, 3, 8, 112, 7, 2, 3)},
    {"unfold u8 planes to pixels, 3x3", UNFOLDING(U8, NCHW, NHWC, 16, 8, 32, 3, 1, 1)},
};
const size_t mca_case_count = COUNT_OF(mca_cases);

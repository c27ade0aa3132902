/* Resizes of shapes from real models and cameras, on one thread. */
#include <stdlib.h>

#include "support.h"

struct resize_case {
    const char *name;
    quern_dtype dtype;
    quern_layout layout;
    int64_t src[4]; /* n, c, h, w */
    int64_t out[2];
    quern_resize_params params;
};

#define CORNERS .coords = QUERN_ALIGN_CORNERS
#define AS(framework) .compat = QUERN_COMPAT_##framework

// clang-format off
static const struct resize_case planned[] = {
    {"resize/rgb-batch",      QUERN_U8,  QUERN_NHWC, {32, 3, 375, 500},  {224, 224},   {0}},
    {"resize/rgb-enlarge",    QUERN_U8,  QUERN_NHWC, {1, 3, 480, 640},   {1080, 1440}, {0}},
    {"resize/u8-planes",      QUERN_U8,  QUERN_NCHW, {8, 3, 720, 1280},  {416, 416},   {0}},
    {"resize/i8-wide",        QUERN_I8,  QUERN_NHWC, {1, 256, 33, 33},   {129, 129},   {CORNERS}},
    {"resize/u16-depth-map",  QUERN_U16, QUERN_NCHW, {1, 1, 720, 1280},  {480, 640},   {0}},
    {"resize/i16-wide",       QUERN_I16, QUERN_NHWC, {1, 64, 56, 56},    {112, 112},   {0}},
    {"resize/i32-planes",     QUERN_I32, QUERN_NCHW, {1, 16, 56, 56},    {112, 112},   {0}},
    {"resize/f16-planes",     QUERN_F16, QUERN_NCHW, {1, 64, 56, 56},    {112, 112},   {0}},
    {"resize/f32-logits",     QUERN_F32, QUERN_NCHW, {1, 21, 65, 65},    {513, 513},   {CORNERS}},
    {"resize/f32-wide",       QUERN_F32, QUERN_NHWC, {1, 256, 32, 32},   {64, 64},     {0}},
    {"resize/f32-rgb",        QUERN_F32, QUERN_NHWC, {4, 3, 480, 640},   {224, 224},   {0}},
    {"filter/nearest",        QUERN_U8,  QUERN_NCHW, {8, 1, 160, 160},   {720, 1280},
     {.filter = QUERN_NEAREST}},
    {"filter/antialias",      QUERN_U8,  QUERN_NHWC, {1, 3, 1080, 1920}, {224, 224},
     {.antialias = 1}},
    {"filter/bicubic",        QUERN_F32, QUERN_NCHW, {1, 3, 224, 224},   {518, 518},
     {.filter = QUERN_BICUBIC}},
    {"filter/lanczos3",       QUERN_U8,  QUERN_NHWC, {1, 3, 1080, 1920}, {360, 640},
     {.filter = QUERN_LANCZOS3}},
    {"filter/box",            QUERN_U8,  QUERN_NHWC, {1, 3, 1080, 1920}, {360, 640},
     {.filter = QUERN_BOX}},
    {"compat/pytorch",        QUERN_U8,  QUERN_NHWC, {4, 3, 480, 640},   {224, 224},
     {AS(PYTORCH), .antialias = 1}},
    {"compat/pytorch-planes", QUERN_U8,  QUERN_NCHW, {1, 64, 56, 56},    {112, 112},
     {AS(PYTORCH_QUANTIZED)}},
    {"compat/pytorch-pixels", QUERN_U8,  QUERN_NHWC, {1, 128, 33, 33},   {129, 129},
     {AS(PYTORCH_QUANTIZED), CORNERS}},
    {"compat/tensorflow",     QUERN_U8,  QUERN_NHWC, {4, 3, 480, 640},   {299, 299},
     {AS(TENSORFLOW), .coords = QUERN_ASYMMETRIC}},
    {"compat/tflite",         QUERN_I8,  QUERN_NHWC, {1, 256, 33, 33},   {129, 129},
     {AS(TFLITE), CORNERS}},
    {"compat/one",            QUERN_U8,  QUERN_NHWC, {4, 3, 480, 640},   {224, 224},
     {AS(ONE), .coords = QUERN_HALF_PIXEL}},
    {"compat/acl",            QUERN_I8,  QUERN_NHWC, {1, 64, 60, 80},    {120, 160},   {AS(ACL)}},
    {"compat/pillow",         QUERN_U8,  QUERN_NHWC, {4, 3, 480, 640},   {224, 224},   {AS(PILLOW)}},
    {"compat/opencv",         QUERN_U8,  QUERN_NHWC, {1, 3, 1080, 1920}, {360, 640},   {AS(OPENCV)}},
    /* The fixed cost of a run: compare these two's elements a second. */
    {"small-call/batch-of-1",  QUERN_F32, QUERN_NCHW, {1, 16, 8, 8},     {16, 16},     {0}},
    {"small-call/batch-of-16", QUERN_F32, QUERN_NCHW, {16, 16, 8, 8},    {16, 16},     {0}},
};

/* The cost of checks and tables: this one runs both with a plan and without. */
static const struct resize_case camera =
    {"camera-to-detector",    QUERN_U8,  QUERN_NHWC, {1, 3, 1080, 1920}, {640, 640},   {0}};
// clang-format on

static void run_resize(bench_state *state, const struct resize_case *shape, bool with_plan)
{
    const int64_t *size = shape->src;
    quern_tensor src =
        bench_tensor(shape->dtype, shape->layout, size[0], size[1], size[2], size[3]);
    quern_tensor dst =
        bench_tensor(shape->dtype, shape->layout, src.n, src.c, shape->out[0], shape->out[1]);
    if (shape->params.compat == QUERN_COMPAT_PYTORCH_QUANTIZED ||
        shape->params.compat == QUERN_COMPAT_ACL)
        src.scale = dst.scale = 0.0625F;

    quern_context *context = bench_context(1);
    quern_plan *plan = NULL;
    bench_check(quern_plan_resize(context, &src, &dst, &shape->params, &plan));
    while (bench_running(state))
        bench_check(with_plan ? quern_plan_run(plan, src.n, src.data, dst.data)
                              : quern_resize(context, &src, &dst, &shape->params));
    bench_report_tensors(state, &src, &dst);
    quern_plan_destroy(plan);
    quern_context_destroy(context);
    free(src.data);
    free(dst.data);
}

static void run_planned(bench_state *state, const void *shape)
{
    run_resize(state, shape, true);
}

static void run_one_shot(bench_state *state, const void *shape)
{
    run_resize(state, shape, false);
}

BENCH_CASES(resize)
{
    bench_add(run_planned, &camera, "resize/%s/planned", camera.name);
    bench_add(run_one_shot, &camera, "resize/%s/one-shot", camera.name);
    for (size_t i = 0; i < COUNT_OF(planned); i++)
        bench_add(run_planned, &planned[i], "%s", planned[i].name);
}

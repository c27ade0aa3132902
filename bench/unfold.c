/* Planned unfolds of shapes from real models, on one thread. */
#include <stdlib.h>

#include "support.h"

struct unfold_case {
    const char *name;
    quern_dtype dtype;
    quern_layout layout;
    int64_t n, c, side;
    int64_t kernel, stride, pad, dilation;
};

static const struct unfold_case cases[] = {
    {"resnet-3x3", QUERN_F32, QUERN_NCHW, 1, 64, 56, 3, 1, 1, 1},
    {"resnet-stem", QUERN_F32, QUERN_NCHW, 1, 3, 224, 7, 2, 3, 1},
    {"resnet-deep", QUERN_F32, QUERN_NCHW, 1, 512, 7, 3, 1, 1, 1},
    {"strided-3x3", QUERN_F32, QUERN_NCHW, 4, 128, 28, 3, 2, 1, 1},
    {"atrous", QUERN_F32, QUERN_NCHW, 1, 128, 33, 3, 1, 6, 6},
    {"vit-patches", QUERN_F32, QUERN_NCHW, 8, 3, 224, 16, 16, 0, 1},
    {"int8-3x3", QUERN_I8, QUERN_NCHW, 1, 64, 56, 3, 1, 1, 1},
    {"pixels-3x3", QUERN_F32, QUERN_NHWC, 1, 64, 56, 3, 1, 1, 1},
    {"pixels-stem", QUERN_U8, QUERN_NHWC, 4, 3, 224, 7, 2, 3, 1},
};

static void run_unfold(bench_state *state, const void *argument)
{
    const struct unfold_case *shape = argument;
    quern_unfold_params params = {0};
    params.kernel_h = params.kernel_w = shape->kernel;
    params.stride_h = params.stride_w = shape->stride;
    params.dilation_h = params.dilation_w = shape->dilation;
    params.pad_top = params.pad_left = params.pad_bottom = params.pad_right = shape->pad;

    quern_tensor src =
        bench_tensor(shape->dtype, shape->layout, shape->n, shape->c, shape->side, shape->side);
    quern_tensor dst;
    bench_check(quern_unfold_shape(&src, &params, &dst));
    dst = bench_tensor(dst.dtype, dst.layout, dst.n, dst.c, dst.h, dst.w);

    quern_context *context = bench_context(1);
    quern_plan *plan = NULL;
    bench_check(quern_plan_unfold(context, &src, &dst, &params, &plan));
    while (bench_running(state))
        bench_check(quern_plan_run(plan, src.n, src.data, dst.data));
    bench_report_tensors(state, &src, &dst);
    quern_plan_destroy(plan);
    quern_context_destroy(context);
    free(src.data);
    free(dst.data);
}

BENCH_CASES(unfold)
{
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        bench_add(run_unfold, &cases[i], "unfold/%s", cases[i].name);
}

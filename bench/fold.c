/* Planned folds in f32, back to the shapes that unfold.c starts from, on one thread. */
#include <stdlib.h>

#include "support.h"

static const struct fold_case {
    const char *name;
    quern_layout from, to;
    int64_t n, c, side;
    int64_t kernel, stride, pad, dilation;
} cases[] = {
    {"resnet-3x3", QUERN_NCHW, QUERN_NCHW, 1, 64, 56, 3, 1, 1, 1},
    {"resnet-stem", QUERN_NCHW, QUERN_NCHW, 1, 3, 224, 7, 2, 3, 1},
    {"resnet-deep", QUERN_NCHW, QUERN_NCHW, 1, 512, 7, 3, 1, 1, 1},
    {"strided-3x3", QUERN_NCHW, QUERN_NCHW, 4, 128, 28, 3, 2, 1, 1},
    {"atrous", QUERN_NCHW, QUERN_NCHW, 1, 128, 33, 3, 1, 6, 6},
    {"vit-patches", QUERN_NCHW, QUERN_NCHW, 8, 3, 224, 16, 16, 0, 1},
    {"vit-rows", QUERN_NHWC, QUERN_NCHW, 8, 3, 224, 16, 16, 0, 1},
    {"pixels-3x3", QUERN_NHWC, QUERN_NHWC, 1, 64, 56, 3, 1, 1, 1},
    {"pixels-stem", QUERN_NHWC, QUERN_NHWC, 4, 3, 224, 7, 2, 3, 1},
};

static void run_fold(bench_state *state, const void *argument)
{
    const struct fold_case *shape = argument;
    quern_unfold_params params = {0};
    params.kernel_h = params.kernel_w = shape->kernel;
    params.stride_h = params.stride_w = shape->stride;
    params.dilation_h = params.dilation_w = shape->dilation;
    params.pad_top = params.pad_left = params.pad_bottom = params.pad_right = shape->pad;

    quern_tensor dst =
        bench_tensor(QUERN_F32, shape->to, shape->n, shape->c, shape->side, shape->side);
    quern_tensor src;
    bench_check(quern_unfold_shape(&dst, &params, &src));
    src = bench_tensor(src.dtype, shape->from, src.n, src.c, src.h, src.w);

    quern_context *context = bench_context(1);
    quern_plan *plan = NULL;
    bench_check(quern_plan_fold(context, &src, &dst, &params, &plan));
    while (bench_running(state))
        bench_check(quern_plan_run(plan, src.n, src.data, dst.data));
    bench_report_tensors(state, &src, &dst);
    quern_plan_destroy(plan);
    quern_context_destroy(context);
    free(src.data);
    free(dst.data);
}

BENCH_CASES(fold)
{
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        bench_add(run_fold, &cases[i], "fold/%s", cases[i].name);
}

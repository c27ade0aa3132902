/* Looks for cliffs: the speed per byte should change smoothly with the ratio and the channels.
 * Sides are odd and buffers misaligned, so no case is flattered. */
#include <math.h>
#include <stdlib.h>

#include "support.h"

enum { LARGER_BYTES = 1000000 }; /* of the source or the destination */

static const double ratios[] = {0.125, 0.19, 0.3, 0.45, 0.6, 0.85, 1.15, 1.7, 2.3, 3.7, 8};
static const int channels[] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 16, 21, 64};

struct ratio_case {
    quern_dtype dtype;
    int64_t item, channels;
    double ratio;
};

static struct ratio_case cases[2 * COUNT_OF(ratios) * COUNT_OF(channels)];

/* A square that starts one element into its buffer, which is returned in `buffer`. */
static quern_tensor misaligned_square(const struct ratio_case *shape, double side, void **buffer)
{
    int64_t odd = (int64_t)side | 1;
    quern_tensor tensor = bench_tensor(shape->dtype, QUERN_NHWC, 1, shape->channels, odd + 1, odd);
    *buffer = tensor.data;
    tensor.data = (char *)tensor.data + shape->item;
    tensor.h = odd;
    return tensor;
}

static void run_ratio(bench_state *state, const void *argument)
{
    const struct ratio_case *shape = argument;
    double larger = sqrt(LARGER_BYTES / (double)(shape->channels * shape->item));
    void *buffers[2];
    quern_tensor src = misaligned_square(shape, larger / fmax(shape->ratio, 1), &buffers[0]);
    quern_tensor dst = misaligned_square(shape, larger * fmin(shape->ratio, 1), &buffers[1]);
    quern_context *context = bench_context(1);
    quern_plan *plan = NULL;
    bench_check(quern_plan_resize(context, &src, &dst, NULL, &plan));
    while (bench_running(state))
        bench_check(quern_plan_run(plan, 1, src.data, dst.data));
    /* Rows that no output touches are not moved. */
    src.h = src.h < 2 * dst.h ? src.h : 2 * dst.h;
    bench_report_tensors(state, &src, &dst);
    quern_plan_destroy(plan);
    quern_context_destroy(context);
    free(buffers[0]);
    free(buffers[1]);
}

BENCH_CASES(ratios)
{
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        bool bytes = i < COUNT_OF(cases) / 2;
        cases[i] = (struct ratio_case){bytes ? QUERN_U8 : QUERN_F32, bytes ? 1 : 4,
                                       channels[i / COUNT_OF(ratios) % COUNT_OF(channels)],
                                       ratios[i % COUNT_OF(ratios)]};
        bench_add(run_ratio, &cases[i], "ratios/%s/%d-channels/%g", bytes ? "u8" : "f32",
                  (int)cases[i].channels, cases[i].ratio);
    }
}

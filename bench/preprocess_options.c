/* What an option of preprocessing costs: its time over that of the same call without it. The two
 * take turns, so the column `ratio` holds on a noisy machine. */
#include <math.h>
#include <stdlib.h>
#include <time.h>

#include "support.h"

struct variant {
    const char *name;
    int64_t h, w, out_h, out_w;
    quern_dtype dtype;
    quern_layout layout;
    int32_t patch, merge;
    int64_t pixel_stride;
};

static const struct variant variants[] = {
    {"patches/qwen-vga", 480, 640, 476, 644, QUERN_F32, QUERN_NCHW, 14, 2, 0},
    {"patches/qwen-1080p", 1080, 1920, 1092, 1932, QUERN_F32, QUERN_NCHW, 14, 2, 0},
    {"patches/qwen-1080p-bytes", 1080, 1920, 1092, 1932, QUERN_U8, QUERN_NCHW, 14, 2, 0},
    {"patches/qwen-phone", 3024, 4032, 840, 1148, QUERN_F32, QUERN_NCHW, 14, 2, 0},
    {"patches/siglip2", 480, 640, 208, 288, QUERN_F32, QUERN_NHWC, 16, 1, 0},
    {"patches/tiles", 1080, 1920, 896, 1792, QUERN_F32, QUERN_NCHW, 448, 1, 0},
    {"four-byte-rgb/vga", 480, 640, 224, 224, QUERN_F32, QUERN_NCHW, 0, 0, 4},
    {"four-byte-rgb/1080p", 1080, 1920, 728, 1316, QUERN_F32, QUERN_NCHW, 0, 0, 4},
    {"four-byte-rgb/phone", 3024, 4032, 384, 384, QUERN_F32, QUERN_NCHW, 0, 0, 4},
};

static double seconds_for(quern_context *context, const quern_tensor *image,
                          const quern_tensor *dst, const quern_preprocess_params *params)
{
    struct timespec start;
    struct timespec end;
    clock_gettime(CLOCK_MONOTONIC, &start);
    bench_check(quern_preprocess(context, 1, image, dst, params, NULL));
    clock_gettime(CLOCK_MONOTONIC, &end);
    return (double)(end.tv_sec - start.tv_sec) + 1e-9 * (double)(end.tv_nsec - start.tv_nsec);
}

static void run_variant(bench_state *state, const void *argument)
{
    const struct variant *variant = argument;
    quern_preprocess_params plain = {
        .resize = {QUERN_BICUBIC, .compat = QUERN_COMPAT_PYTORCH, .antialias = 1}};
    if (variant->dtype == QUERN_F32)
        plain =
            (quern_preprocess_params){plain.resize, .mean = {123, 117, 104}, .std = {68, 66, 70}};
    quern_preprocess_params varied = plain;
    varied.patch_h = varied.patch_w = variant->patch;
    varied.merge = variant->merge;
    quern_tensor image = bench_tensor(QUERN_U8, QUERN_NHWC, 1, 4, variant->h, variant->w);
    image.c = 3;
    quern_tensor spaced = image;
    spaced.pixel_stride = variant->pixel_stride;
    quern_tensor dst =
        bench_tensor(variant->dtype, variant->layout, 1, 3, variant->out_h, variant->out_w);

    quern_context *context = bench_context(1);
    double best[2] = {INFINITY, INFINITY};
    while (bench_running(state)) {
        best[0] = fmin(best[0], seconds_for(context, &image, &dst, &plain));
        best[1] = fmin(best[1], seconds_for(context, &spaced, &dst, &varied));
    }
    bench_report(state, "ratio", best[1] / best[0]);
    bench_report(state, "plain_ms", 1e3 * best[0]);
    quern_context_destroy(context);
    free(image.data);
    free(dst.data);
}

BENCH_CASES(variants)
{
    for (size_t i = 0; i < COUNT_OF(variants); i++)
        bench_add(run_variant, &variants[i], "preprocess/%s", variants[i].name);
}

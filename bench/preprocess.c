/* Ragged batches of RGB photographs to a normalized f32 model input, on one thread. */
#include <stdlib.h>

#include "support.h"

enum { PHOTOS = 8 };

static const int64_t photo_sizes[PHOTOS][2] = {{375, 500}, {500, 333}, {480, 640},   {768, 1024},
                                               {427, 640}, {640, 480}, {1200, 1600}, {256, 341}};

struct preprocess_case {
    const char *name;
    int64_t side, short_side;
    quern_fit fit;
    quern_filter filter;
    quern_compat compat;
};

static const struct preprocess_case cases[] = {
    {"imagenet", 224, 256, QUERN_FIT_CENTER_CROP, QUERN_BILINEAR, QUERN_COMPAT_PILLOW},
    {"clip", 336, 336, QUERN_FIT_CENTER_CROP_FLOOR, QUERN_BICUBIC, QUERN_COMPAT_PILLOW},
    {"siglip", 384, 0, QUERN_FIT_STRETCH, QUERN_BICUBIC, QUERN_COMPAT_PILLOW},
    {"yolo", 640, 0, QUERN_FIT_LETTERBOX, QUERN_BILINEAR, QUERN_COMPAT_OPENCV},
};

static void run_preprocess(bench_state *state, const void *argument)
{
    const struct preprocess_case *recipe = argument;
    quern_preprocess_params params = {
        .resize = {.filter = recipe->filter, .compat = recipe->compat},
        .fit = recipe->fit,
        .short_side = recipe->short_side,
        .pixel_scale = 1.0 / 255,
        .mean = {0.485F, 0.456F, 0.406F},
        .std = {0.229F, 0.224F, 0.225F},
    };
    quern_tensor batch = bench_tensor(QUERN_F32, QUERN_NCHW, PHOTOS, 3, recipe->side, recipe->side);
    int64_t bytes = bench_bytes(&batch);
    quern_tensor photos[PHOTOS];
    for (int i = 0; i < PHOTOS; i++) {
        photos[i] = bench_tensor(QUERN_U8, QUERN_NHWC, 1, 3, photo_sizes[i][0], photo_sizes[i][1]);
        bytes += bench_bytes(&photos[i]);
    }

    quern_context *context = bench_context(1);
    while (bench_running(state))
        bench_check(quern_preprocess(context, PHOTOS, photos, &batch, &params, NULL));
    bench_report_work(state, bench_elements(&batch), bytes);
    quern_context_destroy(context);
    for (int i = 0; i < PHOTOS; i++)
        free(photos[i].data);
    free(batch.data);
}

BENCH_CASES(preprocess)
{
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        bench_add(run_preprocess, &cases[i], "preprocess/%s", cases[i].name);
}

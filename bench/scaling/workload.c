#include "workload.h"

#include <stdlib.h>

/* A replay would need 8 GB for weak-from-memory, and has only one caller. */
const struct series all_series[] = {
    {"strong-4k-image", RESIZE, STRONG, 1, 2160, 3840, 1440, 2560, true},
    {"strong-1080p-batch", RESIZE, STRONG, 32, 1080, 1920, 640, 640, true},
    {"strong-preprocess", PREPROCESS, STRONG, 1, 2160, 3840, 896, 896, true},
    {"strong-ragged-batch", RAGGED, STRONG, 48, 3000, 4000, 224, 224, true},
    {"strong-unfold", UNFOLD, STRONG, 8, 56, 56, 56, 56, true},
    {"weak-in-cache", RESIZE, WEAK, 1, 240, 320, 224, 224, true},
    {"weak-from-memory", RESIZE, WEAK, 8, 1080, 1920, 640, 640, false},
    {"weak-callers", PREPROCESS, CALLERS, 1, 720, 1280, 224, 224, false},
    {0},
};

static const quern_unfold_params unfolding = {
    .kernel_h = 3, .kernel_w = 3, .pad_top = 1, .pad_left = 1, .pad_bottom = 1, .pad_right = 1};

static const quern_preprocess_params preprocessing = {
    .resize = {.filter = QUERN_BICUBIC, .compat = QUERN_COMPAT_PILLOW},
    .pixel_scale = 1 / 255.0,
    .mean = {0.485F, 0.456F, 0.406F},
    .std = {0.229F, 0.224F, 0.225F}};

/* Two in three are thumbnails, among photographs. The same on every run. */
static int64_t ragged_side(int64_t largest, int64_t index, unsigned short seed[3])
{
    enum { SMALLEST = 32 };
    return SMALLEST + nrand48(seed) % ((index % 3 ? largest / 8 : largest) - SMALLEST + 1);
}

static quern_tensor source_of(const struct series *series, int64_t index, unsigned short seed[3])
{
    quern_tensor image = {.dtype = QUERN_U8,
                          .layout = QUERN_NHWC,
                          .n = 1,
                          .c = 3,
                          .h = series->src_h,
                          .w = series->src_w};
    if (series->work == UNFOLD) {
        image.dtype = QUERN_F32;
        image.layout = QUERN_NCHW;
        image.c = 64;
    } else if (series->work == RAGGED) {
        image.h = ragged_side(image.h, index, seed);
        image.w = ragged_side(image.w, index, seed);
    }
    return image;
}

static quern_tensor batch_of(const struct series *series, const quern_tensor *image, int64_t count)
{
    bool bytes = series->work == RESIZE;
    int64_t places = series->work == UNFOLD ? unfolding.kernel_h * unfolding.kernel_w : 1;
    return (quern_tensor){.dtype = bytes ? QUERN_U8 : QUERN_F32,
                          .layout = bytes ? QUERN_NHWC : QUERN_NCHW,
                          .n = count,
                          .c = image->c * places,
                          .h = series->dst_h,
                          .w = series->dst_w};
}

struct workload workload_make(const struct series *series, int threads)
{
    int64_t count = series->images * (series->growth == STRONG ? 1 : threads);
    quern_tensor *images = zeroed((size_t)count, sizeof *images);
    unsigned short seed[3] = {1, 2, 3};
    int64_t bytes = 0;
    for (int64_t i = 0; i < count; i++) {
        images[i] = source_of(series, i, seed);
        bytes += bench_bytes(&images[i]);
    }
    struct span src = span_map(bytes);
    for (int64_t i = 0, offset = 0; i < count; offset += bench_bytes(&images[i++]))
        images[i].data = src.data + offset;
    quern_tensor batch = batch_of(series, images, count);
    struct span dst = span_map(bench_bytes(&batch));
    batch.data = dst.data;
    return (struct workload){src, dst, count, images, batch, series};
}

void workload_end(struct workload *workload)
{
    span_unmap(workload->src);
    span_unmap(workload->dst);
    free(workload->images);
}

struct call call_make(const struct workload *workload, quern_config config)
{
    struct call call = {.workload = workload};
    bench_check(quern_context_create(&config, &call.context));
    quern_tensor src = workload->images[0];
    src.n = workload->count;
    if (workload->series->work == RESIZE)
        bench_check(quern_plan_resize(call.context, &src, &workload->batch, NULL, &call.plan));
    if (workload->series->work == UNFOLD)
        bench_check(
            quern_plan_unfold(call.context, &src, &workload->batch, &unfolding, &call.plan));
    return call;
}

void call_end(struct call *call)
{
    quern_plan_destroy(call->plan);
    quern_context_destroy(call->context);
}

void call_run(void *argument, int caller)
{
    const struct call *call = argument;
    const struct workload *workload = call->workload;
    quern_tensor batch = workload->batch;
    if (workload->series->growth == CALLERS)
        batch.n = workload->series->images;
    batch.data = workload->dst.data + caller * bench_bytes(&batch);
    const quern_tensor *images = &workload->images[caller * batch.n];
    if (call->plan)
        bench_check(quern_plan_run(call->plan, batch.n, images->data, batch.data));
    else
        bench_check(
            quern_preprocess(call->context, (size_t)batch.n, images, &batch, &preprocessing, NULL));
}

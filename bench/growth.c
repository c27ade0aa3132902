/* Ten times the pixels should cost ten times the time, and only the memory of longer sides.
 * `extra_MB` is the peak of resident memory beyond the caller's tensors, context included. */
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support.h"

enum { MEMORY_BUDGET = 8000000 }; /* bytes a thread, at any of these sizes */

struct operation {
    const char *name;
    quern_tensor (*make_output)(const quern_tensor *photo);
    quern_status (*run)(quern_context *context, const quern_tensor *photo, const quern_tensor *out);
};

struct growth_case {
    const struct operation *operation;
    int64_t h, w;
    int threads;
};

static quern_tensor smaller_photo(const quern_tensor *photo)
{
    return bench_tensor(QUERN_U8, QUERN_NHWC, 1, 3, photo->h * 3 / 5, photo->w * 3 / 5);
}

static quern_status bilinear(quern_context *context, const quern_tensor *photo,
                             const quern_tensor *out)
{
    return quern_resize(context, photo, out, NULL);
}

static quern_status lanczos3(quern_context *context, const quern_tensor *photo,
                             const quern_tensor *out)
{
    return quern_resize(context, photo, out, &(quern_resize_params){.filter = QUERN_LANCZOS3});
}

static quern_tensor model_input(const quern_tensor *photo)
{
    return bench_tensor(QUERN_F32, QUERN_NCHW, 1, photo->c, 384, 384);
}

static quern_status preprocess(quern_context *context, const quern_tensor *photo,
                               const quern_tensor *out)
{
    quern_preprocess_params params = {
        .resize = {.filter = QUERN_BICUBIC, .compat = QUERN_COMPAT_PILLOW},
        .pixel_scale = 1.0 / 255,
    };
    return quern_preprocess(context, 1, photo, out, &params, NULL);
}

static const quern_unfold_params windows = {
    .kernel_h = 3, .kernel_w = 3, .stride_h = 2, .stride_w = 2, .pad_top = 1, .pad_left = 1};

static quern_tensor columns(const quern_tensor *photo)
{
    quern_tensor out;
    bench_check(quern_unfold_shape(photo, &windows, &out));
    return bench_tensor(out.dtype, out.layout, out.n, out.c, out.h, out.w);
}

static quern_status unfold(quern_context *context, const quern_tensor *photo,
                           const quern_tensor *out)
{
    return quern_unfold(context, photo, out, &windows);
}

static FILE *open_or_exit(const char *path, const char *mode)
{
    FILE *file = fopen(path, mode);
    if (!file) {
        perror(path);
        exit(EXIT_FAILURE);
    }
    return file;
}

static int64_t peak_resident_bytes(void)
{
    FILE *status = open_or_exit("/proc/self/status", "r");
    char line[256] = "";
    while (fgets(line, sizeof line, status) && strncmp(line, "VmHWM:", 6) != 0)
        continue;
    fclose(status);
    return 1024 * strtoll(line + 6, NULL, 10);
}

/* Lowers the peak to the present, without the freed heap, whose reuse would not show. */
static void forget_peak(void)
{
    malloc_trim(0);
    FILE *control = open_or_exit("/proc/self/clear_refs", "w");
    fputs("5", control);
    fclose(control);
}

static void run_growth(bench_state *state, const void *argument)
{
    const struct growth_case *size = argument;
    quern_tensor photo = bench_tensor(QUERN_U8, QUERN_NHWC, 1, 3, size->h, size->w);
    quern_tensor out = size->operation->make_output(&photo);
    forget_peak();
    int64_t before = peak_resident_bytes();

    quern_context *context = bench_context(size->threads);
    while (bench_running(state))
        bench_check(size->operation->run(context, &photo, &out));
    int64_t extra = peak_resident_bytes() - before;
    bench_report_tensors(state, &photo, &out);
    bench_report(state, "extra_MB", (double)extra / 1e6);
    if (extra > (int64_t)MEMORY_BUDGET * size->threads) {
        fprintf(stderr, "quern_bench: %s took %.1f MB on %d threads; %d MB a thread are allowed\n",
                size->operation->name, (double)extra / 1e6, size->threads, MEMORY_BUDGET / 1000000);
        exit(EXIT_FAILURE);
    }
    quern_context_destroy(context);
    free(photo.data);
    free(out.data);
}

BENCH_CASES(growth)
{
    static const struct operation operations[] = {
        {"bilinear", smaller_photo, bilinear},
        {"lanczos3", smaller_photo, lanczos3},
        {"unfold", columns, unfold},
        {"preprocess", model_input, preprocess},
    };
    static const struct growth_case sizes[] = {
        {.h = 600, .w = 800, .threads = 1},
        {.h = 1897, .w = 2530, .threads = 1},
        {.h = 6000, .w = 8000, .threads = 1},
        {.h = 6000, .w = 8000, .threads = 2},
    };
    static struct growth_case cases[COUNT_OF(operations) * COUNT_OF(sizes)];
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct growth_case *size = &cases[i];
        *size = sizes[i % COUNT_OF(sizes)];
        size->operation = &operations[i / COUNT_OF(sizes)];
        bench_add(run_growth, size, "growth/%s/%.2gMP/threads:%d", size->operation->name,
                  (double)(size->h * size->w) / 1e6, size->threads);
    }
}

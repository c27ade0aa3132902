/* Strong and weak scaling, and the memory bandwidth, over thread counts and pinning policies.
 * Cases are named SERIES/POLICY/THREADS, which report.py relies on. */
#include <err.h>
#include <stdlib.h>
#include <string.h>

#include "crew.h"

/* Bilinear, on RGB bytes. */
struct series {
    const char *name;
    bool weak; /* `images` for each thread, and not for all */
    int64_t images, src_h, src_w, dst_h, dst_w;
};

static const struct series all_series[] = {
    {"strong-4k-image", false, 1, 2160, 3840, 1440, 2560},
    {"strong-1080p-batch", false, 32, 1080, 1920, 640, 640},
    {"weak-in-cache", true, 1, 240, 320, 224, 224},
    {"weak-from-memory", true, 8, 1080, 1920, 640, 640},
};

struct point {
    const struct series *series;
    quern_config config;
};

static quern_tensor untouched_images(int64_t n, int64_t h, int64_t w)
{
    quern_tensor tensor = {.dtype = QUERN_U8, .layout = QUERN_NHWC, .n = n, .c = 3, .h = h, .w = w};
    tensor.data = untouched_memory(bench_bytes(&tensor));
    return tensor;
}

/* The context's own threads write both tensors first, each in the rows that it will work on. */
static void touch(quern_context *context, const quern_tensor *src, const quern_tensor *dst)
{
    quern_tensor seed = bench_tensor(QUERN_U8, QUERN_NHWC, src->n, src->c, 16, 16);
    /* Until every thread is running, others would take its rows. */
    quern_tensor rehearsal = untouched_images(dst->n, dst->h, dst->w);
    for (int i = 0; i < 20; i++)
        bench_check(quern_resize(context, &seed, &rehearsal, NULL));
    bench_check(quern_resize(context, &seed, src, NULL));
    bench_check(quern_resize(context, src, dst, NULL));
    release_memory(rehearsal.data, bench_bytes(&rehearsal));
    free(seed.data);
}

static void run_resize(bench_state *state, const void *argument)
{
    const struct point *point = argument;
    const struct series *series = point->series;
    int64_t n = series->images * (series->weak ? point->config.threads : 1);
    quern_tensor src = untouched_images(n, series->src_h, series->src_w);
    quern_tensor dst = untouched_images(n, series->dst_h, series->dst_w);
    quern_context *context = NULL;
    quern_plan *plan = NULL;
    bench_check(quern_context_create(&point->config, &context));
    bench_check(quern_plan_resize(context, &src, &dst, NULL, &plan));
    touch(context, &src, &dst);
    while (bench_running(state))
        bench_check(quern_plan_run(plan, n, src.data, dst.data));
    bench_report_tensors(state, &src, &dst);
    quern_plan_destroy(plan);
    quern_context_destroy(context);
    release_memory(src.data, bench_bytes(&src));
    release_memory(dst.data, bench_bytes(&dst));
}

/* Each thread copies one half of its stretch to the other. */
struct stretches {
    uint8_t *memory;
    int64_t bytes; /* of one */
};

static void fill_stretch(void *argument, int thread)
{
    const struct stretches *all = argument;
    memset(all->memory + thread * all->bytes, 1, (size_t)all->bytes);
}

static void copy_stretch(void *argument, int thread)
{
    const struct stretches *all = argument;
    uint8_t *own = all->memory + thread * all->bytes;
    memcpy(own + all->bytes / 2, own, (size_t)all->bytes / 2);
}

static void run_bandwidth(bench_state *state, const void *argument)
{
    const quern_config *config = &((const struct point *)argument)->config;
    quern_context *context = NULL;
    bench_check(quern_context_create(config, &context));
    struct crew *crew = crew_start(context);
    /* Far beyond the caches that these threads have, few or many. */
    int64_t mebibytes = config->threads < 16 ? 512 / config->threads : 32;
    struct stretches all = {.bytes = mebibytes << 20};
    int64_t total = all.bytes * config->threads;
    all.memory = untouched_memory(total);
    crew_run(crew, fill_stretch, &all);
    while (bench_running(state))
        crew_run(crew, copy_stretch, &all);
    bench_report_work(state, total / 2, total);
    release_memory(all.memory, total);
    crew_end(crew);
    quern_context_destroy(context);
}

/* Powers of two, all the cores, then all their SMT siblings too; 0 after the last. */
static int next_count(int threads, const quern_host *host)
{
    if (threads < host->cores)
        return 2 * threads < host->cores ? 2 * threads : host->cores;
    return threads < host->cpus ? host->cpus : 0;
}

static void add_series(bench_function *run, const struct series *series, const char *name)
{
    static const char *const policies[] = {
        [QUERN_PIN_NONE] = "none", [QUERN_PIN_COMPACT] = "compact", [QUERN_PIN_SPREAD] = "spread"};
    quern_host host;
    bench_check(quern_context_host(NULL, &host));
    for (quern_pinning pinning = QUERN_PIN_NONE; pinning <= QUERN_PIN_SPREAD; pinning++) {
        for (int threads = 1; threads; threads = next_count(threads, &host)) {
            struct point *point = malloc(sizeof *point); /* the case keeps it */
            if (!point)
                err(EXIT_FAILURE, "a case");
            *point = (struct point){series, {.threads = threads, .pinning = pinning}};
            bench_add(run, point, "%s/%s/%d", name, policies[pinning], threads);
        }
    }
}

BENCH_CASES(sweep)
{
    for (size_t i = 0; i < COUNT_OF(all_series); i++)
        add_series(run_resize, &all_series[i], all_series[i].name);
    add_series(run_bandwidth, NULL, "bandwidth");
}

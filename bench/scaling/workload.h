/* The series of calls whose scaling is measured and predicted, and the tensors for one of them. */
#ifndef QUERN_BENCH_SCALING_WORKLOAD_H
#define QUERN_BENCH_SCALING_WORKLOAD_H

#include "pages.h"
#include "support.h"

enum work {
    RESIZE,     /* planned and bilinear, on RGB bytes */
    UNFOLD,     /* planned, 3x3, on 64 planes of f32 */
    PREPROCESS, /* without a plan: Pillow's bicubic, from RGB bytes to normalized planes of f32 */
    RAGGED      /* the same, from images of any sizes up to the given one */
};

enum growth {
    STRONG, /* `images` for all the threads */
    WEAK,   /* `images` for each thread */
    CALLERS /* the same, but each thread has a caller too, which makes its own calls */
};

/* Each reads every row of its source, so that the tensors' sizes are its traffic. */
struct series {
    const char *name;
    enum work work;
    enum growth growth;
    int64_t images, src_h, src_w, dst_h, dst_w;
    bool predicted;
};

/* Ends with one that has no name. */
extern const struct series all_series[];

struct workload {
    struct span src, dst; /* untouched at first */
    int64_t count;
    quern_tensor *images; /* one after another in `src` */
    quern_tensor batch;   /* in `dst` */
    const struct series *series;
};

struct workload workload_make(const struct series *series, int threads);
void workload_end(struct workload *workload);

/* Read and written. */
static inline double workload_bytes(const struct workload *workload)
{
    return (double)(workload->src.lines + workload->dst.lines) * LINE;
}

/* The workload on one context. */
struct call {
    const struct workload *workload;
    quern_context *context;
    quern_plan *plan;
};

struct call call_make(const struct workload *workload, quern_config config);
void call_end(struct call *call);

/* A task_fn for a struct call: all of the work, or with CALLERS that caller's images. */
void call_run(void *argument, int caller);

#endif

/* One node's plans for the shapes that it saw last. Any number of runs may use it at once. */
#ifndef QUERN_ONNXRUNTIME_PLAN_CACHE_H
#define QUERN_ONNXRUNTIME_PLAN_CACHE_H

#include <pthread.h>
#include <stdatomic.h>

#include "images.h"

enum { CACHED_PLANS = 8 };

struct shared_plan {
    struct images images;
    quern_plan *plan;
    atomic_int owners; /* the cache, and each run that is using it */
};

struct plan_cache {
    quern_context *context;
    const struct resize *resize;
    pthread_mutex_t lock;
    struct shared_plan *plans[CACHED_PLANS]; /* the latest first, then NULLs */
};

void plan_cache_init(struct plan_cache *cache, quern_context *context, const struct resize *resize);
void plan_cache_destroy(struct plan_cache *cache);
/* Finds or makes a plan, which lasts until it is released. NULL if none can be made. */
struct shared_plan *plan_acquire(struct plan_cache *cache, const struct images *images);
void plan_release(struct shared_plan *shared);

#endif

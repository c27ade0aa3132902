#include "plan_cache.h"

void plan_cache_init(struct plan_cache *cache, quern_context *context, const struct resize *resize)
{
    *cache = (struct plan_cache){context, resize, PTHREAD_MUTEX_INITIALIZER, {0}};
}

void plan_cache_destroy(struct plan_cache *cache)
{
    for (int i = 0; i < CACHED_PLANS; i++)
        plan_release(cache->plans[i]);
    pthread_mutex_destroy(&cache->lock);
}

void plan_release(struct shared_plan *shared)
{
    if (!shared || atomic_fetch_sub(&shared->owners, 1) > 1)
        return;
    quern_plan_destroy(shared->plan);
    free(shared);
}

/* Moves the plans before `slot` up by one, and gives the plan that they overwrite. */
static struct shared_plan *put_first(struct plan_cache *cache, struct shared_plan *shared, int slot)
{
    struct shared_plan *overwritten = cache->plans[slot];
    for (int i = slot; i > 0; i--)
        cache->plans[i] = cache->plans[i - 1];
    cache->plans[0] = shared;
    return overwritten;
}

static struct shared_plan *find(struct plan_cache *cache, const struct images *images)
{
    struct shared_plan *found = NULL;
    pthread_mutex_lock(&cache->lock);
    for (int i = 0; i < CACHED_PLANS && cache->plans[i] && !found; i++) {
        if (images_equal(&cache->plans[i]->images, images)) {
            found = put_first(cache, cache->plans[i], i);
            atomic_fetch_add(&found->owners, 1);
        }
    }
    pthread_mutex_unlock(&cache->lock);
    return found;
}

/* Planning holds no lock, so runs that meet a new shape together each add a plan for it. */
static struct shared_plan *add(struct plan_cache *cache, const struct images *images)
{
    struct shared_plan *shared = malloc(sizeof *shared);
    if (!shared || images_plan(cache->context, cache->resize, images, &shared->plan) != QUERN_OK) {
        free(shared);
        return NULL;
    }
    shared->images = *images;
    atomic_init(&shared->owners, 2);
    pthread_mutex_lock(&cache->lock);
    struct shared_plan *oldest = put_first(cache, shared, CACHED_PLANS - 1);
    pthread_mutex_unlock(&cache->lock);
    plan_release(oldest);
    return shared;
}

struct shared_plan *plan_acquire(struct plan_cache *cache, const struct images *images)
{
    struct shared_plan *found = find(cache, images);
    return found ? found : add(cache, images);
}

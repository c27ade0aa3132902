/* What the vector convolutions share: reading runs and bands, and prefetching. */
#ifndef QUERN_SIMD_CONVOLUTION_RUNS_H
#define QUERN_SIMD_CONVOLUTION_RUNS_H

#include "simd/convolution/convolution.h"
#include "vec.h"

/* A run narrower than a vector is loaded and stored in part. */
ALWAYS_INLINE vec load_run(const uint8_t *from, int64_t bytes)
{
    return bytes >= VEC_BYTES ? vec_load(from) : vec_load_first(from, bytes);
}

ALWAYS_INLINE void store_run(uint8_t *to, vec v, int64_t bytes)
{
    if (__builtin_expect(bytes >= VEC_BYTES, 1))
        vec_store(to, v);
    else if (bytes > 0)
        vec_store_first(to, v, bytes);
}

/* The band's last row stands in for those that are missing. */
ALWAYS_INLINE void find_rows(const struct band *band, const uint8_t *const *rows, int64_t y,
                             int count, int64_t offset, const uint8_t **starts)
{
    for (int i = 0; i < count; i++)
        starts[i] = rows[min64(y + i, band->rows - 1)] + offset;
}

/* The runs that the next output has, and this one lacks. */
struct new_runs {
    const uint8_t *first;
    int64_t count;
};

ALWAYS_INLINE struct new_runs new_runs_after(const struct convolution *job,
                                             const struct window *window)
{
    if (!job->table_end || window + 1 == job->table_end)
        return (struct new_runs){0};
    const struct window next = window[1];
    const int64_t first = max64(window->first + window->count, next.first);
    return (struct new_runs){job->src + (first - job->origin) * job->tap_stride,
                             next.first + next.count - first};
}

/* A constant count of `bytes` of each, from byte `x` on. */
ALWAYS_INLINE void prefetch_runs(const struct convolution *job, struct new_runs runs, int64_t x,
                                 int64_t bytes)
{
    for (int64_t i = 0; i < runs.count; i++) {
        UNROLLED
        for (int64_t at = 0; at < bytes; at += CACHE_LINE)
            prefetch_to_l2(runs.first + i * job->tap_stride, x + at);
    }
}

#endif

/* An unfold's plan, and the drivers that can carry it out. */
#ifndef QUERN_UNFOLD_UNFOLD_H
#define QUERN_UNFOLD_UNFOLD_H

#include "runtime/plan.h"
#include "simd/copy/copy.h"
#include "unfold/geometry.h"

/* No tile or table is larger; geometry that would need more goes line by line. */
enum { MAX_TILE_BYTES = 1 << 20, MAX_TABLE_ENTRIES = 1 << 14 };

#define ONCE ((struct repeat){.count = 1})

/* The first member of a driver's own plan. */
struct unfold_plan {
    struct quern_plan base;
    const char *driver; /* for the log */
    const struct copy_kernels *kernels;
    struct windows windows;
    uint64_t padding;
    int64_t cached_images; /* a larger batch is written past the caches */
};

/* Makes `bytes` of zeroed memory that start with a copy of `draft`. */
quern_status quern_unfold_allocate(const struct unfold_plan *draft, int64_t bytes,
                                   struct unfold_plan **plan);

/* Each driver completes a draft that has channels. `*plan` stays NULL if it declines. */
quern_status quern_unfold_plan_planes(const struct unfold_plan *draft, struct unfold_plan **plan);
quern_status quern_unfold_plan_pixels(const struct unfold_plan *draft, struct unfold_plan **plan);
/* Needs no table and no scratch, so it never declines. */
quern_status quern_unfold_plan_lines(const struct unfold_plan *draft, struct unfold_plan **plan);

/* One output pixel of an NHWC destination, clipped against the image. */
void quern_unfold_window(const struct unfold_plan *plan, uint8_t *to, const uint8_t *image,
                         int64_t oy, int64_t ox);

/* Equal shares of at most `most`, so that no sliver is left at the end. */
static inline int64_t even_share(int64_t total, int64_t most)
{
    return ceil_div(total, ceil_div(total, max64(most, 1)));
}

/* Cycles, at the speed of the last cache. */
static inline int64_t write_cost(const struct view *dst, int64_t elements)
{
    return ceil_div(elements * dst->element_size, 16);
}

static inline bool should_stream(const struct plan_job *job)
{
    return job->n > ((const struct unfold_plan *)job->plan)->cached_images;
}

#endif

/* Unfolds images of one geometry, by the driver that suits it. */
#ifndef QUERN_UNFOLD_UNFOLD_H
#define QUERN_UNFOLD_UNFOLD_H

#include "base/arena.h"
#include "runtime/schedule.h"
#include "unfold/geometry.h"
#include "unfold/pixels.h"
#include "unfold/planes.h"

struct unfolder {
    const struct copy_kernels *kernels;
    struct view src, dst;
    struct window_grid windows;
    uint64_t padding;
    int64_t cached_images; /* the planes driver writes a larger batch past the caches */
    struct task image;     /* the work of one; what a row is, the driver says */
    int64_t table_bytes;
    const struct unfold_ops *ops;
    union {
        struct planes_driver planes;
        struct pixels_driver pixels;
    };
};

/* Rows [begin, end) of the work of `n` images. */
struct unfold_rows {
    int64_t n;
    const uint8_t *src;
    uint8_t *dst;
    int64_t begin, end;
    uint8_t *scratch;
};

/* What each driver does. */
struct unfold_ops {
    bool (*choose)(struct unfolder *plan); /* false if it declines the geometry */
    /* Takes its tables from the arena, and fills them if that has memory. */
    void (*build)(struct unfolder *plan, struct arena *tables);
    void (*run)(const struct unfolder *plan, const struct unfold_rows *rows);
    /* Names the loops that a whole tile takes, once it is built. */
    void (*name_loops)(const struct unfolder *plan, char *text, size_t size);
};

/* Chooses the driver for checked arguments. The caller then has it build, and run. */
void quern_unfolder_init(struct unfolder *plan, const struct copy_kernels *kernels,
                         const struct view *src, const struct view *dst,
                         const struct window_grid *windows);

/* ---- For the drivers ---- */

/* No tile or table is larger; geometry that would need more goes line by line. */
enum { MAX_TILE_BYTES = 1 << 20, MAX_TABLE_ENTRIES = 1 << 14, TILE_COST = 200 };

#define ONCE ((struct repeat){.count = 1})

extern const struct unfold_ops quern_planes_ops, quern_pixels_ops, quern_copy_ops, quern_lines_ops;

void quern_unfold_no_tables(struct unfolder *plan, struct arena *tables);
void quern_unfold_run_planes(const struct unfolder *plan, const struct unfold_rows *rows);
void quern_unfold_run_pixels(const struct unfolder *plan, const struct unfold_rows *rows);

/* One output pixel of an NHWC destination, clipped against the image. */
void quern_unfold_window(const struct unfolder *plan, uint8_t *to, const uint8_t *image, int64_t oy,
                         int64_t ox);

/* One run in each round. Clipping decides its length, so no plan can know its loop. */
static inline void copy_clipped(const struct unfolder *plan, uint8_t *to, const uint8_t *from,
                                struct repeat outer, struct repeat inner, int64_t bytes)
{
    static const int64_t start = 0;
    struct runs runs = {outer, inner, &start, 1, bytes, quern_runs_loop(plan->kernels, bytes)};
    plan->kernels->copy_runs(to, from, &runs);
}

/* The size of equal parts of at most `most`, so that no sliver is left at the end. */
static inline int64_t even_part(int64_t total, int64_t most)
{
    return ceil_div(total, ceil_div(total, max64(most, 1)));
}

/* Cycles, at the speed of the last cache. */
static inline int64_t write_cost(const struct view *dst, int64_t elements)
{
    return ceil_div(elements * dst->element_size, 16);
}

/* The planes driver reads masked-off bytes from up to a row before and after its tile. */
static inline int64_t tile_margin(const struct unfolder *plan)
{
    return round_up(plan->planes.row_bytes, CACHE_LINE) + WIDEST_VECTOR;
}

/* The planes driver writes a band's rows as one copy, unless the output has gaps between them. */
static inline int64_t rows_per_copy(const struct unfolder *plan, int64_t rows)
{
    return plan->dst.row_stride == plan->planes.row_bytes ? rows : 1;
}

static inline int64_t staged_rows(const struct unfolder *plan, int64_t rows)
{
    return (window_span(&plan->windows.y, rows) - 1) / plan->pixels.row_skip + 1;
}

#endif

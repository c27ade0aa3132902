/* Chooses a fold's driver, cuts its rows into strips, and sizes its tiles. */
#include <stdio.h>

#include "fold/fold.h"

enum {
    STRIP_ELEMENTS = 1024,
    STRIP_WINDOWS = 16, /* a strip steps over a multiple of this many, to fill whole vectors */
    MAX_VECTORS = 1 << 15,
    MAX_TERMS = 1 << 18,
    TILE_BYTES = 16 << 10,
    BLOCK_BYTES = 64 << 10, /* of the source, for a block of small planes */
    PREFETCH_BYTES = 1024,
    MOST_ROUNDS = 16,
    MOST_SHARING_PLANES = 64, /* whose values lie side by side in each window */
    ROW_COST = 30,
    ELEMENT_COST = 10
};

static void find_strides(struct folder *plan, const struct window_grid *windows)
{
    const struct view *src = &plan->src;
    plan->channel_stride = src->layout == QUERN_NCHW ? src->plane_stride : src->element_size;
    int64_t tap_stride = saturating_mul(plan->channel_stride, plan->dst.channels);
    plan->x = quern_fold_axis(&windows->x, tap_stride, src->pixel_stride);
    plan->y = quern_fold_axis(&windows->y, saturating_mul(tap_stride, windows->x.kernel),
                              src->row_stride);
    plan->plane_stride = saturating_mul(plan->y.tap_stride, windows->y.kernel);
}

static void add_strip(struct folder *plan, int64_t x, int64_t width, int64_t repeats)
{
    if (width)
        plan->strips[plan->strip_count++] = quern_fold_strip(plan, x, width, repeats);
}

/* Away from the sides, columns that lie a stride apart have the same taps. So one table serves the
 * middle of a row, however wide it is. */
static void cut_strips(struct folder *plan)
{
    const struct window_axis *x = &plan->x.windows;
    int64_t period = saturating_mul(x->stride, plan->dst.channels);
    int64_t windows = round_up(ceil_div(STRIP_ELEMENTS, period), STRIP_WINDOWS);
    int64_t width = min64(saturating_mul(windows, x->stride), x->size);
    int64_t first_end = max64(window_span(x, 1) - x->pad, 0);
    int64_t begin = round_up(clamp64(first_end - x->stride, 0, x->size), width);
    int64_t end = clamp64(saturating_mul(x->windows, x->stride) - x->pad, 0, x->size);
    int64_t repeats = (end - begin) / width;
    if (repeats < 2) {
        add_strip(plan, 0, x->size, 1);
        return;
    }
    add_strip(plan, 0, begin, 1);
    add_strip(plan, begin, width, repeats);
    add_strip(plan, begin + repeats * width, x->size - begin - repeats * width, 1);
}

static void choose_driver(struct folder *plan)
{
    const struct view *src = &plan->src;
    bool windows_adjoin = src->pixel_stride == src->element_size && src->w > 1;
    bool channels_adjoin = plan->channel_stride == src->element_size;
    plan->driver = channels_adjoin && !windows_adjoin ? FOLD_WINDOWS : FOLD_PHASES;
    if (plan->dst.channels <= MAX_VECTORS * plan->lanes)
        cut_strips(plan);
    bool fits = plan->strip_count > 0;
    for (const struct strip *s = plan->strips; s < plan->strips + plan->strip_count; s++)
        fits = fits && s->vectors <= MAX_VECTORS && s->most_terms <= MAX_TERMS;
    if (!fits) {
        plan->driver = FOLD_ELEMENTS;
        plan->strip_count = 0;
    }
}

/* Of one plane of the destination. */
static int64_t source_bytes(const struct folder *plan)
{
    const struct view *src = &plan->src;
    return src->c / plan->dst.planes * src->h * src->w * src->element_size;
}

static int64_t rounds_within(int64_t bytes, int64_t round_bytes, int64_t most)
{
    int64_t rounds = bytes / max64(round_bytes, 1) / ROUNDS_AT_ONCE * ROUNDS_AT_ONCE;
    return clamp64(rounds, ROUNDS_AT_ONCE, most);
}

/* Planes, where they have few rows with the same taps or share cache lines in the source. Taps,
 * where rows a stride apart would take a little from each of many windows. */
static enum fold_rounds choose_rounds(const struct folder *plan)
{
    const struct window_axis *y = &plan->y.windows;
    bool by_windows = plan->driver == FOLD_WINDOWS;
    if (plan->driver == FOLD_ELEMENTS)
        return OVER_ROWS;
    if (plan->dst.planes >= ROUNDS_AT_ONCE && (by_windows || source_bytes(plan) <= BLOCK_BYTES))
        return OVER_PLANES;
    bool tall = y->dilation == 1 && min64(y->kernel, y->stride) >= ROUNDS_AT_ONCE;
    return by_windows && tall ? OVER_TAPS : OVER_ROWS;
}

static void size_tiles(struct folder *plan)
{
    const struct view *dst = &plan->dst;
    for (const struct strip *s = plan->strips; s < plan->strips + plan->strip_count; s++) {
        int64_t bytes = round_up(s->row.elements * dst->element_size, CACHE_LINE);
        if (s->phases > 1 || has_gaps(dst))
            plan->sums_bytes = max64(plan->sums_bytes, bytes);
    }
    bool over_planes = plan->rounds == OVER_PLANES;
    int64_t most = over_planes && plan->driver == FOLD_WINDOWS ? MOST_SHARING_PLANES : MOST_ROUNDS;
    plan->most_rounds = rounds_within(TILE_BYTES, plan->sums_bytes, most);
    if (over_planes && plan->driver == FOLD_PHASES)
        plan->most_rounds = rounds_within(BLOCK_BYTES, source_bytes(plan), plan->most_rounds);
    if (over_planes)
        plan->block = plan->most_rounds = min64(plan->most_rounds, dst->planes);
}

/* Short streams end before the CPU's own prefetcher has found them. So each read prefetches the
 * same place in the next block of planes or row of windows, or else a little way along. */
static int64_t prefetch_distance(const struct folder *plan)
{
    if (plan->driver == FOLD_WINDOWS)
        return plan->rounds == OVER_TAPS ? plan->src.row_stride : PREFETCH_BYTES;
    bool stays_cached = source_bytes(plan) <= 4 * BLOCK_BYTES;
    return stays_cached ? saturating_mul(plan->plane_stride, plan->block) : PREFETCH_BYTES;
}

static struct task work_of_image(const struct folder *plan)
{
    const struct view *dst = &plan->dst;
    int64_t elements = dst->w * dst->channels * plan->block;
    int64_t moved =
        saturating_add(source_bytes(plan) * plan->block / dst->h, elements * dst->element_size);
    int64_t cost = plan->driver == FOLD_ELEMENTS
                       ? saturating_mul(moved / dst->element_size, ELEMENT_COST)
                       : moved / 16;
    /* With gaps, one more row takes the interleaved phases. Transpositions read a lane past. */
    int64_t scratch = (plan->most_rounds + has_gaps(dst)) * plan->sums_bytes;
    return (struct task){.rows = ceil_div(dst->planes, plan->block) * dst->h,
                         .row_elements = elements,
                         .row_cost = saturating_add(cost, ROW_COST),
                         .scratch_bytes = scratch ? scratch + WIDEST_VECTOR : 0};
}

void quern_folder_init(struct folder *plan, const struct kernels *kernels, const struct view *src,
                       const struct view *dst, const struct window_grid *windows)
{
    *plan = (struct folder){.kernels = kernels, .src = *src, .dst = *dst, .block = 1};
    if (!dst->c)
        return;
    plan->lanes = kernels->fold->vector_bytes / sum_bytes(dst->dtype);
    find_strides(plan, windows);
    choose_driver(plan);
    plan->rounds = choose_rounds(plan);
    size_tiles(plan);
    plan->ahead = prefetch_distance(plan);
    plan->image = work_of_image(plan);
    struct arena tables = {0};
    quern_folder_build(plan, &tables);
    plan->table_bytes = tables.used;
}

void quern_folder_build(struct folder *plan, struct arena *tables)
{
    for (int i = 0; i < plan->strip_count; i++)
        quern_fold_build_strip(plan, &plan->strips[i], tables);
}

void quern_folder_name(const struct folder *plan, char *text, size_t size)
{
    static const char *const drivers[] = {"phases", "windows", "elements"};
    static const char *const rounds[] = {"rows", "taps", "planes"};
    bool repeats = false;
    for (int i = 0; i < plan->strip_count; i++)
        repeats = repeats || plan->strips[i].repeats > 1;
    (void)snprintf(text, size, "fold %s, over %s%s", drivers[plan->driver], rounds[plan->rounds],
                   repeats ? ", in strips" : "");
}

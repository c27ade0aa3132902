/* The driver for NHWC destinations, where each window is one output pixel.
 *
 * A tile of the source is padded once in scratch, unless no window leaves the image. One table of
 * offsets then describes every window. Long pieces of a window are copied as runs; short ones are
 * transposed, for many windows at once. */
#include "status.h"
#include "unfold/unfold.h"

enum {
    TILE_BYTES = 64 << 10,
    MIN_TILE_COLUMNS = 64,
    MAX_OFFSETS = 1 << 14,
    DEEP_RUN = 256, /* from here on, clipping each run costs less than padding a tile */
    SHORT_RUN = 16, /* below this, transposing is faster */
    TILE_COST = 200
};

struct pixels_plan {
    struct unfold_plan common;
    bool staged, transposed;
    int64_t tile_planes, tile_rows, tile_columns; /* source planes; output rows and columns */
    int64_t row_skip; /* only every so many source rows are read, and staged */
    int64_t plane_step, row_step, pixel_step; /* bytes, in what the windows are read from */
    int64_t piece;        /* bytes that lie together in both a window and the output */
    int64_t plane_pieces; /* per window */
    /* To be transposed, neighbouring windows must be a piece apart. If they are `splits` pieces
     * apart, the tile is dealt into that many parts. */
    int64_t splits, split_bytes;
    int64_t tile_bytes;
    int64_t offsets[];
};

/* A tile's windows, and its place among the source's planes. */
struct tile {
    int64_t top, rows, left, columns, plane, planes;
};

/* The part of a staged tile that lies in the image. */
struct clip {
    struct range rows, columns;
};

static const struct clip all_dirty = {{0, INT64_MAX}, {0, INT64_MAX}};

static int64_t staged_rows(const struct pixels_plan *plan, int64_t rows)
{
    return (window_span(&plan->common.windows.y, rows) - 1) / plan->row_skip + 1;
}

static void copy_inside(const struct pixels_plan *plan, uint8_t *to, const uint8_t *from,
                        int64_t planes, const struct clip *clip)
{
    static const int64_t start = 0;
    const struct view *src = &plan->common.base.src;
    int64_t columns = clip->columns.end - clip->columns.begin;
    struct runs runs = {{planes, src->plane_stride, plan->plane_step},
                        {clip->rows.end - clip->rows.begin,
                         saturating_mul(plan->row_skip, src->row_stride), plan->row_step},
                        &start,
                        1,
                        columns * plan->pixel_step};
    if (src->pixel_stride != plan->pixel_step) { /* NHWC, so there is one plane */
        runs.outer = runs.inner;
        runs.inner = (struct repeat){columns, src->pixel_stride, plan->pixel_step};
        runs.bytes = plan->pixel_step;
    }
    plan->common.kernels->copy_runs(to, from, &runs);
}

static bool holds(struct range outer, struct range inner)
{
    return outer.begin <= inner.begin && inner.end <= outer.end;
}

/* Scratch holds padding everywhere but in `dirty`, which the last tile's pixels covered. */
static void stage(const struct pixels_plan *plan, const struct tile *tile, const uint8_t *planes,
                  uint8_t *staged, struct clip *dirty)
{
    const struct view *src = &plan->common.base.src;
    const struct window_axis *y = &plan->common.windows.y;
    const struct window_axis *x = &plan->common.windows.x;
    int64_t top = tap_position(y, tile->top, 0);
    int64_t left = tap_position(x, tile->left, 0);
    struct clip whole = {{0, staged_rows(plan, tile->rows)}, {0, window_span(x, tile->columns)}};
    struct clip clip = {inside_range(top, plan->row_skip, whole.rows.end, y->size),
                        inside_range(left, 1, whole.columns.end, x->size)};
    if (holds(clip.rows, whole.rows) && holds(clip.columns, whole.columns)) {
        *dirty = all_dirty;
    } else {
        if (!holds(clip.rows, dirty->rows) || !holds(clip.columns, dirty->columns))
            plan->common.kernels->fill(staged, plan->tile_planes * plan->plane_step, 1, 0,
                                       plan->common.padding);
        *dirty = clip;
    }
    if (clip.rows.begin < clip.rows.end && clip.columns.begin < clip.columns.end)
        copy_inside(
            plan, staged + clip.rows.begin * plan->row_step + clip.columns.begin * plan->pixel_step,
            planes + (top + clip.rows.begin * plan->row_skip) * src->row_stride +
                (left + clip.columns.begin) * src->pixel_stride,
            tile->planes, &clip);
}

/* Returns where the parts start. */
static const uint8_t *split(const struct pixels_plan *plan, const struct tile *tile,
                            uint8_t *staged)
{
    if (plan->splits == 1)
        return staged;
    uint8_t *parts = staged + plan->tile_bytes;
    int64_t bytes =
        (tile->planes - 1) * plan->plane_step + staged_rows(plan, tile->rows) * plan->row_step;
    struct picks picks = {ONCE,
                          {plan->splits, plan->piece, plan->split_bytes},
                          bytes / plan->splits / plan->piece,
                          plan->splits,
                          plan->piece};
    plan->common.kernels->pick(parts, staged, &picks);
    return parts;
}

static void write_windows(const struct pixels_plan *plan, const struct tile *tile, uint8_t *to,
                          const uint8_t *from)
{
    const struct view *dst = &plan->common.base.dst;
    const struct windows *windows = &plan->common.windows;
    struct repeat rows = {
        tile->rows,
        saturating_mul(windows->y.stride / plan->row_skip, plan->row_step / plan->splits),
        dst->row_stride};
    int64_t count = tile->planes * plan->plane_pieces;
    if (!plan->transposed) {
        struct repeat columns = {tile->columns, windows->x.stride * plan->pixel_step,
                                 dst->pixel_stride};
        plan->common.kernels->copy_runs(
            to, from, &(struct runs){rows, columns, plan->offsets, count, plan->piece});
        return;
    }
    struct transposition shape = {plan->offsets, count, tile->columns, plan->piece,
                                  dst->pixel_stride};
    for (int64_t row = 0; row < rows.count; row++)
        plan->common.kernels->transpose(to + row * rows.to_step, from + row * rows.from_step,
                                        &shape);
}

static void unfold_tile(const struct plan_job *job, int64_t image, const struct tile *tile,
                        uint8_t *scratch, struct clip *dirty)
{
    const struct pixels_plan *plan = (const struct pixels_plan *)job->plan;
    const struct view *src = &job->plan->src;
    const struct view *dst = &job->plan->dst;
    const uint8_t *from = job->src + image * src->image_stride + tile->plane * src->plane_stride;
    if (plan->staged) {
        stage(plan, tile, from, scratch, dirty);
        from = split(plan, tile, scratch);
    } else {
        from += tap_position(&plan->common.windows.y, tile->top, 0) * src->row_stride +
                tap_position(&plan->common.windows.x, tile->left, 0) * src->pixel_stride;
    }
    write_windows(plan, tile,
                  job->dst + image * dst->image_stride + tile->top * dst->row_stride +
                      tile->left * dst->pixel_stride +
                      tile->plane * plan->plane_pieces * plan->piece,
                  from);
}

/* A row of work is a row of output pixels. */
static void run(const void *context, const struct share *share)
{
    const struct plan_job *job = context;
    const struct pixels_plan *plan = (const struct pixels_plan *)job->plan;
    const struct view *dst = &job->plan->dst;
    int64_t planes = job->plan->src.planes;
    struct clip dirty = all_dirty;
    struct tile tile = {0};
    for (int64_t row = share->begin; row < share->end; row += tile.rows) {
        tile.top = row % dst->h;
        tile.rows = min64(plan->tile_rows, min64(dst->h - tile.top, share->end - row));
        for (tile.left = 0; tile.left < dst->w; tile.left += tile.columns) {
            tile.columns = min64(plan->tile_columns, dst->w - tile.left);
            for (tile.plane = 0; tile.plane < planes; tile.plane += tile.planes) {
                tile.planes = min64(plan->tile_planes, planes - tile.plane);
                unfold_tile(job, row / dst->h, &tile, share->scratch, &dirty);
            }
        }
    }
}

/* ---- Planning ---- */

static bool stays_inside(const struct window_axis *axis)
{
    return !axis->pad && window_span(axis, axis->windows) <= axis->size;
}

/* Runs may be over-read, which is safe where each has another beyond it. */
static bool can_read_in_place(const struct unfold_plan *draft)
{
    const struct view *src = &draft->base.src;
    return stays_inside(&draft->windows.y) && stays_inside(&draft->windows.x) &&
           src->pixel_stride == src->lanes * src->item &&
           src->row_stride >= src->w * src->pixel_stride && src->row_stride < INT32_MAX;
}

static void choose_pieces(struct pixels_plan *plan)
{
    const struct view *src = &plan->common.base.src;
    const struct view *dst = &plan->common.base.dst;
    const struct window_axis *y = &plan->common.windows.y;
    const struct window_axis *x = &plan->common.windows.x;
    plan->pixel_step = src->lanes * src->item;
    int64_t run_bytes = (x->dilation == 1 ? x->kernel : 1) * plan->pixel_step;
    int64_t step = saturating_mul(x->stride, plan->pixel_step);
    /* A run that abuts the next window's can be transposed as one item. */
    bool whole = step == run_bytes && run_bytes <= 8 && !(run_bytes & (run_bytes - 1));
    int64_t item = whole ? run_bytes : src->item;
    plan->transposed = run_bytes < SHORT_RUN && step <= MAX_PICK_STEP * item &&
                       dst->c * dst->item >= LANE_BYTES && 2 * dst->w * item > LANE_BYTES;
    plan->piece = plan->transposed ? item : run_bytes;
    plan->splits = plan->transposed ? step / item : 1;
    plan->plane_pieces = y->kernel * x->kernel * plan->pixel_step / plan->piece;
    plan->staged = plan->transposed || !can_read_in_place(&plan->common) ||
                   (src->planes > 1 && src->plane_stride < plan->piece);
    plan->row_skip = y->kernel == 1 ? y->stride : common_divisor(y->stride, y->dilation);
}

/* Equal shares of at most `most`, so that no sliver is left at the end. */
static int64_t even_share(int64_t total, int64_t most)
{
    return ceil_div(total, ceil_div(total, clamp64(most, 1, total)));
}

/* Cuts columns before planes, so that output pixels are written whole. False if no tile fits. */
static bool choose_tile(struct pixels_plan *plan)
{
    const struct view *src = &plan->common.base.src;
    const struct window_axis *y = &plan->common.windows.y;
    const struct window_axis *x = &plan->common.windows.x;
    int64_t column = saturating_mul(staged_rows(plan, 1), plan->pixel_step);
    int64_t fitting =
        (TILE_BYTES / saturating_mul(column, src->planes) - window_span(x, 1)) / x->stride + 1;
    plan->tile_columns = even_share(x->windows, max64(fitting, MIN_TILE_COLUMNS));
    int64_t width = window_span(x, plan->tile_columns);
    int64_t plane = saturating_mul(column, width);
    if (plane > MAX_TILE_BYTES || plan->plane_pieces > MAX_OFFSETS)
        return false;
    plan->tile_planes =
        even_share(src->planes, min64(TILE_BYTES / plane, MAX_OFFSETS / plan->plane_pieces));
    plan->row_step =
        round_up(width * plan->pixel_step, plan->transposed ? plan->splits * plan->piece : 1);
    int64_t spare_rows = TILE_BYTES / (plan->tile_planes * plan->row_step) - staged_rows(plan, 1);
    plan->tile_rows = even_share(y->windows, spare_rows / (y->stride / plan->row_skip) + 1);
    plan->plane_step = staged_rows(plan, plan->tile_rows) * plan->row_step;
    int64_t bytes = plan->tile_planes * plan->plane_step;
    plan->tile_bytes = round_up(bytes, CACHE_LINE) + (int64_t)(MAX_PICK_STEP + 1) * WIDEST_VECTOR;
    plan->split_bytes = round_up(bytes / plan->splits, CACHE_LINE) + WIDEST_VECTOR;
    if (!plan->staged) {
        plan->row_skip = 1;
        plan->row_step = src->row_stride;
        plan->plane_step = src->plane_stride;
    }
    return true;
}

static void list_offsets(struct pixels_plan *plan)
{
    const struct window_axis *y = &plan->common.windows.y;
    const struct window_axis *x = &plan->common.windows.x;
    for (int64_t i = 0; i < plan->plane_pieces; i++) {
        int64_t tap = i * plan->piece / plan->pixel_step;
        int64_t offset = tap / x->kernel * y->dilation / plan->row_skip * plan->row_step +
                         tap % x->kernel * x->dilation * plan->pixel_step +
                         i * plan->piece % plan->pixel_step;
        if (plan->splits > 1) {
            int64_t index = offset / plan->piece;
            offset = index % plan->splits * plan->split_bytes + index / plan->splits * plan->piece;
        }
        plan->offsets[i] = offset;
    }
    int64_t plane_step = plan->plane_step / plan->splits;
    for (int64_t i = plan->plane_pieces; i < plan->tile_planes * plan->plane_pieces; i++)
        plan->offsets[i] = plan->offsets[i - plan->plane_pieces] + plane_step;
}

quern_status quern_unfold_plan_pixels(const struct unfold_plan *draft, struct unfold_plan **plan)
{
    const struct view *dst = &draft->base.dst;
    struct pixels_plan sized = {.common = *draft};
    choose_pieces(&sized);
    if ((sized.staged && sized.piece >= DEEP_RUN) || !choose_tile(&sized))
        return QUERN_OK;
    int64_t offsets = sized.tile_planes * sized.plane_pieces;
    TRY(quern_unfold_allocate(draft, (int64_t)sizeof sized + offsets * (int64_t)sizeof(int64_t),
                              plan));
    struct pixels_plan *made = (struct pixels_plan *)*plan;
    *made = sized;
    list_offsets(made);

    int64_t elements = dst->w * dst->c;
    int64_t parts_bytes = made->splits > 1 ? made->splits * made->split_bytes : 0;
    made->common.driver = made->transposed ? "unfold pixels, transposed"
                          : made->staged   ? "unfold pixels, padded runs"
                                           : "unfold pixels, runs";
    made->common.base.run = run;
    made->common.base.image =
        (struct piece){.rows = dst->h,
                       .row_elements = elements,
                       .row_cost = write_cost(dst, elements),
                       .start_cost = TILE_COST,
                       .scratch_bytes = made->staged ? made->tile_bytes + parts_bytes : 0};
    return QUERN_OK;
}

/* Pads tiles of the source, and writes their windows. */
#include <string.h>

#include "unfold/pixels.h"

/* The size of a staged tile, and the part of it that lies in the image. */
struct clip {
    int64_t planes, height, width;
    struct range rows, columns;
};

struct tile {
    const struct pixels_plan *plan;
    const uint8_t *src; /* the image */
    uint8_t *dst, *scratch;
    int64_t top, rows, left, columns; /* windows */
    int64_t plane, planes;            /* of the source */
    struct clip padded;               /* the last tile, whose padding is still in scratch */
    bool stream;
};

static void copy_inside(const struct pixels_plan *plan, uint8_t *to, const uint8_t *from,
                        const struct clip *clip)
{
    static const int64_t start = 0;
    const struct view *src = &plan->common.base.src;
    int64_t columns = clip->columns.end - clip->columns.begin;
    struct runs runs = {{clip->planes, src->plane_stride, plan->plane_step},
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

static void pad_around(const struct pixels_plan *plan, uint8_t *staged, const struct clip *clip)
{
    const struct copy_kernels *kernels = plan->common.kernels;
    uint64_t padding = plan->common.padding;
    int64_t row = plan->row_step;
    int64_t pixel = plan->pixel_step;
    if (row < 2 * CACHE_LINE) { /* one long fill beats the edges of narrow rows */
        kernels->fill(staged, clip->planes * plan->plane_step, 1, 0, padding);
        return;
    }
    kernels->fill(staged, clip->rows.begin * row, clip->planes, plan->plane_step, padding);
    kernels->fill(staged + clip->rows.end * row, (clip->height - clip->rows.end) * row,
                  clip->planes, plan->plane_step, padding);
    int64_t rows = (clip->planes - 1) * (plan->plane_step / row) + clip->height;
    kernels->fill(staged, clip->columns.begin * pixel, rows, row, padding);
    kernels->fill(staged + clip->columns.end * pixel, (clip->width - clip->columns.end) * pixel,
                  rows, row, padding);
}

static void stage(struct tile *tile)
{
    const struct pixels_plan *plan = tile->plan;
    const struct view *src = &plan->common.base.src;
    const struct window_axis *y = &plan->common.windows.y;
    const struct window_axis *x = &plan->common.windows.x;
    int64_t top = tap_position(y, tile->top, 0);
    int64_t left = tap_position(x, tile->left, 0);
    struct clip clip = {.planes = tile->planes,
                        .height = staged_rows(plan, tile->rows),
                        .width = window_span(x, tile->columns)};
    clip.rows = inside_range(top, plan->row_skip, clip.height, y->size);
    clip.columns = inside_range(left, 1, clip.width, x->size);
    if (memcmp(&clip, &tile->padded, sizeof clip) != 0)
        pad_around(plan, tile->scratch, &clip);
    tile->padded = clip;
    if (clip.rows.begin < clip.rows.end && clip.columns.begin < clip.columns.end)
        copy_inside(plan,
                    tile->scratch + clip.rows.begin * plan->row_step +
                        clip.columns.begin * plan->pixel_step,
                    tile->src + tile->plane * src->plane_stride +
                        (top + clip.rows.begin * plan->row_skip) * src->row_stride +
                        (left + clip.columns.begin) * src->pixel_stride,
                    &clip);
}

/* Returns where the parts start. */
static const uint8_t *split(const struct tile *tile)
{
    const struct pixels_plan *plan = tile->plan;
    uint8_t *staged = tile->scratch;
    if (plan->splits == 1)
        return staged;
    uint8_t *parts = staged + plan->tile_bytes;
    int64_t bytes =
        (tile->planes - 1) * plan->plane_step + staged_rows(plan, tile->rows) * plan->row_step;
    struct picks picks = {ONCE,
                          {plan->splits, plan->task, plan->split_bytes},
                          bytes / plan->splits / plan->task,
                          plan->splits,
                          plan->task,
                          true};
    plan->common.kernels->pick(parts, staged, &picks);
    return parts;
}

/* At each of `places`, `windows` neighbours. */
static void write_places(const struct tile *tile, uint8_t *to, const uint8_t *from,
                         struct repeat places, int64_t windows)
{
    const struct pixels_plan *plan = tile->plan;
    int64_t tasks = windows * tile->planes * plan->plane_pieces;
    if (!places.count || !windows)
        return;
    if (plan->method == BY_WEAVING)
        plan->common.kernels->weave(
            to, from,
            &(struct weave){places, plan->strands, plan->strand_count, tasks * plan->task});
    else
        plan->common.kernels->copy_runs(
            to, from, &(struct runs){ONCE, places, plan->offsets, tasks, plan->task});
}

/* `count` neighbouring windows of one row, for a tile's planes. */
static void write_windows(const struct tile *tile, uint8_t *to, const uint8_t *from, int64_t count)
{
    const struct pixels_plan *plan = tile->plan;
    int64_t to_step = plan->common.base.dst.pixel_stride;
    if (plan->method == BY_TRANSPOSING) {
        struct transposition shape = {
            plan->offsets, tile->planes * plan->plane_pieces, count, plan->task, to_step, false};
        plan->common.kernels->transpose(to, from, &shape);
        return;
    }
    int64_t each = plan->place_windows;
    struct repeat places = {count / each, each * plan->window_step, each * to_step};
    write_places(tile, to, from, places, each);
    if (count % each)
        write_places(tile, to + places.count * places.to_step,
                     from + places.count * places.from_step, ONCE, count % each);
}

static void write_row(const struct tile *tile, uint8_t *to, const uint8_t *from, int64_t count)
{
    const struct pixels_plan *plan = tile->plan;
    if (!tile->stream) {
        write_windows(tile, to, from, count);
        return;
    }
    int64_t pixel = plan->common.base.dst.pixel_stride;
    uint8_t *burst = tile->scratch + plan->burst_offset;
    for (int64_t done = 0; done < count; done += plan->burst_windows) {
        int64_t windows = min64(plan->burst_windows, count - done);
        write_windows(tile, burst, from + done * plan->window_step, windows);
        struct shifts copy = {.places = ONCE,
                              .each = &(struct shift){0},
                              .count = 1,
                              .bytes = windows * pixel,
                              .stream = true};
        plan->common.kernels->copy_shifted(to + done * pixel, burst, &copy);
    }
}

static uint8_t *output_at(const struct tile *tile, int64_t oy, int64_t ox)
{
    const struct pixels_plan *plan = tile->plan;
    const struct view *dst = &plan->common.base.dst;
    return tile->dst + oy * dst->row_stride + ox * dst->pixel_stride +
           tile->plane * plan->plane_pieces * plan->task;
}

static void unfold_staged(struct tile *tile)
{
    const struct pixels_plan *plan = tile->plan;
    stage(tile);
    const uint8_t *from = split(tile);
    int64_t rows_apart = plan->common.windows.y.stride / plan->row_skip;
    for (int64_t row = 0; row < tile->rows; row++)
        write_row(tile, output_at(tile, tile->top + row, tile->left),
                  from + row * rows_apart * (plan->row_step / plan->splits), tile->columns);
}

/* Of `count` windows from `first`, those that lie wholly in the image, counted from `first`. */
static struct range whole_windows(const struct window_axis *axis, int64_t first, int64_t count)
{
    int64_t starts = axis->size - window_span(axis, 1) + 1;
    if (starts < 1)
        return (struct range){0, 0};
    return inside_range(tap_position(axis, first, 0), axis->stride, count, starts);
}

/* Windows that leave the image are written whole, along with the first planes. */
static void write_clipped(const struct tile *tile, int64_t oy, int64_t begin, int64_t end)
{
    for (int64_t ox = tile->left + begin; !tile->plane && ox < tile->left + end; ox++)
        quern_unfold_window(&tile->plan->common, output_at(tile, oy, ox), tile->src, oy, ox);
}

static void unfold_in_place(const struct tile *tile)
{
    const struct view *src = &tile->plan->common.base.src;
    const struct window_axis *y = &tile->plan->common.windows.y;
    const struct window_axis *x = &tile->plan->common.windows.x;
    struct range rows = whole_windows(y, tile->top, tile->rows);
    struct range columns = whole_windows(x, tile->left, tile->columns);
    int64_t ox = tile->left + columns.begin;
    for (int64_t row = 0; row < tile->rows; row++) {
        int64_t oy = tile->top + row;
        if (row < rows.begin || row >= rows.end || columns.begin == columns.end) {
            write_clipped(tile, oy, 0, tile->columns);
            continue;
        }
        write_clipped(tile, oy, 0, columns.begin);
        write_row(tile, output_at(tile, oy, ox),
                  tile->src + tile->plane * src->plane_stride +
                      tap_position(y, oy, 0) * src->row_stride +
                      tap_position(x, ox, 0) * src->pixel_stride,
                  columns.end - columns.begin);
        write_clipped(tile, oy, columns.end, tile->columns);
    }
}

void quern_unfold_run_pixels(const void *context, const struct task_range *range)
{
    const struct plan_job *job = context;
    const struct pixels_plan *plan = (const struct pixels_plan *)job->plan;
    const struct view *dst = &job->plan->dst;
    int64_t planes = job->plan->src.planes;
    struct tile tile = {.plan = plan,
                        .scratch = range->scratch,

                        .stream = plan->burst_windows && should_stream(job)};
    for (int64_t row = range->begin; row < range->end; row += tile.rows) {
        tile.src = job->src + row / dst->h * job->plan->src.image_stride;
        tile.dst = job->dst + row / dst->h * dst->image_stride;
        tile.top = row % dst->h;
        tile.rows = min64(plan->tile_rows, min64(dst->h - tile.top, range->end - row));
        for (tile.left = 0; tile.left < dst->w; tile.left += tile.columns) {
            tile.columns = min64(plan->tile_columns, dst->w - tile.left);
            for (tile.plane = 0; tile.plane < planes; tile.plane += tile.planes) {
                tile.planes = min64(plan->tile_planes, planes - tile.plane);
                if (plan->staged)
                    unfold_staged(&tile);
                else
                    unfold_in_place(&tile);
            }
        }
    }
}

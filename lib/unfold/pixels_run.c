/* Pads tiles of the source, and writes their windows. */
#include <string.h>

#include "unfold/unfold.h"

/* The size of a staged tile, and the part of it that lies in the image. */
struct clip {
    int64_t planes, height, width;
    struct interval rows, columns;
};

struct tile {
    const struct unfolder *plan;
    const uint8_t *src; /* the image */
    uint8_t *dst, *scratch;
    int64_t top, rows, left, columns; /* windows */
    int64_t plane, planes;            /* of the source */
    struct clip padded;               /* the last tile, whose padding is still in scratch */
};

static void copy_inside(const struct unfolder *plan, uint8_t *to, const uint8_t *from,
                        const struct clip *clip)
{
    const struct pixels_driver *driver = &plan->pixels;
    const struct view *src = &plan->src;
    struct repeat planes = {clip->planes, src->plane_stride, driver->plane_step};
    struct repeat rows = {clip->rows.end - clip->rows.begin,
                          saturating_mul(driver->row_skip, src->row_stride), driver->row_step};
    struct repeat pixels = {clip->columns.end - clip->columns.begin, src->pixel_stride,
                            driver->pixel_step};
    if (pixels.from_step == pixels.to_step)
        copy_clipped(plan, to, from, planes, rows, pixels.count * pixels.to_step);
    else /* NHWC, so there is one plane */
        copy_clipped(plan, to, from, rows, pixels, pixels.to_step);
}

static void pad_around(const struct unfolder *plan, uint8_t *staged, const struct clip *clip)
{
    const struct pixels_driver *driver = &plan->pixels;
    const struct copy_kernels *kernels = plan->kernels;
    uint64_t padding = plan->padding;
    int64_t row = driver->row_step;
    int64_t pixel = driver->pixel_step;
    if (row < 2 * CACHE_LINE) { /* one long fill beats the edges of short rows */
        kernels->fill(staged, clip->planes * driver->plane_step, 1, 0, padding);
        return;
    }
    kernels->fill(staged, clip->rows.begin * row, clip->planes, driver->plane_step, padding);
    kernels->fill(staged + clip->rows.end * row, (clip->height - clip->rows.end) * row,
                  clip->planes, driver->plane_step, padding);
    int64_t rows = (clip->planes - 1) * (driver->plane_step / row) + clip->height;
    kernels->fill(staged, clip->columns.begin * pixel, rows, row, padding);
    kernels->fill(staged + clip->columns.end * pixel, (clip->width - clip->columns.end) * pixel,
                  rows, row, padding);
}

static void stage(struct tile *tile)
{
    const struct unfolder *plan = tile->plan;
    const struct pixels_driver *driver = &plan->pixels;
    const struct view *src = &plan->src;
    const struct window_axis *y = &plan->windows.y;
    const struct window_axis *x = &plan->windows.x;
    int64_t top = tap_position(y, tile->top, 0);
    int64_t left = tap_position(x, tile->left, 0);
    struct clip clip = {.planes = tile->planes,
                        .height = staged_rows(plan, tile->rows),
                        .width = window_span(x, tile->columns)};
    clip.rows = inside_interval(top, driver->row_skip, clip.height, y->size);
    clip.columns = inside_interval(left, 1, clip.width, x->size);
    if (memcmp(&clip, &tile->padded, sizeof clip) != 0)
        pad_around(plan, tile->scratch, &clip);
    tile->padded = clip;
    if (clip.rows.begin < clip.rows.end && clip.columns.begin < clip.columns.end)
        copy_inside(plan,
                    tile->scratch + clip.rows.begin * driver->row_step +
                        clip.columns.begin * driver->pixel_step,
                    tile->src + tile->plane * src->plane_stride +
                        (top + clip.rows.begin * driver->row_skip) * src->row_stride +
                        (left + clip.columns.begin) * src->pixel_stride,
                    &clip);
}

/* Returns where the phase planes start. */
static const uint8_t *subsample_phases(const struct tile *tile)
{
    const struct unfolder *plan = tile->plan;
    const struct pixels_driver *driver = &plan->pixels;
    uint8_t *staged = tile->scratch;
    if (driver->phases == 1)
        return staged;
    uint8_t *phase_planes = staged + driver->tile_bytes;
    int64_t bytes =
        (tile->planes - 1) * driver->plane_step + staged_rows(plan, tile->rows) * driver->row_step;
    struct subsampling shape = {.outer = ONCE,
                                .inner = {driver->phases, driver->run_bytes, driver->phase_bytes},
                                .count = bytes / driver->phases / driver->run_bytes,
                                .element_size = driver->run_bytes,
                                .may_spill = true,
                                .loop = subsampling_loop(driver->phases)};
    plan->kernels->subsample(phase_planes, staged, &shape);
    return phase_planes;
}

/* In each of `rounds`, `windows` neighbours. */
static void write_rounds(const struct tile *tile, uint8_t *to, const uint8_t *from,
                         struct repeat rounds, int64_t windows)
{
    const struct unfolder *plan = tile->plan;
    const struct pixels_driver *driver = &plan->pixels;
    int64_t runs = windows * tile->planes * driver->plane_runs;
    if (!rounds.count || !windows)
        return;
    if (driver->copy == BY_SHUFFLING)
        plan->kernels->shuffle_merge(to, from,
                                     &(struct shuffle_merge){rounds, driver->terms,
                                                             driver->term_count,
                                                             runs * driver->run_bytes});
    else
        plan->kernels->copy_runs(to, from,
                                 &(struct runs){ONCE, rounds, driver->offsets, runs,
                                                driver->run_bytes, driver->runs_loop});
}

/* `count` neighbouring windows of one row, for a tile's planes. */
static void write_windows(const struct tile *tile, uint8_t *to, const uint8_t *from, int64_t count)
{
    const struct unfolder *plan = tile->plan;
    const struct pixels_driver *driver = &plan->pixels;
    int64_t to_step = plan->dst.pixel_stride;
    if (driver->copy == BY_TRANSPOSING) {
        struct transposition shape = {.offsets = driver->offsets,
                                      .count = tile->planes * driver->plane_runs,
                                      .columns = count,
                                      .element_size = driver->run_bytes,
                                      .to_step = to_step};
        shape.loop = quern_transposition_loop(plan->kernels, &shape, TRANSPOSE_BY_OUTPUT_ROWS);
        plan->kernels->transpose(to, from, &shape);
        return;
    }
    int64_t each = driver->round_windows;
    struct repeat rounds = {count / each, each * driver->window_step, each * to_step};
    write_rounds(tile, to, from, rounds, each);
    if (count % each)
        write_rounds(tile, to + rounds.count * rounds.to_step,
                     from + rounds.count * rounds.from_step, ONCE, count % each);
}

static uint8_t *output_at(const struct tile *tile, int64_t oy, int64_t ox)
{
    const struct unfolder *plan = tile->plan;
    const struct view *dst = &plan->dst;
    return tile->dst + oy * dst->row_stride + ox * dst->pixel_stride +
           tile->plane * plan->pixels.plane_runs * plan->pixels.run_bytes;
}

static void unfold_staged(struct tile *tile)
{
    const struct unfolder *plan = tile->plan;
    const struct pixels_driver *driver = &plan->pixels;
    stage(tile);
    const uint8_t *from = subsample_phases(tile);
    int64_t rows_apart = plan->windows.y.stride / driver->row_skip;
    for (int64_t row = 0; row < tile->rows; row++)
        write_windows(tile, output_at(tile, tile->top + row, tile->left),
                      from + row * rows_apart * (driver->row_step / driver->phases), tile->columns);
}

/* Of `count` windows from `first`, those that lie wholly in the image, counted from `first`. */
static struct interval whole_windows(const struct window_axis *axis, int64_t first, int64_t count)
{
    int64_t starts = axis->size - window_span(axis, 1) + 1;
    if (starts < 1)
        return (struct interval){0, 0};
    return inside_interval(tap_position(axis, first, 0), axis->stride, count, starts);
}

/* Windows that leave the image are written whole, along with the first planes. */
static void write_clipped(const struct tile *tile, int64_t oy, int64_t begin, int64_t end)
{
    for (int64_t ox = tile->left + begin; !tile->plane && ox < tile->left + end; ox++)
        quern_unfold_window(tile->plan, output_at(tile, oy, ox), tile->src, oy, ox);
}

static void unfold_direct(const struct tile *tile)
{
    const struct view *src = &tile->plan->src;
    const struct window_axis *y = &tile->plan->windows.y;
    const struct window_axis *x = &tile->plan->windows.x;
    struct interval rows = whole_windows(y, tile->top, tile->rows);
    struct interval columns = whole_windows(x, tile->left, tile->columns);
    int64_t ox = tile->left + columns.begin;
    for (int64_t row = 0; row < tile->rows; row++) {
        int64_t oy = tile->top + row;
        if (row < rows.begin || row >= rows.end || columns.begin == columns.end) {
            write_clipped(tile, oy, 0, tile->columns);
            continue;
        }
        write_clipped(tile, oy, 0, columns.begin);
        write_windows(tile, output_at(tile, oy, ox),
                      tile->src + tile->plane * src->plane_stride +
                          tap_position(y, oy, 0) * src->row_stride +
                          tap_position(x, ox, 0) * src->pixel_stride,
                      columns.end - columns.begin);
        write_clipped(tile, oy, columns.end, tile->columns);
    }
}

/* A row of work is a row of output pixels. */
void quern_unfold_run_pixels(const struct unfolder *plan, const struct unfold_rows *rows)
{
    const struct pixels_driver *driver = &plan->pixels;
    const struct view *dst = &plan->dst;
    int64_t planes = plan->src.planes;
    struct tile tile = {.plan = plan, .scratch = rows->scratch};
    for (int64_t row = rows->begin; row < rows->end; row += tile.rows) {
        tile.src = rows->src + row / dst->h * plan->src.image_stride;
        tile.dst = rows->dst + row / dst->h * dst->image_stride;
        tile.top = row % dst->h;
        tile.rows = min64(driver->tile_rows, min64(dst->h - tile.top, rows->end - row));
        for (tile.left = 0; tile.left < dst->w; tile.left += tile.columns) {
            tile.columns = min64(driver->tile_columns, dst->w - tile.left);
            for (tile.plane = 0; tile.plane < planes; tile.plane += tile.planes) {
                tile.planes = min64(driver->tile_planes, planes - tile.plane);
                if (driver->staged)
                    unfold_staged(&tile);
                else
                    unfold_direct(&tile);
            }
        }
    }
}

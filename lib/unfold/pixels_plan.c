/* Chooses the kind of copy, the tile and the offsets of an unfold to NHWC. */
#include <stdio.h>
#include <string.h>

#include "unfold/unfold.h"

enum {
    TILE_BYTES = 128 << 10, /* half of a small L2 cache */
    MIN_TILE_COLUMNS = 64,
    ROUND_RUNS = 256, /* short runs are listed for several windows, up to this many */
    LONG_RUN = 256,   /* from here on, clipping windows costs less than padding a tile */
    MAX_TERMS = 16
};

static bool needs_staging(const struct unfolder *plan)
{
    const struct pixels_driver *driver = &plan->pixels;
    const struct view *src = &plan->src;
    const struct window_grid *windows = &plan->windows;
    /* A run is over-read by less than its length, which is safe where another lies beyond it. */
    bool runs_ascend =
        src->pixel_stride == driver->pixel_step && src->row_stride >= src->w * src->pixel_stride &&
        (src->planes == 1 || src->plane_stride >= driver->run_bytes) &&
        (driver->run_bytes >= WIDEST_VECTOR || driver->window_step >= driver->run_bytes);
    bool padded = !stays_inside(&windows->y) || !stays_inside(&windows->x);
    return driver->copy != BY_RUNS || !runs_ascend || src->row_stride > INT32_MAX ||
           (padded && driver->run_bytes < LONG_RUN);
}

static void choose_copy(struct unfolder *plan)
{
    struct pixels_driver *driver = &plan->pixels;
    const struct view *src = &plan->src;
    const struct view *dst = &plan->dst;
    const struct window_axis *y = &plan->windows.y;
    const struct window_axis *x = &plan->windows.x;
    driver->pixel_step = src->channels * src->element_size;
    int64_t run = (x->dilation == 1 ? x->kernel : 1) * driver->pixel_step;
    int64_t step = saturating_mul(x->stride, driver->pixel_step);
    /* A run that abuts the next window's can be transposed as one element. */
    int64_t element_size = step == run && run <= 8 && !(run & (run - 1)) ? run : src->element_size;
    /* Subsampling is one more pass, which only shorter runs repay. */
    int64_t short_run = step == element_size ? LANE_BYTES : LANE_BYTES / 2;
    if (run < LANE_BYTES && dst->c * dst->element_size < plan->kernels->vector_bytes)
        driver->copy = BY_SHUFFLING;
    else if (run < short_run && step <= MAX_SUBSAMPLE_STEP * element_size &&
             dst->w * element_size > run)
        driver->copy = BY_TRANSPOSING;
    driver->run_bytes = driver->copy == BY_TRANSPOSING ? element_size : run;
    driver->phases = driver->copy == BY_TRANSPOSING ? step / element_size : 1;
    driver->window_step = step / driver->phases;
    driver->plane_runs = y->kernel * x->kernel * driver->pixel_step / driver->run_bytes;
    driver->row_skip = y->kernel == 1 ? y->stride : common_divisor(y->stride, y->dilation);
    driver->staged = needs_staging(plan);
    driver->runs_loop = quern_runs_loop(plan->kernels, driver->run_bytes);
}

/* Cuts columns before planes, so that output pixels are written whole. False if no tile fits. */
static bool choose_tile(struct unfolder *plan)
{
    struct pixels_driver *driver = &plan->pixels;
    const struct view *src = &plan->src;
    const struct window_axis *y = &plan->windows.y;
    const struct window_axis *x = &plan->windows.x;
    int64_t column = saturating_mul(staged_rows(plan, 1), driver->pixel_step);
    int64_t fitting =
        (TILE_BYTES / saturating_mul(column, src->planes) - window_span(x, 1)) / x->stride + 1;
    driver->tile_columns = even_part(x->windows, max64(fitting, MIN_TILE_COLUMNS));
    int64_t width = window_span(x, driver->tile_columns);
    int64_t plane = saturating_mul(column, width);
    if (plane > MAX_TILE_BYTES || driver->plane_runs > MAX_TABLE_ENTRIES)
        return false;
    driver->tile_planes =
        even_part(src->planes, min64(TILE_BYTES / plane, MAX_TABLE_ENTRIES / driver->plane_runs));
    driver->row_step = round_up(width * driver->pixel_step,
                                driver->phases > 1 ? driver->phases * driver->run_bytes : 1);
    int64_t spare_rows =
        TILE_BYTES / (driver->tile_planes * driver->row_step) - staged_rows(plan, 1);
    /* Neighbouring tiles stage a window's height twice, so a tile advances by at least as much. */
    spare_rows = max64(spare_rows, staged_rows(plan, 1));
    driver->tile_rows = even_part(y->windows, spare_rows / (y->stride / driver->row_skip) + 1);
    driver->plane_step = staged_rows(plan, driver->tile_rows) * driver->row_step;
    int64_t bytes = driver->tile_planes * driver->plane_step;
    /* Kernels read past the tile, and a row's last shuffle reads for windows that are not there. */
    int64_t overrun = driver->copy == BY_SHUFFLING ? driver->row_step : 0;
    driver->tile_bytes =
        round_up(bytes + overrun, CACHE_LINE) + (int64_t)(MAX_SUBSAMPLE_STEP + 1) * WIDEST_VECTOR;
    driver->phase_bytes = round_up(bytes / driver->phases, CACHE_LINE) + WIDEST_VECTOR;
    if (!driver->staged) {
        driver->row_skip = 1;
        driver->row_step = src->row_stride;
        driver->plane_step = src->plane_stride;
    }
    return true;
}

/* A round of several windows needs whole output pixels that follow each other. */
static void choose_rounds(struct unfolder *plan)
{
    struct pixels_driver *driver = &plan->pixels;
    const struct view *dst = &plan->dst;
    bool dense =
        dst->pixel_stride == dst->c * dst->element_size && driver->tile_planes == plan->src.planes;
    driver->round_windows = 1;
    if (dense && driver->copy == BY_SHUFFLING)
        driver->round_windows =
            min64(plan->kernels->vector_bytes / dst->pixel_stride, driver->tile_columns);
    else if (dense && driver->copy == BY_RUNS && driver->run_bytes < WIDEST_VECTOR)
        driver->round_windows = even_part(driver->tile_columns,
                                          ROUND_RUNS / (driver->tile_planes * driver->plane_runs));
}

static void list_offsets(struct unfolder *plan)
{
    struct pixels_driver *driver = &plan->pixels;
    const struct window_axis *y = &plan->windows.y;
    const struct window_axis *x = &plan->windows.x;
    for (int64_t i = 0; i < driver->plane_runs; i++) {
        int64_t tap = i * driver->run_bytes / driver->pixel_step;
        int64_t offset = tap / x->kernel * y->dilation / driver->row_skip * driver->row_step +
                         tap % x->kernel * x->dilation * driver->pixel_step +
                         i * driver->run_bytes % driver->pixel_step;
        if (driver->phases > 1) {
            int64_t index = offset / driver->run_bytes;
            offset = index % driver->phases * driver->phase_bytes +
                     index / driver->phases * driver->run_bytes;
        }
        driver->offsets[i] = offset;
    }
    int64_t plane_step = driver->plane_step / driver->phases;
    for (int64_t i = driver->plane_runs; i < driver->tile_planes * driver->plane_runs; i++)
        driver->offsets[i] = driver->offsets[i - driver->plane_runs] + plane_step;
    int64_t count = driver->tile_planes * driver->plane_runs;
    for (int64_t i = count; i < driver->round_windows * count; i++)
        driver->offsets[i] = driver->offsets[i - count] + driver->window_step;
}

/* Covers the runs with as few lanes as it can, lowest first. False if that takes too many. */
static bool list_terms(struct unfolder *plan)
{
    struct pixels_driver *driver = &plan->pixels;
    if (driver->tile_planes < plan->src.planes)
        return false;
    int64_t bytes =
        driver->round_windows * driver->tile_planes * driver->plane_runs * driver->run_bytes;
    int64_t sources[WIDEST_VECTOR]; /* INT64_MAX once covered */
    for (int64_t i = 0; i < bytes; i++)
        sources[i] = driver->offsets[i / driver->run_bytes] + i % driver->run_bytes;
    for (driver->term_count = 0;; driver->term_count++) {
        int64_t lowest = INT64_MAX;
        for (int64_t i = 0; i < bytes; i++)
            lowest = min64(lowest, sources[i]);
        if (lowest == INT64_MAX || driver->term_count == MAX_TERMS)
            return lowest == INT64_MAX;
        struct shuffle_term *term = &driver->terms[driver->term_count];
        term->offset = lowest;
        memset(term->control, NO_BYTE, sizeof term->control);
        for (int64_t i = 0; i < bytes; i++) {
            if (sources[i] - lowest < LANE_BYTES) {
                term->control[i] = (uint8_t)(sources[i] - lowest);
                sources[i] = INT64_MAX;
            }
        }
    }
}

static bool choose(struct unfolder *plan)
{
    struct pixels_driver *driver = &plan->pixels;
    const struct view *dst = &plan->dst;
    choose_copy(plan);
    if (!choose_tile(plan))
        return false;
    choose_rounds(plan);
    int64_t phase_bytes = driver->phases > 1 ? driver->phases * driver->phase_bytes : 0;
    plan->image =
        (struct task){.rows = dst->h,
                      .row_elements = dst->w * dst->c,
                      .row_cost = write_cost(dst, dst->w * dst->c),
                      .start_cost = TILE_COST,
                      .scratch_bytes = driver->staged ? driver->tile_bytes + phase_bytes : 0};
    return true;
}

static void build(struct unfolder *plan, struct arena *tables)
{
    struct pixels_driver *driver = &plan->pixels;
    driver->offsets = arena_take(
        tables, driver->round_windows * driver->tile_planes * driver->plane_runs, sizeof(int64_t));
    driver->terms = arena_take(tables, driver->copy == BY_SHUFFLING ? MAX_TERMS : 0,
                               sizeof(struct shuffle_term));
    if (!tables->memory)
        return;
    list_offsets(plan);
    if (driver->copy == BY_SHUFFLING && !list_terms(plan))
        driver->copy = BY_RUNS;
}

static void name_loops(const struct unfolder *plan, char *text, size_t size)
{
    const struct pixels_driver *driver = &plan->pixels;
    enum copy_loop loop = driver->copy == BY_SHUFFLING ? SHUFFLE_AND_MERGE : driver->runs_loop;
    if (driver->copy == BY_TRANSPOSING) {
        struct transposition shape = {.count = driver->tile_planes * driver->plane_runs,
                                      .columns = driver->tile_columns,
                                      .element_size = driver->run_bytes};
        loop = quern_transposition_loop(plan->kernels, &shape, TRANSPOSE_BY_OUTPUT_ROWS);
    }
    (void)snprintf(text, size, "unfold pixels, %s, %s", driver->staged ? "staged" : "direct",
                   quern_copy_loop_name(plan->kernels, loop));
}

const struct unfold_ops quern_pixels_ops = {choose, build, quern_unfold_run_pixels, name_loops};

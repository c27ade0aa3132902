/* Chooses the method, the tile and the offsets of an unfold to NHWC. */
#include <string.h>

#include "base/status.h"
#include "runtime/context.h"
#include "unfold/pixels.h"

enum {
    TILE_BYTES = 128 << 10, /* half of a small L2 cache */
    MIN_TILE_COLUMNS = 64,
    PLACE_RUNS = 256,       /* short runs are listed for several windows, up to this many */
    BURST_BYTES = 16 << 10, /* of output, gathered in scratch to be streamed */
    DEEP_RUN = 256,         /* from here on, clipping windows costs less than padding a tile */
    TILE_COST = 200
};

static int64_t vector_bytes(const struct pixels_plan *plan)
{
    return quern_context_kernels(plan->common.base.context)->vector_bytes;
}

static bool needs_staging(const struct pixels_plan *plan)
{
    const struct view *src = &plan->common.base.src;
    const struct windows *windows = &plan->common.windows;
    /* A run is over-read by less than its length, which is safe where another lies beyond it. */
    bool runs_ascend = src->pixel_stride == plan->pixel_step &&
                       src->row_stride >= src->w * src->pixel_stride &&
                       (src->planes == 1 || src->plane_stride >= plan->task) &&
                       (plan->task >= WIDEST_VECTOR || plan->window_step >= plan->task);
    bool padded = !stays_inside(&windows->y) || !stays_inside(&windows->x);
    return plan->method != BY_RUNS || !runs_ascend || src->row_stride > INT32_MAX ||
           (padded && plan->task < DEEP_RUN);
}

static void choose_method(struct pixels_plan *plan)
{
    const struct view *src = &plan->common.base.src;
    const struct view *dst = &plan->common.base.dst;
    const struct window_axis *y = &plan->common.windows.y;
    const struct window_axis *x = &plan->common.windows.x;
    plan->pixel_step = src->channels * src->element_size;
    int64_t run = (x->dilation == 1 ? x->kernel : 1) * plan->pixel_step;
    int64_t step = saturating_mul(x->stride, plan->pixel_step);
    /* A run that abuts the next window's can be transposed as one item. */
    int64_t element_size = step == run && run <= 8 && !(run & (run - 1)) ? run : src->element_size;
    /* Splitting is one more pass, which only shorter runs repay. */
    int64_t short_run = step == element_size ? LANE_BYTES : LANE_BYTES / 2;
    if (run < LANE_BYTES && dst->c * dst->element_size < vector_bytes(plan))
        plan->method = BY_WEAVING;
    else if (run < short_run && step <= MAX_PICK_STEP * element_size && dst->w * element_size > run)
        plan->method = BY_TRANSPOSING;
    plan->task = plan->method == BY_TRANSPOSING ? element_size : run;
    plan->splits = plan->method == BY_TRANSPOSING ? step / element_size : 1;
    plan->window_step = step / plan->splits;
    plan->plane_pieces = y->kernel * x->kernel * plan->pixel_step / plan->task;
    plan->row_skip = y->kernel == 1 ? y->stride : common_divisor(y->stride, y->dilation);
    plan->staged = needs_staging(plan);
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
    if (plane > MAX_TILE_BYTES || plan->plane_pieces > MAX_TABLE_ENTRIES)
        return false;
    plan->tile_planes =
        even_share(src->planes, min64(TILE_BYTES / plane, MAX_TABLE_ENTRIES / plan->plane_pieces));
    plan->row_step =
        round_up(width * plan->pixel_step, plan->splits > 1 ? plan->splits * plan->task : 1);
    int64_t spare_rows = TILE_BYTES / (plan->tile_planes * plan->row_step) - staged_rows(plan, 1);
    /* Neighbouring tiles stage a window's height twice, so a tile advances by at least as much. */
    spare_rows = max64(spare_rows, staged_rows(plan, 1));
    plan->tile_rows = even_share(y->windows, spare_rows / (y->stride / plan->row_skip) + 1);
    plan->plane_step = staged_rows(plan, plan->tile_rows) * plan->row_step;
    int64_t bytes = plan->tile_planes * plan->plane_step;
    /* Kernels read past the tile, and a row's last weave reads for windows that are not there. */
    int64_t overrun = plan->method == BY_WEAVING ? plan->row_step : 0;
    plan->tile_bytes =
        round_up(bytes + overrun, CACHE_LINE) + (int64_t)(MAX_PICK_STEP + 1) * WIDEST_VECTOR;
    plan->split_bytes = round_up(bytes / plan->splits, CACHE_LINE) + WIDEST_VECTOR;
    if (!plan->staged) {
        plan->row_skip = 1;
        plan->row_step = src->row_stride;
        plan->plane_step = src->plane_stride;
    }
    return true;
}

/* Both need whole output pixels that follow each other. */
static void choose_places(struct pixels_plan *plan)
{
    const struct view *dst = &plan->common.base.dst;
    bool dense = dst->pixel_stride == dst->c * dst->element_size &&
                 plan->tile_planes == plan->common.base.src.planes;
    plan->place_windows = 1;
    if (dense && plan->method == BY_WEAVING)
        plan->place_windows = min64(vector_bytes(plan) / dst->pixel_stride, plan->tile_columns);
    else if (dense && plan->method == BY_RUNS && plan->task < WIDEST_VECTOR)
        plan->place_windows =
            even_share(plan->tile_columns, PLACE_RUNS / (plan->tile_planes * plan->plane_pieces));
    if (dense && dst->pixel_stride <= MAX_TILE_BYTES / LANE_BYTES)
        plan->burst_windows =
            even_share(plan->tile_columns, max64(BURST_BYTES / dst->pixel_stride,
                                                 plan->method == BY_TRANSPOSING ? LANE_BYTES : 1));
    if (plan->staged)
        plan->burst_offset =
            plan->tile_bytes + (plan->splits > 1 ? plan->splits * plan->split_bytes : 0);
}

static void list_offsets(struct pixels_plan *plan)
{
    const struct window_axis *y = &plan->common.windows.y;
    const struct window_axis *x = &plan->common.windows.x;
    for (int64_t i = 0; i < plan->plane_pieces; i++) {
        int64_t tap = i * plan->task / plan->pixel_step;
        int64_t offset = tap / x->kernel * y->dilation / plan->row_skip * plan->row_step +
                         tap % x->kernel * x->dilation * plan->pixel_step +
                         i * plan->task % plan->pixel_step;
        if (plan->splits > 1) {
            int64_t index = offset / plan->task;
            offset = index % plan->splits * plan->split_bytes + index / plan->splits * plan->task;
        }
        plan->offsets[i] = offset;
    }
    int64_t plane_step = plan->plane_step / plan->splits;
    for (int64_t i = plan->plane_pieces; i < plan->tile_planes * plan->plane_pieces; i++)
        plan->offsets[i] = plan->offsets[i - plan->plane_pieces] + plane_step;
    int64_t count = plan->tile_planes * plan->plane_pieces;
    for (int64_t i = count; i < plan->place_windows * count; i++)
        plan->offsets[i] = plan->offsets[i - count] + plan->window_step;
}

/* Covers the runs with as few lanes as it can, lowest first. False if that takes too many. */
static bool list_strands(struct pixels_plan *plan)
{
    if (plan->tile_planes < plan->common.base.src.planes)
        return false;
    int64_t bytes = plan->place_windows * plan->tile_planes * plan->plane_pieces * plan->task;
    int64_t sources[WIDEST_VECTOR]; /* INT64_MAX once covered */
    for (int64_t i = 0; i < bytes; i++)
        sources[i] = plan->offsets[i / plan->task] + i % plan->task;
    for (;; plan->strand_count++) {
        int64_t lowest = INT64_MAX;
        for (int64_t i = 0; i < bytes; i++)
            lowest = min64(lowest, sources[i]);
        if (lowest == INT64_MAX || plan->strand_count == MAX_STRANDS)
            return lowest == INT64_MAX;
        struct strand *strand = &plan->strands[plan->strand_count];
        strand->offset = lowest;
        memset(strand->picks, NO_PICK, sizeof strand->picks);
        for (int64_t i = 0; i < bytes; i++) {
            if (sources[i] - lowest < LANE_BYTES) {
                strand->picks[i] = (uint8_t)(sources[i] - lowest);
                sources[i] = INT64_MAX;
            }
        }
    }
}

quern_status quern_unfold_plan_pixels(const struct unfold_plan *draft, struct unfold_plan **plan)
{
    const struct view *dst = &draft->base.dst;
    struct pixels_plan sized = {.common = *draft};
    choose_method(&sized);
    if (!choose_tile(&sized))
        return QUERN_OK;
    choose_places(&sized);
    int64_t offsets = sized.place_windows * sized.tile_planes * sized.plane_pieces;
    TRY(quern_unfold_allocate(draft, (int64_t)sizeof sized + offsets * (int64_t)sizeof(int64_t),
                              plan));
    struct pixels_plan *made = (struct pixels_plan *)*plan;
    *made = sized;
    list_offsets(made);
    if (made->method == BY_WEAVING && !list_strands(made))
        made->method = BY_RUNS;

    int64_t elements = dst->w * dst->c;
    made->common.driver = made->method == BY_WEAVING       ? "unfold pixels, woven"
                          : made->method == BY_TRANSPOSING ? "unfold pixels, transposed"
                          : made->staged                   ? "unfold pixels, padded runs"
                                                           : "unfold pixels, runs";
    made->common.base.run = quern_unfold_run_pixels;
    made->common.base.image =
        (struct task){.rows = dst->h,
                      .row_elements = elements,
                      .row_cost = write_cost(dst, elements),
                      .start_cost = TILE_COST,
                      .scratch_bytes = made->burst_offset +
                                       made->burst_windows * dst->pixel_stride + WIDEST_VECTOR};
    return QUERN_OK;
}

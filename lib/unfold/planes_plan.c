/* Chooses the sheets, the tile and the masks of an unfold to NCHW. */
#include <string.h>

#include "base/status.h"
#include "unfold/planes.h"

enum {
    MAX_KERNEL_W = 512,
    TILE_BYTES = 16 << 10,    /* half of a small L1 cache */
    MIN_BAND_BYTES = 4 << 10, /* shorter bursts defeat the hardware's prefetching of stores */
    ALIASING_STRIDE = 1024,
    SHORT_PERIOD = 1024,
    TILE_COST = 200
};

/* The source columns at which sheets start, ascending. */
struct columns {
    int64_t count;
    int64_t at[MAX_KERNEL_W];
};

static struct range windows_inside(const struct window_axis *x, int64_t kx)
{
    return inside_range(tap_position(x, 0, kx), x->stride, x->windows, x->size);
}

/* A tap uses the sheet that starts leftmost in its phase, if that is long enough. */
static int64_t sheet_column(const struct window_axis *x, int64_t kx, struct range inside)
{
    int64_t first = tap_position(x, inside.begin, kx);
    int64_t last = tap_position(x, inside.end - 1, kx);
    return last / x->stride < x->windows ? first % x->stride : first;
}

/* The index at which `column` is or belongs. */
static int64_t find_column(const struct columns *columns, int64_t column)
{
    int64_t i = columns->count;
    while (i > 0 && columns->at[i - 1] >= column)
        i--;
    return i;
}

/* Also counts the taps that need a mask. */
static int64_t list_columns(const struct window_axis *x, struct columns *columns)
{
    int64_t masked = 0;
    columns->count = 0;
    for (int64_t kx = 0; kx < x->kernel; kx++) {
        struct range inside = windows_inside(x, kx);
        masked += inside.end - inside.begin < x->windows;
        if (inside.begin == inside.end)
            continue;
        int64_t column = sheet_column(x, kx, inside);
        int64_t i = find_column(columns, column);
        if (i < columns->count && columns->at[i] == column)
            continue;
        memmove(&columns->at[i + 1], &columns->at[i],
                (size_t)(columns->count++ - i) * sizeof column);
        columns->at[i] = column;
    }
    return masked;
}

static void choose_steps(struct planes_plan *plan)
{
    const struct view *src = &plan->common.base.src;
    const struct view *dst = &plan->common.base.dst;
    const struct window_axis *y = &plan->common.windows.y;
    const struct window_axis *x = &plan->common.windows.x;
    plan->step = x->stride * src->pixel_stride;
    plan->row_bytes = dst->w * dst->element_size;
    plan->packing = plan->step == src->element_size                   ? PACK_COPY
                    : plan->step <= MAX_PICK_STEP * src->element_size ? PACK_PICK
                                                                      : PACK_TRANSPOSE;
    int64_t divisor = common_divisor(y->stride, y->dilation);
    plan->phases = min64(y->stride / divisor, y->kernel);
    plan->phase_shift = plan->phases < y->kernel ? y->dilation / divisor : 0;
    bool planar = src->layout == QUERN_NCHW;
    plan->src_channel_step = planar ? src->plane_stride : src->element_size;
    plan->dst_channel_step = saturating_mul(planar ? y->kernel * x->kernel : 1, dst->plane_stride);
    plan->dst_tap_step = saturating_mul(src->channels, dst->plane_stride);
    /* A period of whole cache lines, if one is short, keeps a mask's loads from crossing them. */
    int64_t aligned = plan->row_bytes * (CACHE_LINE / common_divisor(plan->row_bytes, CACHE_LINE));
    plan->mask_period = round_up(MASK_STRETCH, aligned <= SHORT_PERIOD ? aligned : plan->row_bytes);
}

/* Kernel rows in the first phase, which has the most. */
static int64_t phase_taps(const struct planes_plan *plan)
{
    return ceil_div(plan->common.windows.y.kernel, plan->phases);
}

/* Rows that a sheet holds beyond its band's. */
static int64_t extra_rows(const struct planes_plan *plan)
{
    return (phase_taps(plan) - 1) * plan->phase_shift;
}

/* Returns the tile's bytes, which are too many if not even one row fits. */
static int64_t choose_tile(struct planes_plan *plan)
{
    const struct view *src = &plan->common.base.src;
    int64_t height = plan->common.base.dst.h;
    /* Interleaved channels are packed a cache line at a time. */
    int64_t channels = min64(src->channels, CACHE_LINE / src->element_size);
    int64_t row = plan->sheets * channels * plan->row_bytes;
    int64_t extra = extra_rows(plan);
    if (extra >= MAX_TILE_BYTES / row)
        return INT64_MAX;
    int64_t rows = max64(TILE_BYTES / row - extra, ceil_div(MIN_BAND_BYTES, plan->row_bytes));
    rows = min64(max64(rows, 2 * extra), MAX_TILE_BYTES / row - extra);
    plan->tile_rows = even_share(height, rows);
    /* An odd number of cache lines, so that sheets fall into different cache sets. */
    int64_t sheet = (plan->tile_rows + extra) * plan->row_bytes + WIDEST_VECTOR;
    sheet = round_up(sheet, CACHE_LINE) | CACHE_LINE;
    channels *= max64(TILE_BYTES / (plan->sheets * channels * sheet), 1);
    plan->tile_channels = min64(channels, src->c);
    bool planar = src->layout == QUERN_NCHW;
    plan->sheet_step = planar ? sheet : plan->tile_channels * sheet;
    plan->channel_step = planar ? plan->sheets * sheet : sheet;
    return plan->sheets * plan->tile_channels * sheet;
}

/* A transposition reads no further along a row than this item, and masks hide the repeats. */
static int64_t last_item(const struct window_axis *x)
{
    return min64(x->windows - 1, (x->size - 1) / x->stride);
}

static void list_groups(struct planes_plan *plan, const struct columns *columns)
{
    const struct view *src = &plan->common.base.src;
    bool can_join = plan->packing == PACK_TRANSPOSE && plan->tile_channels >= src->channels &&
                    src->pixel_stride == src->channels * src->element_size;
    for (int64_t i = 0; i < columns->count; i++) {
        if (!i || !can_join || columns->at[i] != columns->at[i - 1] + 1)
            plan->groups[plan->group_count++] = (struct sheet_group){columns->at[i], i, 0};
        plan->groups[plan->group_count - 1].count++;
    }
}

static int64_t mask_size(const struct planes_plan *plan)
{
    return round_up(plan->mask_period + MASK_STRETCH, CACHE_LINE);
}

static void list_shifts(struct planes_plan *plan, const struct columns *columns, uint8_t *mask)
{
    const struct window_axis *x = &plan->common.windows.x;
    int64_t element_size = plan->common.base.src.element_size;
    int64_t mask_bytes = mask_size(plan);
    mask += -(uintptr_t)mask % CACHE_LINE;
    for (int64_t kx = 0; kx < x->kernel; kx++) {
        struct range inside = windows_inside(x, kx);
        struct shift *shift = &plan->shifts[kx];
        shift->to = kx * plan->dst_tap_step;
        if (inside.begin < inside.end) {
            int64_t column = sheet_column(x, kx, inside);
            shift->from = find_column(columns, column) * plan->sheet_step +
                          (tap_position(x, 0, kx) - column) / x->stride * element_size;
        }
        if (inside.end - inside.begin == x->windows)
            continue;
        shift->keep_begin = inside.begin * element_size;
        shift->keep_end = inside.end * element_size;
        memset(mask + shift->keep_begin, 0xFF, (size_t)(shift->keep_end - shift->keep_begin));
        for (int64_t done = plan->row_bytes; done < mask_bytes; done *= 2)
            memcpy(mask + done, mask, (size_t)min64(done, mask_bytes - done));
        shift->mask = mask;
        mask += mask_bytes;
    }
    for (int64_t i = x->kernel; i < phase_taps(plan) * x->kernel; i++) {
        plan->shifts[i] = plan->shifts[i - x->kernel];
        plan->shifts[i].from += plan->phase_shift * plan->row_bytes;
        plan->shifts[i].to += plan->phases * x->kernel * plan->dst_tap_step;
    }
}

static void list_offsets(struct planes_plan *plan, int64_t rows)
{
    const struct view *src = &plan->common.base.src;
    const struct windows *windows = &plan->common.windows;
    int64_t last = last_item(&windows->x);
    int64_t *offset = plan->offsets;
    for (int64_t row = 0; row < rows; row++) {
        for (int64_t i = 0; i < windows->x.windows; i++)
            *offset++ = row * windows->y.stride * src->row_stride + min64(i, last) * plan->step;
    }
}

/* Planes that share cache sets would evict each other's half-written lines in a transposition. */
static bool sheets_are_planes(const struct planes_plan *plan)
{
    const struct view *dst = &plan->common.base.dst;
    const struct windows *windows = &plan->common.windows;
    return stays_inside(&windows->y) && stays_inside(&windows->x) && phase_taps(plan) == 1 &&
           plan->sheets == windows->x.kernel && dst->row_stride == plan->row_bytes &&
           (plan->packing != PACK_TRANSPOSE || dst->plane_stride % ALIASING_STRIDE);
}

/* Strides that pass the image leave nothing to share, and their byte steps may overflow. */
static bool is_tame(const struct unfold_plan *draft)
{
    const struct windows *windows = &draft->windows;
    const struct view *src = &draft->base.src;
    return windows->x.kernel <= MAX_KERNEL_W && windows->x.stride <= src->w &&
           windows->y.stride <= src->h && src->row_stride < INT32_MAX &&
           src->pixel_stride < INT32_MAX;
}

quern_status quern_unfold_plan_planes(const struct unfold_plan *draft, struct unfold_plan **plan)
{
    const struct view *src = &draft->base.src;
    const struct view *dst = &draft->base.dst;
    const struct windows *windows = &draft->windows;
    if (!is_tame(draft))
        return QUERN_OK;
    struct columns columns;
    int64_t masks = list_columns(&windows->x, &columns);
    struct planes_plan sized = {.common = *draft, .sheets = max64(columns.count, 1)};
    choose_steps(&sized);
    int64_t tile_bytes = choose_tile(&sized);
    int64_t mask_bytes = masks * mask_size(&sized) + CACHE_LINE;
    int64_t shifts = phase_taps(&sized) * windows->x.kernel;
    if (tile_bytes == INT64_MAX || shifts > MAX_TABLE_ENTRIES || mask_bytes > MAX_TILE_BYTES)
        return QUERN_OK;
    int64_t offset_rows = 0;
    if (sized.packing == PACK_TRANSPOSE)
        offset_rows =
            min64(sized.tile_rows + extra_rows(&sized), ceil_div(src->h, windows->y.stride));
    int64_t offsets = offset_rows * dst->w;
    int64_t table_bytes = columns.count * (int64_t)sizeof(struct sheet_group) +
                          shifts * (int64_t)sizeof(struct shift) +
                          offsets * (int64_t)sizeof(int64_t) + mask_bytes;
    TRY(quern_unfold_allocate(draft, (int64_t)sizeof sized + table_bytes, plan));

    struct planes_plan *made = (struct planes_plan *)*plan;
    *made = sized;

    made->groups = (struct sheet_group *)(made + 1);
    made->shifts = (struct shift *)(made->groups + columns.count);
    made->offsets = (int64_t *)(made->shifts + shifts);
    list_groups(made, &columns);
    list_shifts(made, &columns, (uint8_t *)(made->offsets + offsets));
    list_offsets(made, offset_rows);

    made->sheets_are_planes = sheets_are_planes(made);

    static const char *const names[] = {"unfold planes, copied", "unfold planes, picked",
                                        "unfold planes, transposed"};
    int64_t elements = dst->c / src->c * made->tile_channels * dst->w;
    made->common.driver = names[made->packing];
    made->common.base.run = quern_unfold_run_planes;
    made->common.base.image = (struct task){.rows = ceil_div(src->c, made->tile_channels) * dst->h,
                                            .row_elements = elements,
                                            .row_cost = write_cost(dst, elements),
                                            .start_cost = TILE_COST,
                                            .scratch_bytes = tile_bytes + 2 * tile_margin(made)};
    return QUERN_OK;
}

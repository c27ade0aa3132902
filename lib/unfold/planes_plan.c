/* Chooses the phase planes, the tile and the masks of an unfold to NCHW. */
#include <stdio.h>
#include <string.h>

#include "unfold/unfold.h"

enum {
    MAX_KERNEL_W = 512,
    TILE_BYTES = 16 << 10,    /* half of a small L1 cache */
    MIN_BAND_BYTES = 4 << 10, /* shorter bursts defeat the hardware's prefetching of stores */
    ALIASING_STRIDE = 1024,
    SHORT_PERIOD = 1024
};

/* The source columns at which phase planes start, ascending. */
struct columns {
    int64_t count;
    int64_t at[MAX_KERNEL_W];
};

static struct interval windows_inside(const struct window_axis *x, int64_t kx)
{
    return inside_interval(tap_position(x, 0, kx), x->stride, x->windows, x->size);
}

/* A tap uses the phase plane that starts leftmost in its phase, if that is long enough. */
static int64_t phase_column(const struct window_axis *x, int64_t kx, struct interval inside)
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
        struct interval inside = windows_inside(x, kx);
        masked += inside.end - inside.begin < x->windows;
        if (inside.begin == inside.end)
            continue;
        int64_t column = phase_column(x, kx, inside);
        int64_t i = find_column(columns, column);
        if (i < columns->count && columns->at[i] == column)
            continue;
        memmove(&columns->at[i + 1], &columns->at[i],
                (size_t)(columns->count++ - i) * sizeof column);
        columns->at[i] = column;
    }
    return masked;
}

static void choose_steps(struct unfolder *plan)
{
    struct planes_driver *driver = &plan->planes;
    const struct view *src = &plan->src;
    const struct view *dst = &plan->dst;
    const struct window_axis *y = &plan->windows.y;
    const struct window_axis *x = &plan->windows.x;
    driver->step = x->stride * src->pixel_stride;
    driver->row_bytes = dst->w * dst->element_size;
    driver->packing = driver->step == src->element_size                        ? PACK_COPY
                      : driver->step <= MAX_SUBSAMPLE_STEP * src->element_size ? PACK_SUBSAMPLE
                                                                               : PACK_TRANSPOSE;
    int64_t divisor = common_divisor(y->stride, y->dilation);
    driver->row_phases = min64(y->stride / divisor, y->kernel);
    driver->phase_shift = driver->row_phases < y->kernel ? y->dilation / divisor : 0;
    bool planar = src->layout == QUERN_NCHW;
    driver->src_channel_step = planar ? src->plane_stride : src->element_size;
    driver->dst_channel_step =
        saturating_mul(planar ? y->kernel * x->kernel : 1, dst->plane_stride);
    driver->dst_tap_step = saturating_mul(src->channels, dst->plane_stride);
    /* A period of whole cache lines, if one is short, keeps a mask's loads from crossing them. */
    int64_t aligned =
        driver->row_bytes * (CACHE_LINE / common_divisor(driver->row_bytes, CACHE_LINE));
    driver->mask_period = round_up(MASK_RUN, aligned <= SHORT_PERIOD ? aligned : driver->row_bytes);
}

/* Kernel rows in the first phase, which has the most. */
static int64_t phase_taps(const struct unfolder *plan)
{
    return ceil_div(plan->windows.y.kernel, plan->planes.row_phases);
}

/* Rows that a phase plane holds beyond its band's. */
static int64_t extra_rows(const struct unfolder *plan)
{
    return (phase_taps(plan) - 1) * plan->planes.phase_shift;
}

/* Returns the tile's bytes, which are too many if not even one row fits. */
static int64_t choose_tile(struct unfolder *plan)
{
    struct planes_driver *driver = &plan->planes;
    const struct view *src = &plan->src;
    int64_t height = plan->dst.h;
    /* Interleaved channels are packed a cache line at a time. */
    int64_t channels = min64(src->channels, CACHE_LINE / src->element_size);
    int64_t row = driver->phase_planes * channels * driver->row_bytes;
    int64_t extra = extra_rows(plan);
    if (extra >= MAX_TILE_BYTES / row)
        return INT64_MAX;
    int64_t rows = max64(TILE_BYTES / row - extra, ceil_div(MIN_BAND_BYTES, driver->row_bytes));
    rows = min64(max64(rows, 2 * extra), MAX_TILE_BYTES / row - extra);
    driver->tile_rows = even_part(height, rows);
    /* An odd number of cache lines, so that phase planes fall into different cache sets. */
    int64_t phase_bytes = (driver->tile_rows + extra) * driver->row_bytes + WIDEST_VECTOR;
    phase_bytes = round_up(phase_bytes, CACHE_LINE) | CACHE_LINE;
    channels *= max64(TILE_BYTES / (driver->phase_planes * channels * phase_bytes), 1);
    driver->tile_channels = min64(channels, src->c);
    bool planar = src->layout == QUERN_NCHW;
    driver->phase_step = planar ? phase_bytes : driver->tile_channels * phase_bytes;
    driver->channel_step = planar ? driver->phase_planes * phase_bytes : phase_bytes;
    return driver->phase_planes * driver->tile_channels * phase_bytes;
}

/* A transposition reads no further along a row than this element, and masks hide the repeats. */
static int64_t last_element(const struct window_axis *x)
{
    return min64(x->windows - 1, (x->size - 1) / x->stride);
}

static void list_groups(struct unfolder *plan, const struct columns *columns)
{
    struct planes_driver *driver = &plan->planes;
    const struct view *src = &plan->src;
    bool can_join = driver->packing == PACK_TRANSPOSE && driver->tile_channels >= src->channels &&
                    src->pixel_stride == src->channels * src->element_size;
    driver->group_count = 0;
    for (int64_t i = 0; i < columns->count; i++) {
        if (!i || !can_join || columns->at[i] != columns->at[i - 1] + 1)
            driver->groups[driver->group_count++] = (struct phase_group){columns->at[i], i, 0};
        driver->groups[driver->group_count - 1].count++;
    }
}

static int64_t mask_size(const struct unfolder *plan)
{
    return round_up(plan->planes.mask_period + MASK_RUN, CACHE_LINE);
}

static void list_shifts(struct unfolder *plan, const struct columns *columns)
{
    struct planes_driver *driver = &plan->planes;
    const struct window_axis *x = &plan->windows.x;
    int64_t element_size = plan->src.element_size;
    int64_t mask_bytes = mask_size(plan);
    uint8_t *mask = driver->masks;
    for (int64_t kx = 0; kx < x->kernel; kx++) {
        struct interval inside = windows_inside(x, kx);
        struct shift *shift = &driver->shifts[kx];
        *shift = (struct shift){.to = kx * driver->dst_tap_step};
        if (inside.begin < inside.end) {
            int64_t column = phase_column(x, kx, inside);
            shift->from = find_column(columns, column) * driver->phase_step +
                          (tap_position(x, 0, kx) - column) / x->stride * element_size;
        }
        if (inside.end - inside.begin == x->windows)
            continue;
        memset(mask, 0, (size_t)driver->row_bytes);
        memset(mask + inside.begin * element_size, 0xFF,
               (size_t)((inside.end - inside.begin) * element_size));
        for (int64_t done = driver->row_bytes; done < mask_bytes; done *= 2)
            memcpy(mask + done, mask, (size_t)min64(done, mask_bytes - done));
        shift->mask = mask;
        mask += mask_bytes;
    }
    for (int64_t i = x->kernel; i < phase_taps(plan) * x->kernel; i++) {
        driver->shifts[i] = driver->shifts[i - x->kernel];
        driver->shifts[i].from += driver->phase_shift * driver->row_bytes;
        driver->shifts[i].to += driver->row_phases * x->kernel * driver->dst_tap_step;
    }
}

static void list_offsets(struct unfolder *plan)
{
    struct planes_driver *driver = &plan->planes;
    const struct view *src = &plan->src;
    const struct window_grid *windows = &plan->windows;
    int64_t last = last_element(&windows->x);
    int64_t *offset = driver->offsets;
    for (int64_t row = 0; row < driver->offset_rows; row++) {
        for (int64_t i = 0; i < windows->x.windows; i++)
            *offset++ = row * windows->y.stride * src->row_stride + min64(i, last) * driver->step;
    }
}

/* Planes that share cache sets would evict each other's half-written lines in a transposition. */
static bool packs_output(const struct unfolder *plan)
{
    const struct planes_driver *driver = &plan->planes;
    const struct view *dst = &plan->dst;
    const struct window_grid *windows = &plan->windows;
    return stays_inside(&windows->y) && stays_inside(&windows->x) && phase_taps(plan) == 1 &&
           driver->phase_planes == windows->x.kernel && dst->row_stride == driver->row_bytes &&
           (driver->packing != PACK_TRANSPOSE || dst->plane_stride % ALIASING_STRIDE);
}

/* With nothing to pack, the widest tier gains only where one masked store is a whole copy. */
static bool suits_half_width(const struct unfolder *plan)
{
    const struct planes_driver *driver = &plan->planes;
    return driver->packing == PACK_COPY &&
           rows_per_copy(plan, driver->tile_rows) * driver->row_bytes > WIDEST_VECTOR;
}

/* Strides that pass the image leave nothing to share, and their byte steps may overflow. */
static bool is_tame(const struct unfolder *plan)
{
    const struct window_grid *windows = &plan->windows;
    const struct view *src = &plan->src;
    return windows->x.kernel <= MAX_KERNEL_W && windows->x.stride <= src->w &&
           windows->y.stride <= src->h && src->row_stride < INT32_MAX &&
           src->pixel_stride < INT32_MAX;
}

static bool choose(struct unfolder *plan)
{
    struct planes_driver *driver = &plan->planes;
    const struct view *src = &plan->src;
    const struct view *dst = &plan->dst;
    if (!is_tame(plan))
        return false;
    struct columns columns;
    driver->mask_count = list_columns(&plan->windows.x, &columns);
    driver->phase_planes = max64(columns.count, 1);
    choose_steps(plan);
    int64_t tile_bytes = choose_tile(plan);
    if (tile_bytes == INT64_MAX || phase_taps(plan) * plan->windows.x.kernel > MAX_TABLE_ENTRIES ||
        driver->mask_count * mask_size(plan) >= MAX_TILE_BYTES)
        return false;
    if (driver->packing == PACK_TRANSPOSE)
        driver->offset_rows =
            min64(driver->tile_rows + extra_rows(plan), ceil_div(src->h, plan->windows.y.stride));
    driver->packs_output = packs_output(plan);
    driver->half_width = plan->kernels->half_width && suits_half_width(plan);
    if (driver->half_width)
        plan->kernels = plan->kernels->half_width;
    int64_t image_bytes = dst->c * dst->h * driver->row_bytes;
    plan->cached_images = plan->kernels->streams ? CACHED_BYTES / image_bytes : INT64_MAX;
    int64_t elements = dst->c / src->c * driver->tile_channels * dst->w;
    plan->image = (struct task){.rows = ceil_div(src->c, driver->tile_channels) * dst->h,
                                .row_elements = elements,
                                .row_cost = write_cost(dst, elements),
                                .start_cost = TILE_COST,
                                .scratch_bytes = tile_bytes + 2 * tile_margin(plan)};
    return true;
}

static void build(struct unfolder *plan, struct arena *tables)
{
    struct planes_driver *driver = &plan->planes;
    const struct window_axis *x = &plan->windows.x;
    driver->groups = arena_take(tables, driver->phase_planes, sizeof(struct phase_group));
    driver->shifts = arena_take(tables, phase_taps(plan) * x->kernel, sizeof(struct shift));
    driver->masks = arena_take(tables, driver->mask_count, mask_size(plan));
    driver->offsets = arena_take(tables, driver->offset_rows * x->windows, sizeof(int64_t));
    if (!tables->memory)
        return;
    struct columns columns;
    list_columns(x, &columns);
    list_groups(plan, &columns);
    list_shifts(plan, &columns);
    list_offsets(plan);
}

static void name_loops(const struct unfolder *plan, char *text, size_t size)
{
    const struct planes_driver *driver = &plan->planes;
    static const char *const packings[] = {"copied", "subsampled", "transposed"};
    const bool stream = plan->src.n > plan->cached_images;
    const int64_t rows = rows_per_copy(plan, driver->tile_rows);
    enum copy_loop loop = quern_shifts_loop(plan->kernels, rows * driver->row_bytes, stream);
    (void)snprintf(text, size, "unfold planes, %s, %s%s", packings[driver->packing],
                   driver->packs_output && !stream ? "straight to the output"
                                                   : quern_copy_loop_name(plan->kernels, loop),
                   driver->half_width ? ", at half width" : "");
}

const struct unfold_ops quern_planes_ops = {choose, build, quern_unfold_run_planes, name_loops};

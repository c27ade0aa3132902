/* Packs tiles of phase planes, and copies output planes from them. */
#include "simd/copy/strided.h"
#include "unfold/unfold.h"

struct tile {
    const struct unfolder *plan;
    uint8_t *packed;
    int64_t phase_step, channel_step;
    const uint8_t *src, *src_end; /* the first channel's image, and the whole source's end */
    uint8_t *dst;                 /* the first channel's first output plane */
    int64_t channels, top, rows;
    bool stream, direct; /* direct: `packed` is the output */
    bool padded;         /* scratch holds the rows of padding that a whole plane needs */
};

/* Rows of one group's phase planes that lie in the image. */
struct packed_rows {
    uint8_t *to;
    const uint8_t *from;
    struct repeat channels, rows;
    const struct phase_group *group;
    int64_t phase_step;
    bool may_spill;
};

/* Elements of a phase plane's row that lie in the image. */
static int64_t elements_inside(const struct unfolder *plan, int64_t column)
{
    const struct window_axis *x = &plan->windows.x;
    return min64(x->windows, ceil_div(x->size - column, x->stride));
}

static void pack_by_copying(const struct unfolder *plan, const struct packed_rows *part)
{
    struct repeat rows = part->rows;
    int64_t bytes = elements_inside(plan, part->group->column) * plan->planes.step;
    if (bytes == rows.from_step && bytes == rows.to_step) {
        bytes *= rows.count;
        rows = ONCE;
    }
    copy_clipped(plan, part->to, part->from, part->channels, rows, bytes);
}

static void pack_by_subsampling(const struct unfolder *plan, const struct packed_rows *part)
{
    const struct planes_driver *driver = &plan->planes;
    struct subsampling shape = {.outer = part->channels,
                                .inner = part->rows,
                                .count = elements_inside(plan, part->group->column),
                                .element_size = plan->src.element_size,
                                .may_spill = part->may_spill,
                                .loop = subsampling_loop(driver->step / plan->src.element_size)};
    if (shape.count * driver->step == shape.inner.from_step &&
        shape.count * shape.element_size == driver->row_bytes) {
        shape.count *= shape.inner.count;
        shape.inner = ONCE;
    }
    plan->kernels->subsample(part->to, part->from, &shape);
}

static void pack_by_transposing(const struct unfolder *plan, const struct packed_rows *part)
{
    const struct view *src = &plan->src;
    bool planar = src->layout == QUERN_NCHW;
    struct transposition shape = {.offsets = plan->planes.offsets,
                                  .count = part->rows.count * plan->dst.w,
                                  .columns =
                                      part->group->count * (planar ? 1 : part->channels.count),
                                  .element_size = src->element_size,
                                  .to_step = planar ? part->phase_step : part->channels.to_step};
    shape.loop = quern_transposition_loop(
        plan->kernels, &shape, planar ? TRANSPOSE_BY_OUTPUT_ROWS : TRANSPOSE_BY_INPUT_ROWS);
    struct repeat planes = planar ? part->channels : ONCE;
    for (int64_t i = 0; i < planes.count; i++)
        plan->kernels->transpose(part->to + i * planes.to_step, part->from + i * planes.from_step,
                                 &shape);
}

/* Reads nothing but the elements, for the rows from `first` of one channel. */
static void pack_exactly(const struct unfolder *plan, const struct packed_rows *part,
                         int64_t channel, int64_t first)
{
    const struct view *src = &plan->src;
    for (int64_t i = 0; i < part->group->count; i++) {
        uint8_t *to = part->to + i * part->phase_step;
        const uint8_t *from = part->from + i * src->pixel_stride;
        int64_t count = elements_inside(plan, part->group->column + i);
        for (int64_t row = first; row < part->rows.count; row++)
            quern_copy_pixels(to + to_offset(&part->channels, channel, &part->rows, row),
                              src->element_size,
                              from + from_offset(&part->channels, channel, &part->rows, row),
                              plan->planes.step, count, src->element_size);
    }
}

/* How many of a channel's rows the vector kernels can pack without reading past the source. */
static int64_t safe_rows(const struct tile *tile, const struct packed_rows *part, int64_t channel)
{
    const struct unfolder *plan = tile->plan;
    const struct planes_driver *driver = &plan->planes;
    const struct view *src = &plan->src;
    int64_t room = tile->src_end - part->from - channel * part->channels.from_step;
    if (driver->packing == PACK_SUBSAMPLE) {
        int64_t elements = elements_inside(plan, part->group->column);
        room -= max64(elements, WIDEST_VECTOR / src->element_size) * driver->step;
    } else {
        int64_t channels = src->layout == QUERN_NCHW ? 1 : part->channels.count;
        room -= (elements_inside(plan, 0) - 1) * driver->step +
                max64(part->group->count * channels * src->element_size, LANE_BYTES);
    }
    return room < 0 ? 0 : min64(room / part->rows.from_step + 1, part->rows.count);
}

static void pack_with_vectors(const struct unfolder *plan, const struct packed_rows *part)
{
    if (!part->channels.count || !part->rows.count)
        return;
    if (plan->planes.packing == PACK_SUBSAMPLE)
        pack_by_subsampling(plan, part);
    else
        pack_by_transposing(plan, part);
}

static void pack_rows(const struct tile *tile, struct packed_rows part)
{
    const struct unfolder *plan = tile->plan;
    if (plan->planes.packing == PACK_COPY) {
        pack_by_copying(plan, &part);
        return;
    }
    /* Channels that one transposition packs together have the same safe rows. */
    bool together = plan->planes.packing == PACK_TRANSPOSE && plan->src.layout == QUERN_NHWC;
    int64_t batch = together ? part.channels.count : 1;
    for (; part.channels.count; part.channels.count -= batch) {
        int64_t first = part.channels.count - batch;
        int64_t rows = safe_rows(tile, &part, first);
        if (rows == part.rows.count)
            break;
        struct packed_rows last = part;
        last.to += first * part.channels.to_step;
        last.from += first * part.channels.from_step;
        last.channels.count = batch;
        last.rows.count = rows;
        pack_with_vectors(plan, &last);
        for (int64_t i = 0; i < batch; i++)
            pack_exactly(plan, &part, first + i, rows);
    }
    pack_with_vectors(plan, &part);
}

static void pad_rows(const struct tile *tile, int64_t begin, int64_t end)
{
    const struct unfolder *plan = tile->plan;
    const struct planes_driver *driver = &plan->planes;
    if (begin < end)
        plan->kernels->fill(tile->packed + begin * driver->row_bytes,
                            (end - begin) * driver->row_bytes,
                            driver->phase_planes * driver->tile_channels,
                            min64(driver->phase_step, driver->channel_step), plan->padding);
}

static void pack_phase_planes(struct tile *tile, int64_t phase, int64_t rows)
{
    const struct unfolder *plan = tile->plan;
    const struct planes_driver *driver = &plan->planes;
    const struct view *src = &plan->src;
    const struct window_axis *y = &plan->windows.y;
    int64_t first = tap_position(y, tile->top, phase);
    struct interval inside = inside_interval(first, y->stride, rows, y->size);
    for (int64_t i = 0; i < driver->group_count && inside.begin < inside.end; i++) {
        const struct phase_group *group = &driver->groups[i];
        pack_rows(
            tile,
            (struct packed_rows){
                .to = tile->packed + group->first * tile->phase_step +
                      inside.begin * driver->row_bytes,
                .from = tile->src + (first + inside.begin * y->stride) * src->row_stride +
                        group->column * src->pixel_stride,
                .channels = {tile->channels, driver->src_channel_step, tile->channel_step},
                .rows = {inside.end - inside.begin, y->stride * src->row_stride, driver->row_bytes},
                .group = group,
                .phase_step = tile->phase_step,
                .may_spill = !tile->direct});
    }
    /* Last, because subsampling spills into the next row. Small planes are all padded alike. */
    bool whole = tile->rows == plan->dst.h;
    if (tile->padded && whole)
        return;
    pad_rows(tile, 0, inside.begin);
    pad_rows(tile, inside.end, rows);
    tile->padded = whole && driver->row_phases == 1 && driver->packing != PACK_SUBSAMPLE;
}

static void copy_taps(const struct tile *tile, uint8_t *to, int64_t taps)
{
    const struct unfolder *plan = tile->plan;
    const struct planes_driver *driver = &plan->planes;
    int64_t row_stride = plan->dst.row_stride;
    int64_t rows_at_once = rows_per_copy(plan, tile->rows);
    struct shifts shifts = {
        .rounds = {tile->channels, driver->channel_step, driver->dst_channel_step},
        .each = driver->shifts,
        .count = taps,
        .bytes = rows_at_once * driver->row_bytes,
        .mask_period = driver->mask_period,
        .padding = plan->padding};
    shifts.loop = quern_shifts_loop(plan->kernels, shifts.bytes, tile->stream);
    for (int64_t row = 0; row < tile->rows; row += rows_at_once)
        plan->kernels->copy_shifted(to + row * row_stride, tile->packed + row * driver->row_bytes,
                                    &shifts);
}

static void unfold_phase(struct tile *tile, int64_t phase)
{
    const struct unfolder *plan = tile->plan;
    const struct planes_driver *driver = &plan->planes;
    const struct window_grid *windows = &plan->windows;
    int64_t kernel_rows = ceil_div(windows->y.kernel - phase, driver->row_phases);
    uint8_t *to = tile->dst + phase * windows->x.kernel * driver->dst_tap_step +
                  tile->top * plan->dst.row_stride;
    if (tile->direct)
        tile->packed = to;
    pack_phase_planes(tile, phase, tile->rows + (kernel_rows - 1) * driver->phase_shift);
    if (!tile->direct)
        copy_taps(tile, to, kernel_rows * windows->x.kernel);
}

/* A row of work is an output row of every tap of a tile's channels. */
void quern_unfold_run_planes(const struct unfolder *plan, const struct unfold_rows *rows)
{
    const struct planes_driver *driver = &plan->planes;
    const struct view *src = &plan->src;
    const struct view *dst = &plan->dst;
    struct tile tile = {.plan = plan,
                        .packed = rows->scratch + tile_margin(plan),
                        .src_end = rows->src + view_span(src, rows->n),
                        .stream = rows->n > plan->cached_images};
    tile.direct = driver->packs_output && !tile.stream;
    tile.phase_step = tile.direct ? driver->dst_tap_step : driver->phase_step;
    tile.channel_step = tile.direct ? driver->dst_channel_step : driver->channel_step;
    for (int64_t row = rows->begin; row < rows->end; row += tile.rows) {
        int64_t image = row / plan->image.rows;
        int64_t channel = row % plan->image.rows / dst->h * driver->tile_channels;
        tile.src = rows->src + image * src->image_stride + channel * driver->src_channel_step;
        tile.dst = rows->dst + image * dst->image_stride + channel * driver->dst_channel_step;
        tile.channels = min64(driver->tile_channels, src->c - channel);
        tile.top = row % dst->h;
        tile.rows = min64(driver->tile_rows, min64(dst->h - tile.top, rows->end - row));
        for (int64_t phase = 0; phase < driver->row_phases; phase++)
            unfold_phase(&tile, phase);
    }
}

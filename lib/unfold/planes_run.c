/* Packs tiles of sheets, and copies output planes from them. */
#include "unfold/planes.h"

struct tile {
    const struct planes_plan *plan;
    uint8_t *sheets;
    int64_t sheet_step, channel_step;
    const uint8_t *src, *src_end; /* the first channel's image, and the whole source's end */
    uint8_t *dst;                 /* the first channel's first output plane */
    int64_t channels, top, rows;
    bool stream, in_place; /* in place, the sheets are the output planes */
    bool padded;           /* scratch holds the rows of padding that a whole plane needs */
};

/* Rows of one group's sheets that lie in the image. */
struct block {
    uint8_t *to;
    const uint8_t *from;
    struct repeat channels, rows;
    const struct sheet_group *group;
    int64_t sheet_step;
    bool may_spill;
};

/* Items of a sheet's row that lie in the image. */
static int64_t items_inside(const struct planes_plan *plan, int64_t column)
{
    const struct window_axis *x = &plan->common.windows.x;
    return min64(x->windows, ceil_div(x->size - column, x->stride));
}

static void pack_by_copying(const struct planes_plan *plan, const struct block *block)
{
    static const int64_t start = 0;
    struct runs runs = {block->channels, block->rows, &start, 1,
                        items_inside(plan, block->group->column) * plan->step};
    if (runs.bytes == runs.inner.from_step && runs.bytes == runs.inner.to_step) {
        runs.bytes *= runs.inner.count;
        runs.inner = ONCE;
    }
    plan->common.kernels->copy_runs(block->to, block->from, &runs);
}

static void pack_by_picking(const struct planes_plan *plan, const struct block *block)
{
    int64_t element_size = plan->common.base.src.element_size;
    struct picks picks = {
        block->channels,           block->rows,  items_inside(plan, block->group->column),
        plan->step / element_size, element_size, block->may_spill};
    if (picks.count * plan->step == picks.inner.from_step &&
        picks.count * element_size == plan->row_bytes) {
        picks.count *= picks.inner.count;
        picks.inner = ONCE;
    }
    plan->common.kernels->pick(block->to, block->from, &picks);
}

static void pack_by_transposing(const struct planes_plan *plan, const struct block *block)
{
    const struct view *src = &plan->common.base.src;
    bool planar = src->layout == QUERN_NCHW;
    struct transposition shape = {.offsets = plan->offsets,
                                  .count = block->rows.count * plan->common.base.dst.w,
                                  .columns =
                                      block->group->count * (planar ? 1 : block->channels.count),
                                  .element_size = src->element_size,
                                  .input_order = !planar,
                                  .to_step = planar ? block->sheet_step : block->channels.to_step};
    struct repeat planes = planar ? block->channels : ONCE;
    for (int64_t i = 0; i < planes.count; i++)
        plan->common.kernels->transpose(block->to + i * planes.to_step,
                                        block->from + i * planes.from_step, &shape);
}

/* Reads nothing but the items, for the rows from `first` of one channel. */
static void pack_exactly(const struct planes_plan *plan, const struct block *block, int64_t channel,
                         int64_t first)
{
    const struct view *src = &plan->common.base.src;
    for (int64_t i = 0; i < block->group->count; i++) {
        uint8_t *to = block->to + i * block->sheet_step;
        const uint8_t *from = block->from + i * src->pixel_stride;
        int64_t count = items_inside(plan, block->group->column + i);
        for (int64_t row = first; row < block->rows.count; row++)
            quern_gather(to + to_offset(&block->channels, channel, &block->rows, row),
                         from + from_offset(&block->channels, channel, &block->rows, row), count,
                         plan->step, src->element_size);
    }
}

/* How many of a channel's rows the vector kernels can pack without reading past the source. */
static int64_t safe_rows(const struct tile *tile, const struct block *block, int64_t channel)
{
    const struct planes_plan *plan = tile->plan;
    const struct view *src = &plan->common.base.src;
    int64_t room = tile->src_end - block->from - channel * block->channels.from_step;

    if (plan->packing == PACK_PICK) {
        int64_t items = items_inside(plan, block->group->column);
        room -= max64(items, WIDEST_VECTOR / src->element_size) * plan->step;
    } else {
        int64_t lanes = src->layout == QUERN_NCHW ? 1 : block->channels.count;
        room -= (items_inside(plan, 0) - 1) * plan->step +
                max64(block->group->count * lanes * src->element_size, LANE_BYTES);
    }
    return room < 0 ? 0 : min64(room / block->rows.from_step + 1, block->rows.count);
}

static void pack_with_vectors(const struct planes_plan *plan, const struct block *block)
{
    if (!block->channels.count || !block->rows.count)
        return;
    if (plan->packing == PACK_PICK)
        pack_by_picking(plan, block);
    else
        pack_by_transposing(plan, block);
}

static void pack_block(const struct tile *tile, struct block block)
{
    const struct planes_plan *plan = tile->plan;
    if (plan->packing == PACK_COPY) {
        pack_by_copying(plan, &block);
        return;
    }
    /* Channels that one transposition packs together have the same safe rows. */
    bool together = plan->packing == PACK_TRANSPOSE && plan->common.base.src.layout == QUERN_NHWC;
    int64_t batch = together ? block.channels.count : 1;
    for (; block.channels.count; block.channels.count -= batch) {
        int64_t first = block.channels.count - batch;
        int64_t rows = safe_rows(tile, &block, first);
        if (rows == block.rows.count)
            break;
        struct block last = block;
        last.to += first * block.channels.to_step;
        last.from += first * block.channels.from_step;
        last.channels.count = batch;
        last.rows.count = rows;
        pack_with_vectors(plan, &last);
        for (int64_t i = 0; i < batch; i++)
            pack_exactly(plan, &block, first + i, rows);
    }
    pack_with_vectors(plan, &block);
}

static void pad_rows(const struct tile *tile, int64_t begin, int64_t end)
{
    const struct planes_plan *plan = tile->plan;
    if (begin < end)
        plan->common.kernels->fill(
            tile->sheets + begin * plan->row_bytes, (end - begin) * plan->row_bytes,
            plan->sheets * plan->tile_channels, min64(plan->sheet_step, plan->channel_step),
            plan->common.padding);
}

static void pack_sheets(struct tile *tile, int64_t phase, int64_t rows)
{
    const struct planes_plan *plan = tile->plan;
    const struct view *src = &plan->common.base.src;
    const struct window_axis *y = &plan->common.windows.y;
    int64_t first = tap_position(y, tile->top, phase);
    struct range inside = inside_range(first, y->stride, rows, y->size);
    for (int64_t i = 0; i < plan->group_count && inside.begin < inside.end; i++) {
        const struct sheet_group *group = &plan->groups[i];
        pack_block(
            tile,
            (struct block){
                .to =
                    tile->sheets + group->first * tile->sheet_step + inside.begin * plan->row_bytes,
                .from = tile->src + (first + inside.begin * y->stride) * src->row_stride +
                        group->column * src->pixel_stride,
                .channels = {tile->channels, plan->src_channel_step, tile->channel_step},
                .rows = {inside.end - inside.begin, y->stride * src->row_stride, plan->row_bytes},
                .group = group,
                .sheet_step = tile->sheet_step,
                .may_spill = !tile->in_place});
    }
    /* Last, because picks spill into the next row. Small planes are all padded alike. */
    bool whole = tile->rows == plan->common.base.dst.h;
    if (tile->padded && whole)
        return;
    pad_rows(tile, 0, inside.begin);
    pad_rows(tile, inside.end, rows);
    tile->padded = whole && plan->phases == 1 && plan->packing != PACK_PICK;
}

static void copy_taps(const struct tile *tile, uint8_t *to, int64_t taps)
{
    const struct planes_plan *plan = tile->plan;
    int64_t row_stride = plan->common.base.dst.row_stride;
    int64_t rows_at_once = row_stride == plan->row_bytes ? tile->rows : 1;
    struct shifts shifts = {.places = {tile->channels, plan->channel_step, plan->dst_channel_step},
                            .each = plan->shifts,
                            .count = taps,
                            .bytes = rows_at_once * plan->row_bytes,
                            .row_bytes = plan->row_bytes,
                            .mask_period = plan->mask_period,
                            .padding = plan->common.padding,
                            .stream = tile->stream};
    for (int64_t row = 0; row < tile->rows; row += rows_at_once)
        plan->common.kernels->copy_shifted(to + row * row_stride,
                                           tile->sheets + row * plan->row_bytes, &shifts);
}

static void unfold_phase(struct tile *tile, int64_t phase)
{
    const struct planes_plan *plan = tile->plan;
    const struct windows *windows = &plan->common.windows;
    int64_t kernel_rows = ceil_div(windows->y.kernel - phase, plan->phases);
    uint8_t *to = tile->dst + phase * windows->x.kernel * plan->dst_tap_step +
                  tile->top * plan->common.base.dst.row_stride;
    if (tile->in_place)
        tile->sheets = to;
    pack_sheets(tile, phase, tile->rows + (kernel_rows - 1) * plan->phase_shift);
    if (!tile->in_place)
        copy_taps(tile, to, kernel_rows * windows->x.kernel);
}

void quern_unfold_run_planes(const void *context, const struct task_range *range)
{
    const struct plan_job *job = context;
    const struct planes_plan *plan = (const struct planes_plan *)job->plan;
    const struct view *src = &job->plan->src;
    const struct view *dst = &job->plan->dst;
    struct tile tile = {.plan = plan,
                        .sheets = (uint8_t *)range->scratch + tile_margin(plan),
                        .src_end = job->src + view_span(src, job->n),
                        .stream = should_stream(job)};
    tile.in_place = plan->sheets_are_planes && !tile.stream;
    tile.sheet_step = tile.in_place ? plan->dst_tap_step : plan->sheet_step;
    tile.channel_step = tile.in_place ? plan->dst_channel_step : plan->channel_step;
    for (int64_t row = range->begin; row < range->end; row += tile.rows) {
        int64_t image = row / job->plan->image.rows;
        int64_t channel = row % job->plan->image.rows / dst->h * plan->tile_channels;
        tile.src = job->src + image * src->image_stride + channel * plan->src_channel_step;
        tile.dst = job->dst + image * dst->image_stride + channel * plan->dst_channel_step;
        tile.channels = min64(plan->tile_channels, src->c - channel);
        tile.top = row % dst->h;
        tile.rows = min64(plan->tile_rows, min64(dst->h - tile.top, range->end - row));
        for (int64_t phase = 0; phase < plan->phases; phase++)
            unfold_phase(&tile, phase);
    }
}

/* Makes a range of a fold's rows: sums, then interleaves their phases, then spreads their pixels
 * over a destination with gaps. The last step that is needed writes the destination. */
#include "fold/fold.h"
#include "simd/copy/strided.h"

/* One block of planes of one image. */
struct block {
    const struct folder *plan;
    const uint8_t *image; /* of the source */
    int64_t start;        /* of the first plane's part of it */
    uint8_t *dst;
    int64_t planes;
    uint8_t *scratch;
};

static void interleave(const struct folder *plan, const struct strip *strip, uint8_t *to,
                       const uint8_t *from, struct repeat rounds)
{
    const int64_t size = plan->dst.element_size;
    const int64_t count = strip->width * plan->dst.channels;
    if (strip->phases == 2) {
        plan->kernels->fold->zip(to, from,
                                 &(struct zipping){rounds, strip->pitch * size, count, size});
        return;
    }
    const struct copy_kernels *copy = &plan->kernels->copy;
    struct transposition whole = {.offsets = strip->phase_offsets,
                                  .count = strip->phases,
                                  .columns = count / strip->phases,
                                  .element_size = size,
                                  .to_step = strip->phases * size};
    struct transposition rest = whole; /* the first phases may have one more element */
    rest.count = count % strip->phases;
    rest.columns = 1;
    whole.loop = quern_transposition_loop(copy, &whole, TRANSPOSE_BY_INPUT_ROWS);
    rest.loop = quern_transposition_loop(copy, &rest, TRANSPOSE_BY_INPUT_ROWS);
    for (int64_t i = 0; i < rounds.count; i++) {
        uint8_t *out = to + i * rounds.to_step;
        const uint8_t *in = from + i * rounds.from_step;
        copy->transpose(out, in, &whole);
        if (rest.count)
            copy->transpose(out + whole.columns * whole.to_step, in + whole.columns * size, &rest);
    }
}

/* From rows of sums in scratch. */
static void deliver(const struct block *block, const struct strip *strip, uint8_t *to,
                    struct repeat rounds)
{
    const struct folder *plan = block->plan;
    const struct view *dst = &plan->dst;
    if (!has_gaps(dst)) {
        interleave(plan, strip, to, block->scratch, rounds);
        return;
    }
    uint8_t *interleaved = block->scratch + plan->most_rounds * plan->sums_bytes;
    for (int64_t i = 0; i < rounds.count; i++) {
        const uint8_t *sums = block->scratch + i * rounds.from_step;
        if (strip->phases > 1)
            interleave(plan, strip, interleaved, sums, (struct repeat){.count = 1});
        quern_copy_pixels(to + i * rounds.to_step, dst->pixel_stride,
                          strip->phases > 1 ? interleaved : sums, pixel_bytes(dst), strip->width,
                          pixel_bytes(dst));
    }
}

static void fold_strip(const struct block *block, const struct strip *strip, uint8_t *to,
                       struct sums *sums)
{
    const struct folder *plan = block->plan;
    sums->destination = to;
    sums->destination_step = sums->rounds.to_step;
    if (strip->phases == 1 && !has_gaps(&plan->dst)) {
        plan->kernels->fold->sum(to, block->image, sums);
        return;
    }
    struct repeat rounds = {sums->rounds.count, plan->sums_bytes, sums->rounds.to_step};
    sums->rounds.to_step = plan->sums_bytes;
    plan->kernels->fold->sum(block->scratch, block->image, sums);
    deliver(block, strip, to, rounds);
}

/* Row `y` in the first round, and rows with the same taps in the others. */
static void fold_rounds(const struct block *block, int64_t y, const struct covering_taps *taps,
                        struct repeat rounds)
{
    const struct folder *plan = block->plan;
    uint8_t *row = block->dst + y * plan->dst.row_stride;
    for (const struct strip *s = plan->strips; s < plan->strips + plan->strip_count; s++) {
        for (int64_t i = 0; i < s->repeats; i++) {
            int64_t windows = i ? i * s->width / plan->x.windows.stride : 0;
            struct sums sums = {.dtype = plan->dst.dtype,
                                .row = s->row,
                                .start =
                                    block->start + taps->offset + windows * plan->x.window_stride,
                                .rows = taps->count,
                                .row_step = taps->step,
                                .rounds = rounds,
                                .readable = plan->src.image_span,
                                .ahead = plan->ahead};
            fold_strip(block, s, row + (s->x + i * s->width) * plan->dst.pixel_stride, &sums);
        }
    }
}

static void fold_over_planes(const struct block *block, int64_t begin, int64_t end)
{
    const struct folder *plan = block->plan;
    struct repeat planes = {block->planes, plan->plane_stride, plan->dst.plane_stride};
    for (int64_t y = begin; y < end; y++) {
        struct covering_taps taps = quern_covering_taps(&plan->y, y);
        fold_rounds(block, y, &taps, planes);
    }
}

static void fold_over_taps(const struct block *block, int64_t begin, int64_t end)
{
    const struct folder *plan = block->plan;
    for (int64_t y = begin; y < end;) {
        struct covering_taps taps = quern_covering_taps(&plan->y, y);
        struct repeat rows = {min64(taps.neighbours, min64(plan->most_rounds, end - y)),
                              plan->y.tap_stride, plan->dst.row_stride};
        fold_rounds(block, y, &taps, rows);
        y += rows.count;
    }
}

/* Rows `y`, `y + stride` and so on, before `end`. */
static void fold_rows_a_stride_apart(const struct block *block, int64_t y, int64_t end,
                                     int64_t stride)
{
    const struct folder *plan = block->plan;
    while (y < end) {
        struct covering_taps taps = quern_covering_taps(&plan->y, y);
        struct repeat rows = {.count = min64(taps.positions, ceil_div(end - y, stride))};
        if (rows.count > 1) {
            rows.from_step = plan->y.window_stride;
            rows.to_step = stride * plan->dst.row_stride;
        }
        fold_rounds(block, y, &taps, rows);
        y += rows.count * stride;
    }
}

static void fold_over_rows(const struct block *block, int64_t begin, int64_t end)
{
    const struct folder *plan = block->plan;
    const int64_t stride = min64(plan->y.windows.stride, plan->dst.h);
    for (int64_t top = begin; top < end; top += plan->most_rounds * stride) {
        int64_t bottom = min64(top + plan->most_rounds * stride, end);
        for (int64_t y = top; y < min64(top + stride, bottom); y++)
            fold_rows_a_stride_apart(block, y, bottom, stride);
    }
}

static void fold_block(const struct block *block, int64_t begin, int64_t end)
{
    const struct folder *plan = block->plan;
    if (plan->driver == FOLD_ELEMENTS) {
        for (int64_t y = begin; y < end; y++)
            quern_fold_elements(plan, block->dst + y * plan->dst.row_stride,
                                block->image + block->start, y);
    } else if (plan->rounds == OVER_PLANES) {
        fold_over_planes(block, begin, end);
    } else if (plan->rounds == OVER_TAPS) {
        fold_over_taps(block, begin, end);
    } else {
        fold_over_rows(block, begin, end);
    }
}

void quern_folder_run(const struct folder *plan, const struct fold_rows *rows)
{
    const struct view *dst = &plan->dst;
    const int64_t blocks = plan->image.rows / dst->h;
    for (int64_t i = rows->begin / dst->h; i * dst->h < rows->end; i++) {
        int64_t image = i / blocks;
        int64_t plane = i % blocks * plan->block;
        struct block block = {.plan = plan,
                              .image = rows->src + image * plan->src.image_stride,
                              .start = plane * plan->plane_stride,
                              .dst =
                                  rows->dst + image * dst->image_stride + plane * dst->plane_stride,
                              .planes = min64(plan->block, dst->planes - plane),
                              .scratch = rows->scratch};
        fold_block(&block, max64(rows->begin - i * dst->h, 0),
                   min64(rows->end - i * dst->h, dst->h));
    }
}

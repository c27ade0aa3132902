/* Sweeps planes row by row. One walk along the row makes a whole row group, so that its taps are
 * blended horizontally once and stay in registers. */
#ifndef QUERN_SIMD_TWO_TAP_SWEEP_ROWS_INL_H
#define QUERN_SIMD_TWO_TAP_SWEEP_ROWS_INL_H

#include "simd/two_tap/fetch-inl.h"

enum {
    MAX_GROUP_ROWS = 8, /* more streams of stores than this would fight over a cache set */
    /* Stores that hop between rows defeat the hardware's prefetcher, so each looks ahead: to the
     * next group if this one is short or PREFETCHES_FAR, else along its row. */
    SHORT_GROUP_BYTES = 8192,
    STORE_AHEAD_IN_ROW = 512
};

struct row_group {
    const uint8_t *upper, *lower;
    const uint8_t *next_upper, *next_lower; /* to prefetch */
    const struct tap *rows, *rows_end;
    union weight weight; /* of the first row */
    uint8_t *dst;
    int64_t store_ahead;
};

/* Whether a row group takes its upper row from the cache, and leaves its lower row there. Nearest
 * has nothing to cache, and wide pixels of floats blend faster than they load a cached row. */
ALWAYS_INLINE bool caches_row(struct variant variant, enum fetch fetch)
{
    return variant.blend != BLEND_NEAREST && !(fetch == FETCH_WIDE && variant.dtype == QUERN_F32);
}

/* RGB leaves four bytes at the end of each lane, which the next one overwrites. */
ALWAYS_INLINE void store_block(enum fetch fetch, uint8_t *to, vec block)
{
    uint8_t *lanes[VEC_LANES];
    UNROLLED
    for (ptrdiff_t i = 0; i < VEC_LANES; i++)
        lanes[i] = to + i * block_bytes(fetch) / VEC_LANES;
    if (block_bytes(fetch) != VEC_BYTES)
        vec_store_lanes(lanes, block);
    else
        vec_store(to, block);
}

/* `unroll` blocks, which lie side by side. */
ALWAYS_INLINE void make_blocks(struct variant variant, enum fetch fetch, enum walk walk, int unroll,
                               const struct sweep_state *state, const struct row_group *group,
                               const struct block *blocks, vec *cached)
{
    struct intermediate upper[MOST_UNROLL];
    struct intermediate lower[MOST_UNROLL];
    uint8_t *out = group->dst + blocks->x;
    const bool caches = walk == WALK_GROUP && caches_row(variant, fetch);
    /* It pays where stores come between blends; in the first cache, only between gathers too. */
    const bool looks_ahead =
        PREFETCHES_FAR ? variant.blend != BLEND_NEAREST : caches && fetch != FETCH_WIDE;
    UNROLLED
    for (ptrdiff_t i = 0; i < unroll; i++) {
        if (caches)
            copy_intermediate(variant, &upper[i], cached + i * intermediate_vectors(variant));
        else
            upper[i] = fetch_and_blend(variant, fetch, state, group->upper, &blocks[i]);
        lower[i] = fetch_and_blend(variant, fetch, state, group->lower, &blocks[i]);
        if (caches)
            copy_intermediate(variant, cached + i * intermediate_vectors(variant), &lower[i]);
    }
    for (const struct tap *row = group->rows;; out += state->sweep.dst_row_stride) {
        const union weight *weight = walk == WALK_ROW ? &group->weight : &row->weight;
        vec results[MOST_UNROLL];
        UNROLLED
        for (ptrdiff_t i = 0; i < unroll; i++)
            results[i] = in_memory_order(
                variant, fetch, state, vertical(variant, &upper[i], &lower[i], weight, &blocks[i]));
        UNROLLED
        for (ptrdiff_t i = 0; i < unroll; i++) {
            store_block(fetch, out + i * block_bytes(fetch), results[i]);
            if (looks_ahead && i * VEC_BYTES % CACHE_LINE == 0)
                prefetch_to_l2(out + i * VEC_BYTES, group->store_ahead);
        }
        if (walk == WALK_ROW || ++row == group->rows_end)
            break;
    }
}

ALWAYS_INLINE void prefetch_slice(const struct row_group *group, struct record_layout layout,
                                  uint32_t at)
{
    prefetch_to_l2(group->next_upper, at);
    if (layout.vectors == 2)
        prefetch_to_l2(group->next_lower, at);
}

/* Shrinking skips rows, and the hardware's prefetcher starts anew on each. So a block asks for
 * about as many lines of the next two as it spans, at the offsets of slices that are spread over
 * it. */
ALWAYS_INLINE void prefetch_taps(struct variant variant, enum fetch fetch,
                                 const struct sweep_state *state, const struct row_group *group,
                                 const uint8_t *record, struct record_layout layout)
{
    const uint32_t *offsets = record_offsets(record, layout, 0);
    const int count = (constant_slices(fetch) == 1 ? 1 : 2) * (layout.groups == 4 ? 2 : 1);
    const ptrdiff_t apart = layout.groups > 1 ? layout.groups / count : layout.slices - 1;
    UNROLLED
    for (int i = 0; i < count; i++) {
        prefetch_slice(group, layout, offsets[i * apart]);
        if (comes_dealt(variant, fetch, state))
            prefetch_slice(group, layout, offsets[layout.slices + i * apart]);
    }
    if (fetch == FETCH_ANY && VEC_BYTES == CACHE_LINE && layout.groups == 1)
        prefetch_slice(group, layout, offsets[layout.slices / 2]);
}

/* Where a walk has got to. */
struct cursor {
    int64_t x;
    const uint8_t *record;
    vec *cached;
};

ALWAYS_INLINE void gather_blocks(struct variant variant, enum fetch fetch, enum walk walk,
                                 int unroll, const struct sweep_state *state,
                                 const struct row_group *group, struct cursor *at)
{
    struct record_layout layout = layout_of(variant, fetch, state);
    struct block blocks[MOST_UNROLL];
    if (walk == WALK_ROW)
        prefetch_taps(variant, fetch, state, group, at->record, layout);
    UNROLLED
    for (int i = 0; i < unroll; i++, at->x += VEC_BYTES, at->record += layout.bytes)
        gathered_block(variant, fetch, state, at->record, at->x, &blocks[i]);
    make_blocks(variant, fetch, walk, unroll, state, group, blocks, at->cached);
    at->cached += unroll * intermediate_vectors(variant);
}

ALWAYS_INLINE void walk_gathering(struct variant variant, enum fetch fetch, enum walk walk,
                                  const struct sweep_state *state, const struct row_group *group,
                                  struct cursor at)
{
    const int64_t last = state->row_bytes - VEC_BYTES;
    while (constant_slices(fetch) && walk != WALK_ROW && intermediate_vectors(variant) <= 2 &&
           at.x <= last - VEC_BYTES)
        gather_blocks(variant, fetch, walk, 2, state, group, &at);
    /* The outer loop goes round again only for a last block that is pulled back. */
    while (at.x != state->row_bytes) {
        at.x = min64(at.x, last);
        do
            gather_blocks(variant, fetch, walk, 1, state, group, &at);
        while (at.x <= last);
    }
}

/* Two blocks at a time. Returns where the gathered end of the row begins. */
ALWAYS_INLINE struct cursor walk_by_lanes(struct variant variant, enum fetch fetch, enum walk walk,
                                          const struct sweep_state *state,
                                          const struct row_group *group, struct cursor at)
{
    const struct tap *end = state->columns.lane_taps + state->columns.lane_pixels;
    for (const struct tap *taps = state->columns.lane_taps; taps != end; at.cached += 2) {
        struct block blocks[MOST_UNROLL];
        UNROLLED
        for (int i = 0; i < 2; i++, taps += VEC_LANES, at.x += block_bytes(fetch)) {
            if (walk == WALK_ROW) {
                prefetch_to_l2(group->next_upper, taps->lo);
                prefetch_to_l2(group->next_lower, taps->lo);
            }
            lane_block(state, taps, at.x, &blocks[i]);
        }
        make_blocks(variant, fetch, walk, 2, state, group, blocks, at.cached);
    }
    return at;
}

/* The last pixels of RGB, whose lanes would reach beyond the rows, go through copies. */
ALWAYS_INLINE void halve_rgb_end(struct variant variant, const struct sweep_state *state,
                                 const struct row_group *group, struct block *block)
{
    const int64_t x = block->x;
    const size_t bytes = (size_t)(state->row_bytes - x);
    uint8_t rows[3][4 * VEC_BYTES] = {0};
    memcpy(rows[0], group->upper + 2 * x, 2 * bytes);
    memcpy(rows[1], group->lower + 2 * x, 2 * bytes);
    const struct row_group copies = {rows[0], rows[1], .weight = group->weight, .dst = rows[2]};
    for (block->x = 0; block->x < (int64_t)bytes; block->x += block_bytes(FETCH_RGB_HALVES))
        make_blocks(variant, FETCH_RGB_HALVES, WALK_ROW, 1, state, &copies, block, NULL);
    memcpy(group->dst + x, rows[2], bytes);
}

ALWAYS_INLINE void walk_halving(struct variant variant, enum fetch fetch,
                                const struct sweep_state *state, struct row_group group)
{
    struct block block;
    halving_block(variant, state, &block);
    group.upper += block.left;
    group.lower += block.left;
    const int64_t last = state->row_bytes - VEC_BYTES;
    for (; block.x <= last; block.x += block_bytes(fetch)) {
        UNROLLED
        for (int64_t at = 0; at < 2 * (int64_t)VEC_BYTES; at += CACHE_LINE) {
            prefetch_to_l2(group.next_upper, block.left + 2 * block.x + at);
            prefetch_to_l2(group.next_lower, block.left + 2 * block.x + at);
        }
        make_blocks(variant, fetch, WALK_ROW, 1, state, &group, &block, NULL);
    }
    if (fetch == FETCH_RGB_HALVES) {
        halve_rgb_end(variant, state, &group, &block);
    } else if (block.x != state->row_bytes) {
        block.x = last;
        make_blocks(variant, fetch, WALK_ROW, 1, state, &group, &block, NULL);
    }
}

ALWAYS_INLINE void walk_wide(struct variant variant, enum walk walk, int unroll,
                             const struct sweep_state *state, const struct row_group *group)
{
    const int64_t pixel_bytes = state->columns.channels * dtype_bytes(variant.dtype);
    const int64_t step = (int64_t)unroll * VEC_BYTES;
    const struct tap *taps = state->columns.taps;
    vec *cached = state->sweep.cache->blended;
    for (int64_t x = 0; x < state->row_bytes; x += pixel_bytes) {
        const struct tap tap = *taps++;
        for (int64_t at = 0, last = pixel_bytes - step;; at = last) {
            do {
                struct block blocks[MOST_UNROLL];
                UNROLLED
                for (ptrdiff_t i = 0; i < unroll; i++)
                    wide_block(variant, state, tap, x, at, i * VEC_BYTES, &blocks[i]);
                make_blocks(variant, FETCH_WIDE, walk, unroll, state, group, blocks, cached);
                cached += unroll * intermediate_vectors(variant);
            } while ((at += step) <= last);
            if (at == pixel_bytes)
                break;
        }
    }
}

ALWAYS_INLINE void walk_row(struct variant variant, struct sweep_loop loop,
                            const struct sweep_state *state, const struct row_group *group)
{
    struct cursor start = {0, state->columns.gather, state->sweep.cache->blended};
    if (by_lanes(loop.fetch))
        start = walk_by_lanes(variant, loop.fetch, loop.walk, state, group, start);
    if (loop.fetch == FETCH_WIDE)
        walk_wide(variant, loop.walk, loop.unroll, state, group);
    else if (by_halves(loop.fetch))
        walk_halving(variant, loop.fetch, state, *group);
    else
        walk_gathering(variant, by_lanes(loop.fetch) ? FETCH_ANY : loop.fetch, loop.walk, state,
                       group, start);
}

ALWAYS_INLINE struct row_group group_at(enum walk walk, const struct sweep_state *state,
                                        const uint8_t *plane, const struct tap *row, uint8_t *dst)
{
    const struct tap *end = state->sweep.rows + state->sweep.row_count;
    const struct tap *next = row + 1;
    while (walk != WALK_ROW && next != end && next - row < MAX_GROUP_ROWS && same_taps(next, row))
        next++;
    int64_t bytes = (next - row) * state->sweep.dst_row_stride;
    const int64_t long_ahead = PREFETCHES_FAR ? bytes : STORE_AHEAD_IN_ROW;
    return (struct row_group){
        .upper = source_row(state, plane, row->lo),
        .lower = source_row(state, plane, row->hi),
        .next_upper = source_row(state, plane, next->lo),
        .next_lower = source_row(state, plane, next->hi),
        .rows = row,
        .rows_end = next,
        .weight = row->weight,
        .dst = dst,
        .store_ahead = bytes > SHORT_GROUP_BYTES ? long_ahead : 2 * bytes,
    };
}

ALWAYS_INLINE void plane_by_rows(struct variant variant, struct sweep_loop loop,
                                 const struct sweep_state *state, const uint8_t *plane,
                                 uint8_t *dst)
{
    const struct tap *row = state->sweep.rows;
    int64_t cached_row = state->sweep.cache->row;
    while (row != state->sweep.rows + state->sweep.row_count) {
        struct row_group group = group_at(loop.walk, state, plane, row, dst);
        /* To fill the cache, the upper row takes a turn as the lower; the next walk overwrites
         * the one row that this makes. */
        bool fills =
            loop.walk == WALK_GROUP && caches_row(variant, loop.fetch) && cached_row != row->lo;
        if (fills) {
            group.lower = group.upper;
            group.rows_end = row + 1;
        }
        walk_row(variant, loop, state, &group);
        cached_row = fills ? row->lo : row->hi;
        if (!fills) {
            dst += (group.rows_end - row) * state->sweep.dst_row_stride;
            row = group.rows_end;
        }
    }
    state->sweep.cache->row = cached_row;
}

ALWAYS_INLINE void sweep_by_rows(struct variant variant, struct sweep_loop loop,
                                 const struct sweep_state *state)
{
    const struct sweep *sweep = &state->sweep;
    variant.single_use = loop.walk == WALK_ROW;
    for (int64_t i = 0; i < sweep->planes; i++) {
        if (i)
            sweep->cache->row = NO_ROW;
        plane_by_rows(variant, loop, state, sweep->src + i * sweep->src_plane_stride,
                      sweep->dst + i * sweep->dst_plane_stride);
    }
}

#endif

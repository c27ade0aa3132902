/* Fetches one block's taps from a source row and blends them horizontally, as every loop does. */
#ifndef QUERN_SIMD_TWO_TAP_FETCH_INL_H
#define QUERN_SIMD_TWO_TAP_FETCH_INL_H

#include "simd/two_tap/blend.h"

ALWAYS_INLINE bool by_lanes(enum fetch fetch)
{
    return fetch == FETCH_RGB || fetch == FETCH_RGBA;
}

ALWAYS_INLINE bool by_halves(enum fetch fetch)
{
    return fetch == FETCH_HALVES || fetch == FETCH_RGB_HALVES;
}

ALWAYS_INLINE int64_t block_bytes(enum fetch fetch)
{
    return fetch == FETCH_RGB || fetch == FETCH_RGB_HALVES ? VEC_BYTES / 4 * 3 : VEC_BYTES;
}

ALWAYS_INLINE int constant_slices(enum fetch fetch)
{
    if (fetch == FETCH_TWO || fetch == FETCH_TWO_PAIRED)
        return 2;
    return fetch == FETCH_SHARED || fetch == FETCH_ONE || fetch == FETCH_ONE_PAIRED;
}

enum { MOST_UNROLL = 4 };

/* A local copy of what the loops read, which stores to the output cannot be thought to change. */
struct sweep_state {
    struct sweep sweep;
    struct tap_columns columns;
    struct blend_constants constants;
    int64_t row_bytes;
};

ALWAYS_INLINE struct sweep_state state_of(const struct sweep *sweep)
{
    return (struct sweep_state){*sweep, *sweep->columns, *sweep->constants,
                                row_bytes_of(sweep->columns)};
}

ALWAYS_INLINE void start_block(const struct sweep_state *state, int64_t x, struct block *block)
{
    block->x = x;
    block->channels = state->columns.channels;
    block->constants = &state->constants;
}

ALWAYS_INLINE struct record_layout layout_of(struct variant variant, enum fetch fetch,
                                             const struct sweep_state *state)
{
    struct record_layout layout =
        record_layout(variant.blend, dtype_bytes(variant.dtype),
                      constant_slices(fetch) ? constant_slices(fetch) : state->columns.slices);
    layout.shared = fetch == FETCH_SHARED;
    return layout;
}

ALWAYS_INLINE const uint8_t *source_row(const struct sweep_state *state, const uint8_t *plane,
                                        int64_t y)
{
    return plane + (y & state->sweep.row_mask) * state->sweep.src_row_stride;
}

/* These loops are bound by their loads, so what serves several rows is held in a register. */
ALWAYS_INLINE void gathered_block(struct variant variant, enum fetch fetch,
                                  const struct sweep_state *state, const uint8_t *record, int64_t x,
                                  struct block *block)
{
    const struct record_layout layout = layout_of(variant, fetch, state);
    const ptrdiff_t weights = weight_vectors(variant.blend, layout.element_size);
    const ptrdiff_t controls = (ptrdiff_t)layout.vectors * constant_slices(fetch);
    block->record = record;
    start_block(state, x, block);
    UNROLLED
    for (ptrdiff_t i = 0; i < weights; i++) {
        vec loaded = vec_load(record + layout.weights + i * VEC_BYTES);
        block->weights[i] = weights <= 2 ? vec_held(loaded) : loaded;
    }
    UNROLLED
    for (ptrdiff_t i = 0; i < controls; i++)
        block->controls[i] = vec_held(vec_load(record + i * VEC_BYTES));
}

/* The block at byte `at + ahead` of the pixel that starts at `x`. `ahead` is a constant, kept apart
 * so that it folds into the loads. */
ALWAYS_INLINE void wide_block(struct variant variant, const struct sweep_state *state,
                              struct tap tap, int64_t x, int64_t at, int64_t ahead,
                              struct block *block)
{
    block->left = tap.lo * state->columns.pixel_stride + at + ahead;
    block->right = tap.hi * state->columns.pixel_stride + at + ahead;
    start_block(state, x + at + ahead, block);
    UNROLLED
    for (int i = 0; i < MAX_WEIGHT_VECTORS; i++) {
        switch (column_weight_bytes(variant.blend)) {
        case 2: block->weights[i] = (vec)vec_splat_i16(tap.weight.i16[0]); break;
        case 4: block->weights[i] = (vec)vec_splat_i32(tap.weight.i32); break;
        default: block->weights[i] = (vec)((vec_i64){0} + tap.weight.i64); break;
        }
    }
    arrange_weights(variant.blend, dtype_bytes(variant.dtype), block->weights);
}

/* All of a row's blocks have the same weights and the same shuffle, which pairs their taps. */
ALWAYS_INLINE void halving_block(struct variant variant, const struct sweep_state *state,
                                 struct block *block)
{
    static const uint8_t controls[MOST_HALVED_CHANNELS + 1][LANE_BYTES] = {
        [1] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15},
        [2] = {0, 2, 1, 3, 4, 6, 5, 7, 8, 10, 9, 11, 12, 14, 13, 15},
        [3] = {0, 3, 1, 4, 2, 5, 6, 9, 7, 10, 8, 11},
        [4] = {0, 4, 1, 5, 2, 6, 3, 7, 8, 12, 9, 13, 10, 14, 11, 15}};
    wide_block(variant, state, state->columns.taps[0], 0, 0, 0, block);
    block->controls[0] = vec_splat_lane(controls[state->columns.channels]);
}

ALWAYS_INLINE struct taps halved_taps(enum fetch fetch, const uint8_t *row,
                                      const struct block *block)
{
    const uint8_t *from = row + 2 * block->x;
    const ptrdiff_t four_pixels = 4 * (ptrdiff_t)RGB;
    struct taps taps;
    UNROLLED
    for (ptrdiff_t half = 0; half < 2; half++) {
        const uint8_t *lanes[VEC_LANES];
        UNROLLED
        for (ptrdiff_t i = 0; i < VEC_LANES; i++)
            lanes[i] = from + (2 * i + half) * four_pixels;
        taps.v[half] = vec_shuffle(fetch == FETCH_HALVES ? vec_load(from + half * VEC_BYTES)
                                                         : vec_load_lanes(lanes),
                                   block->controls[0]);
    }
    return taps;
}

ALWAYS_INLINE void lane_block(const struct sweep_state *state, const struct tap *taps, int64_t x,
                              struct block *block)
{
    _Static_assert(sizeof *taps == LANE_BYTES, "a vector of taps has one in each lane");
    const vec first_float = (vec)vec_splat_i32(0x03020100) + (uint8_t)offsetof(struct tap, weight);
    block->taps = taps;
    start_block(state, x, block);
    block->weights[0] = vec_shuffle(vec_load(taps), first_float);
}

ALWAYS_INLINE struct taps lane_taps(const uint8_t *row, const struct tap *taps)
{
    const uint8_t *left[VEC_LANES];
    const uint8_t *right[VEC_LANES];
    UNROLLED
    for (int i = 0; i < VEC_LANES; i++) {
        left[i] = row + taps[i].lo;
        right[i] = row + taps[i].hi;
    }
    return (struct taps){{vec_load_lanes(left), vec_load_lanes(right)}};
}

ALWAYS_INLINE bool comes_paired(struct variant variant, enum fetch fetch,
                                const struct sweep_state *state)
{
    if (fetch == FETCH_SHARED)
        return shared_taps_are_paired(dtype_bytes(variant.dtype));
    if (fetch == FETCH_ANY)
        return variant.blend != BLEND_NEAREST && state->columns.paired;
    return fetch == FETCH_ONE_PAIRED || fetch == FETCH_TWO_PAIRED || by_halves(fetch);
}

ALWAYS_INLINE bool comes_dealt(struct variant variant, enum fetch fetch,
                               const struct sweep_state *state)
{
    return deals_pairs(variant.blend, dtype_bytes(variant.dtype)) &&
           comes_paired(variant, fetch, state) && fetch != FETCH_SHARED &&
           (fetch == FETCH_TWO_PAIRED || !state->columns.shared);
}

ALWAYS_INLINE vec in_memory_order(struct variant variant, enum fetch fetch,
                                  const struct sweep_state *state, vec block)
{
    static const uint8_t without_gap[LANE_BYTES] = {0, 1, 2, 3, 4, 5, 8, 9, 10, 11, 12, 13};
    if (fetch == FETCH_RGB_HALVES)
        return vec_shuffle(block, vec_splat_lane(without_gap));
    return fetch == FETCH_HALVES || comes_dealt(variant, fetch, state) ? vec_collect(block, 2)
                                                                       : block;
}

ALWAYS_INLINE struct intermediate fetch_and_blend(struct variant variant, enum fetch fetch,
                                                  const struct sweep_state *state,
                                                  const uint8_t *row, const struct block *block)
{
    int element_size = dtype_bytes(variant.dtype);
    struct taps taps;
    if (fetch == FETCH_WIDE)
        taps = (struct taps){{vec_load(row + block->left), vec_load(row + block->right)}};
    else if (by_halves(fetch))
        taps = halved_taps(fetch, row, block);
    else if (by_lanes(fetch))
        taps = lane_taps(row, block->taps);
    else
        taps = gather_taps(row, block->record,
                           constant_slices(fetch) ? block->controls : (const vec *)block->record,
                           layout_of(variant, fetch, state));
    if (comes_paired(variant, fetch, state))
        taps = wants_pairs(variant) ? taps : unpair_taps(taps, element_size);
    else
        taps = wants_pairs(variant) ? pair_taps(taps, element_size) : taps;
    return horizontal(variant, taps, block);
}

/* The vectors of a `struct intermediate` that a variant uses: one for each vector of weights. */
ALWAYS_INLINE ptrdiff_t intermediate_vectors(struct variant variant)
{
    return clamp64(weight_vectors(variant.blend, dtype_bytes(variant.dtype)), 1,
                   sizeof(struct intermediate) / VEC_BYTES);
}

/* Vector by vector, as GCC copies a whole struct through the stack. */
ALWAYS_INLINE void copy_intermediate(struct variant variant, void *to, const void *from)
{
    const ptrdiff_t count = intermediate_vectors(variant);
    UNROLLED
    for (ptrdiff_t i = 0; i < count; i++)
        vec_store((uint8_t *)to + i * VEC_BYTES, vec_load((const uint8_t *)from + i * VEC_BYTES));
}

#endif

/* Fetches one block's taps from a source row and blends them horizontally, as every loop does. */
#ifndef QUERN_SIMD_TWO_TAP_FETCH_INL_H
#define QUERN_SIMD_TWO_TAP_FETCH_INL_H

#include "simd/two_tap/blend.h"

ALWAYS_INLINE bool by_lanes(enum fetch fetch)
{
    return fetch == FETCH_RGB || fetch == FETCH_RGBA;
}

ALWAYS_INLINE int64_t block_bytes(enum fetch fetch)
{
    return fetch == FETCH_RGB ? VEC_BYTES / 4 * 3 : VEC_BYTES;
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
    return fetch == FETCH_ONE_PAIRED || fetch == FETCH_TWO_PAIRED;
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
    return comes_dealt(variant, fetch, state) ? vec_collect(block, 2) : block;
}

ALWAYS_INLINE struct intermediate fetch_and_blend(struct variant variant, enum fetch fetch,
                                                  const struct sweep_state *state,
                                                  const uint8_t *row, const struct block *block)
{
    int element_size = dtype_bytes(variant.dtype);
    struct taps taps;
    if (fetch == FETCH_WIDE)
        taps = (struct taps){{vec_load(row + block->left), vec_load(row + block->right)}};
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

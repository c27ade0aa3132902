/* Fetches one block's taps from a source row and blends them across: what every loop of sweep.h
 * is made of. */
#ifndef QUERN_SIMD_TWO_TAP_FETCH_INL_H
#define QUERN_SIMD_TWO_TAP_FETCH_INL_H

#include "simd/two_tap/blend.h"

/* How taps are fetched. */
enum fetch {
    DEEP,
    RGB_LANES, /* these two load a pixel of floats for each lane, and end a row as ANY_WINDOWS */
    RGBA_LANES,
    ANY_WINDOWS,
    SHARED,
    ONE_WINDOW, /* these two as usually_paired() */
    TWO_WINDOWS,
    ONE_SPLIT, /* and these never paired */
    TWO_SPLIT
};

ALWAYS_INLINE bool by_lanes(enum fetch fetch)
{
    return fetch == RGB_LANES || fetch == RGBA_LANES;
}

ALWAYS_INLINE int64_t block_bytes(enum fetch fetch)
{
    return fetch == RGB_LANES ? VEC_BYTES / 4 * 3 : VEC_BYTES;
}

enum { MOST_CONSTANT_WINDOWS = 2 };

ALWAYS_INLINE int constant_windows(enum fetch fetch)
{
    if (fetch == TWO_WINDOWS || fetch == TWO_SPLIT)
        return 2;
    return fetch == SHARED || fetch == ONE_WINDOW || fetch == ONE_SPLIT;
}

/* Blocks that a loop may make side by side, to spend less on counting. */
enum { MOST_ABREAST = 4 };

/* A local copy of what the loops read, which stores to the output cannot be thought to change. */
struct walk {
    struct sweep sweep;
    struct tap_columns columns;
    struct blend_constants constants;
    int64_t row_bytes;
};

/* A block, and where its taps lie in any row. */
struct site {
    struct block block;
    const uint8_t *record;
    vec controls[2 * MOST_CONSTANT_WINDOWS]; /* the record's, for a constant number of windows */
    int64_t left, right;                     /* for a deep pixel */
    const struct tap *taps;                  /* for a pixel in each lane */
};

ALWAYS_INLINE struct record_layout layout_of(struct variant variant, enum fetch fetch,
                                             const struct walk *walk)
{
    struct record_layout layout =
        record_layout(variant.blend, dtype_bytes(variant.dtype),
                      constant_windows(fetch) ? constant_windows(fetch) : walk->columns.windows);
    layout.shared = fetch == SHARED;
    return layout;
}

ALWAYS_INLINE const uint8_t *source_row(const struct walk *walk, const uint8_t *plane, int64_t y)
{
    return plane + (y & walk->sweep.row_mask) * walk->sweep.src_row_stride;
}

/* These loops are bound by their loads, so what serves several rows is held in a register. */
ALWAYS_INLINE void gathered_site(struct variant variant, enum fetch fetch, const struct walk *walk,
                                 const uint8_t *record, int64_t x, struct site *site)
{
    const struct record_layout layout = layout_of(variant, fetch, walk);
    const ptrdiff_t weights = weight_vectors(variant.blend, layout.element_size);
    const ptrdiff_t controls = (ptrdiff_t)layout.vectors * constant_windows(fetch);
    site->record = record;
    site->block.x = x;
    site->block.channels = walk->columns.channels;
    site->block.constants = &walk->constants;
    UNROLLED
    for (ptrdiff_t i = 0; i < weights; i++) {
        vec loaded = vec_load(record + layout.weights + i * VEC_BYTES);
        site->block.weights[i] = weights <= 2 ? vec_held(loaded) : loaded;
    }
    UNROLLED
    for (ptrdiff_t i = 0; i < controls; i++)
        site->controls[i] = vec_held(vec_load(record + i * VEC_BYTES));
}

/* The block at byte `at` of the pixel that starts at `x`. */
ALWAYS_INLINE void deep_site(struct variant variant, const struct walk *walk, struct tap tap,
                             int64_t x, int64_t at, struct site *site)
{
    site->left = tap.lo * walk->columns.pixel_stride + at;
    site->right = tap.hi * walk->columns.pixel_stride + at;
    site->block.x = x + at;
    site->block.channels = walk->columns.channels;
    site->block.constants = &walk->constants;
    UNROLLED
    for (int i = 0; i < MAX_WEIGHT_VECTORS; i++) {
        switch (column_weight_bytes(variant.blend)) {
        case 2: site->block.weights[i] = (vec)vec_splat_i16(tap.weight.i16[0]); break;
        case 4: site->block.weights[i] = (vec)vec_splat_i32(tap.weight.i32); break;
        default: site->block.weights[i] = (vec)((vec_i64){0} + tap.weight.i64); break;
        }
    }
    arrange_weights(variant.blend, dtype_bytes(variant.dtype), site->block.weights);
}

ALWAYS_INLINE void lane_site(const struct walk *walk, const struct tap *taps, int64_t x,
                             struct site *site)
{
    _Static_assert(sizeof *taps == LANE_BYTES, "a vector of taps has one in each lane");
    const vec first_float = (vec)vec_splat_i32(0x03020100) + (uint8_t)offsetof(struct tap, weight);
    site->taps = taps;
    site->block.x = x;
    site->block.channels = walk->columns.channels;
    site->block.constants = &walk->constants;
    site->block.weights[0] = vec_shuffle(vec_load(taps), first_float);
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

ALWAYS_INLINE bool comes_paired(struct variant variant, enum fetch fetch, const struct walk *walk)
{
    if (variant.blend == BLEND_NEAREST || fetch == DEEP || by_lanes(fetch) || fetch == ONE_SPLIT ||
        fetch == TWO_SPLIT)
        return false;
    if (fetch == SHARED)
        return shared_taps_are_paired(dtype_bytes(variant.dtype));
    return fetch == ANY_WINDOWS ? walk->columns.paired
                                : usually_paired(variant.blend, dtype_bytes(variant.dtype));
}

ALWAYS_INLINE struct mid fetch_across(struct variant variant, enum fetch fetch,
                                      const struct walk *walk, const uint8_t *row,
                                      const struct site *site)
{
    int element_size = dtype_bytes(variant.dtype);
    struct taps taps;
    if (fetch == DEEP)
        taps = (struct taps){{vec_load(row + site->left), vec_load(row + site->right)}};
    else if (by_lanes(fetch))
        taps = lane_taps(row, site->taps);
    else
        taps = gather_taps(row, site->record,
                           constant_windows(fetch) ? site->controls : (const vec *)site->record,
                           layout_of(variant, fetch, walk));
    if (comes_paired(variant, fetch, walk))
        taps = wants_pairs(variant) ? taps : split_taps(taps, element_size);
    else
        taps = wants_pairs(variant) ? pair_taps(taps, element_size) : taps;
    return horizontal(variant, taps, &site->block);
}

/* The vectors of a `struct mid` that a variant uses: one for each vector of weights. */
ALWAYS_INLINE ptrdiff_t mid_vectors(struct variant variant)
{
    return clamp64(weight_vectors(variant.blend, dtype_bytes(variant.dtype)), 1,
                   sizeof(struct mid) / VEC_BYTES);
}

/* Vector by vector, as GCC copies a whole struct through the stack. */
ALWAYS_INLINE void copy_mid(struct variant variant, void *to, const void *from)
{
    const ptrdiff_t count = mid_vectors(variant);
    UNROLLED
    for (ptrdiff_t i = 0; i < count; i++)
        vec_store((uint8_t *)to + i * VEC_BYTES, vec_load((const uint8_t *)from + i * VEC_BYTES));
}

#endif

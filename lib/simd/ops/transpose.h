/* The steps that all transpositions share. Each lane transposes a tile of its own. */
#ifndef QUERN_SIMD_OPS_TRANSPOSE_H
#define QUERN_SIMD_OPS_TRANSPOSE_H

#include "vec.h"

enum { MOST_TILE_VECTORS = 8 };

/* Read `count` vectors as one matrix, row by row. Zipping its two halves once for each bit of a
 * row's number transposes it. */
ALWAYS_INLINE void transpose_lanes(vec *v, int count, int element_size, int row_bits)
{
    UNROLLED
    for (int round = 0; round < row_bits; round++) {
        vec zipped[MOST_TILE_VECTORS];
        UNROLLED
        for (int i = 0; i < count; i++)
            zipped[i] = vec_zip(v[i / 2], v[i / 2 + count / 2], element_size, i % 2);
        UNROLLED
        for (int i = 0; i < count; i++)
            v[i] = zipped[i];
    }
}

/* Lane k comes from byte x of row k * apart. */
ALWAYS_INLINE vec load_from_rows(const uint8_t *const *rows, ptrdiff_t apart, int64_t x)
{
    const uint8_t *lanes[VEC_LANES];
    UNROLLED
    for (int lane = 0; lane < VEC_LANES; lane++)
        lanes[lane] = rows[lane * apart] + x;
    return vec_load_lanes(lanes);
}

/* Lane k comes from base + offsets[k * apart]. */
ALWAYS_INLINE vec load_from_offsets(const uint8_t *base, const int64_t *offsets, ptrdiff_t apart)
{
    const uint8_t *lanes[VEC_LANES];
    UNROLLED
    for (int lane = 0; lane < VEC_LANES; lane++)
        lanes[lane] = base + offsets[lane * apart];
    return vec_load_lanes(lanes);
}

/* Lane k of v[i] goes to row k * count + i. */
ALWAYS_INLINE void store_to_rows(const vec *v, int count, uint8_t *to, int64_t row_stride)
{
    UNROLLED
    for (int i = 0; i < count; i++, to += row_stride) {
        uint8_t *lanes[VEC_LANES];
        UNROLLED
        for (int lane = 0; lane < VEC_LANES; lane++)
            lanes[lane] = to + (int64_t)lane * count * row_stride;
        vec_store_lanes(lanes, v[i]);
    }
}

#endif

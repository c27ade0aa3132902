/* NEON's ways to rearrange items; ../lanes/unfold.h says what each does. */
#ifndef QUERN_SIMD_OPS_NEON_MOVES_H
#define QUERN_SIMD_OPS_NEON_MOVES_H

#include "vec.h"

#include "simd/ops/part_moves.h"

/* Arm's cores detect long runs of whole-line stores, and stop allocating them by themselves. */
enum { MOVE_STREAMS = 0 };

ALWAYS_INLINE vec move_load_lanes(const uint8_t *base, const int64_t *offsets, int64_t step)
{
    (void)step;
    return vec_load(base + offsets[0]);
}

ALWAYS_INLINE vec move_spread_lane(const uint8_t *from, vec picks)
{
    return (vec)vqtbl1q_u8(vld1q_u8(from), (uint8x16_t)picks);
}

ALWAYS_INLINE vec move_zip_low(vec a, vec b, int64_t element_size)
{
    switch (element_size) {
    case 1: return (vec)vzip1q_u8((uint8x16_t)a, (uint8x16_t)b);
    case 2: return (vec)vzip1q_u16((uint16x8_t)a, (uint16x8_t)b);
    case 4: return (vec)vzip1q_u32((uint32x4_t)a, (uint32x4_t)b);
    default: return (vec)vzip1q_u64((uint64x2_t)a, (uint64x2_t)b);
    }
}

ALWAYS_INLINE vec move_zip_high(vec a, vec b, int64_t element_size)
{
    switch (element_size) {
    case 1: return (vec)vzip2q_u8((uint8x16_t)a, (uint8x16_t)b);
    case 2: return (vec)vzip2q_u16((uint16x8_t)a, (uint16x8_t)b);
    case 4: return (vec)vzip2q_u32((uint32x4_t)a, (uint32x4_t)b);
    default: return (vec)vzip2q_u64((uint64x2_t)a, (uint64x2_t)b);
    }
}

ALWAYS_INLINE vec even_items(vec a, vec b, int64_t element_size)
{
    switch (element_size) {
    case 1: return (vec)vuzp1q_u8((uint8x16_t)a, (uint8x16_t)b);
    case 2: return (vec)vuzp1q_u16((uint16x8_t)a, (uint16x8_t)b);
    case 4: return (vec)vuzp1q_u32((uint32x4_t)a, (uint32x4_t)b);
    default: return (vec)vuzp1q_u64((uint64x2_t)a, (uint64x2_t)b);
    }
}

ALWAYS_INLINE vec every_third_item(const void *from, int64_t element_size)
{
    switch (element_size) {
    case 1: return (vec)vld3q_u8(from).val[0];
    case 2: return (vec)vld3q_u16(from).val[0];
    case 4: return (vec)vld3q_u32(from).val[0];
    default: return (vec)vld3q_u64(from).val[0];
    }
}

/* For even steps, a structure load would also shuffle the items that are not wanted. */
ALWAYS_INLINE vec move_pick(const uint8_t *from, int64_t step, int64_t element_size)
{
    if (step == 3)
        return every_third_item(from, element_size);
    vec front = even_items(vec_load(from), vec_load(from + 16), element_size);
    if (step == 2)
        return front;
    return even_items(front, even_items(vec_load(from + 32), vec_load(from + 48), element_size),
                      element_size);
}

ALWAYS_INLINE void move_store_first(uint8_t *to, vec v, int64_t bytes)
{
    store_first_of_lane(to, (vec_lane)v, bytes);
}

ALWAYS_INLINE void move_stream(uint8_t *to, vec v)
{
    vec_store(to, v);
}

ALWAYS_INLINE void move_end_streams(void)
{
}

#endif

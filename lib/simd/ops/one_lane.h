/* The part of vocabulary.h that all tiers of 16 bytes share. A vector is one lane, so lane order is
 * the order of memory. */
#ifndef QUERN_SIMD_OPS_ONE_LANE_H
#define QUERN_SIMD_OPS_ONE_LANE_H

#define VEC_BYTES 16
/* C has no such store, and Arm's cores stop allocating long runs of whole lines by themselves. */
#define VEC_STREAMS 0
#include "simd/ops/vocabulary.h"

ALWAYS_INLINE vec vec_load_lanes(const uint8_t *const lanes[VEC_LANES])
{
    return vec_load(lanes[0]);
}

ALWAYS_INLINE void vec_store_lanes(uint8_t *const lanes[VEC_LANES], vec v)
{
    vec_store(lanes[0], v);
}

ALWAYS_INLINE vec vec_splat_lane(const uint8_t *from)
{
    return vec_load(from);
}

/* Put together in registers: a load from the stack would wait for several stores. */
ALWAYS_INLINE vec vec_load_first(const void *from, int64_t bytes)
{
    const uint8_t *first = from;
    uint64_t rest = bytes & 1 ? first[bytes - 1] : 0;
    UNROLLED
    for (int size = 2; size <= 4; size += 2) {
        if (bytes & size) {
            uint32_t chunk = 0;
            memcpy(&chunk, first + (bytes & -(2 * size)), (size_t)size);
            rest = rest << 8 * size | chunk;
        }
    }
    if (!(bytes & 8))
        return (vec)(vec_u64){rest, 0};
    uint64_t word = 0;
    memcpy(&word, first, 8);
    return (vec)(vec_u64){word, rest};
}

ALWAYS_INLINE void vec_store_first(void *to, vec v, int64_t bytes)
{
    store_first_of_lane(to, (vec_lane)v, bytes);
}

ALWAYS_INLINE void vec_stream(uint8_t *to, vec v)
{
    vec_store(to, v);
}

ALWAYS_INLINE void vec_end_streams(void)
{
}

ALWAYS_INLINE vec vec_deal(vec v, int parts)
{
    (void)parts;
    return v;
}

ALWAYS_INLINE vec vec_collect(vec v, int parts)
{
    return vec_deal(v, parts);
}

#endif

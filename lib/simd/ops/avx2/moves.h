/* AVX2's ways to rearrange items; ../lanes/unfold.h says what each does. */
#ifndef QUERN_SIMD_OPS_AVX2_MOVES_H
#define QUERN_SIMD_OPS_AVX2_MOVES_H

#include "vec.h"

#include "simd/ops/part_moves.h"

enum { MOVE_STREAMS = 1 };

ALWAYS_INLINE vec move_load_lanes(const uint8_t *base, const int64_t *offsets, int64_t step)
{
    return (vec)_mm256_loadu2_m128i((const void *)(base + offsets[step]),
                                    (const void *)(base + offsets[0]));
}

ALWAYS_INLINE vec move_spread_lane(const uint8_t *from, vec picks)
{
    __m256i lane = _mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)from));
    return (vec)_mm256_shuffle_epi8(lane, (__m256i)picks);
}

ALWAYS_INLINE vec move_zip_low(vec a, vec b, int64_t element_size)
{
    switch (element_size) {
    case 1: return (vec)_mm256_unpacklo_epi8((__m256i)a, (__m256i)b);
    case 2: return (vec)_mm256_unpacklo_epi16((__m256i)a, (__m256i)b);
    case 4: return (vec)_mm256_unpacklo_epi32((__m256i)a, (__m256i)b);
    default: return (vec)_mm256_unpacklo_epi64((__m256i)a, (__m256i)b);
    }
}

ALWAYS_INLINE vec move_zip_high(vec a, vec b, int64_t element_size)
{
    switch (element_size) {
    case 1: return (vec)_mm256_unpackhi_epi8((__m256i)a, (__m256i)b);
    case 2: return (vec)_mm256_unpackhi_epi16((__m256i)a, (__m256i)b);
    case 4: return (vec)_mm256_unpackhi_epi32((__m256i)a, (__m256i)b);
    default: return (vec)_mm256_unpackhi_epi64((__m256i)a, (__m256i)b);
    }
}

/* Within each lane, the even items of `a` and then those of `b`. */
ALWAYS_INLINE vec lane_evens(vec a, vec b, int64_t element_size)
{
    switch (element_size) {
    case 1:
        return (vec)_mm256_packus_epi16((__m256i)((vec_u16)a & 0xFF), (__m256i)((vec_u16)b & 0xFF));
    case 2:
        return (vec)_mm256_packus_epi32((__m256i)((vec_u32)a & 0xFFFF),
                                        (__m256i)((vec_u32)b & 0xFFFF));
    case 4: return (vec)_mm256_shuffle_ps((__m256)a, (__m256)b, 0x88);
    default: return move_zip_low(a, b, 8);
    }
}

/* What the 16 bytes at `part` of a lane's 48 give to its every third item. Constants fold. */
ALWAYS_INLINE vec lane_thirds(vec v, int part, int64_t element_size)
{
    const vec byte = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15,
                      0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    vec index = byte + (byte & (uint8_t)-element_size) * 2 - (uint8_t)(16 * part);
    return (vec)_mm256_shuffle_epi8((__m256i)v, (__m256i)(index | (vec)(index > 15)));
}

ALWAYS_INLINE vec move_pick(const uint8_t *from, int64_t step, int64_t element_size)
{
    if (step == 2) {
        vec evens = lane_evens(vec_load(from), vec_load(from + 32), element_size);
        return (vec)_mm256_permute4x64_epi64((__m256i)evens, 0xD8);
    }
    const int64_t halves[] = {0, 16 * step};
    vec a = move_load_lanes(from, halves, 1);
    vec b = move_load_lanes(from + 16, halves, 1);

    vec c = move_load_lanes(from + 32, halves, 1);
    if (step == 3)
        return lane_thirds(a, 0, element_size) | lane_thirds(b, 1, element_size) |
               lane_thirds(c, 2, element_size);
    vec d = move_load_lanes(from + 48, halves, 1);
    return lane_evens(lane_evens(a, b, element_size), lane_evens(c, d, element_size), element_size);
}

/* vpmaskmov is slow on Zen, and has no byte form. */
ALWAYS_INLINE void move_store_first(uint8_t *to, vec v, int64_t bytes)
{
    __m128i rest = _mm256_castsi256_si128((__m256i)v);
    if (bytes & 16) {
        _mm_storeu_si128((void *)to, rest);
        rest = _mm256_extracti128_si256((__m256i)v, 1);
    }
    store_first_of_lane(to + (bytes & 16), (vec_lane)rest, bytes & 15);
}

ALWAYS_INLINE void move_stream(uint8_t *to, vec v)
{
    _mm256_stream_si256((void *)to, (__m256i)v);
}

ALWAYS_INLINE void move_end_streams(void)
{
    _mm_sfence();
}

#endif

/* AVX-512's ways to rearrange items; ../lanes/unfold.h says what each does. */
#ifndef QUERN_SIMD_OPS_AVX512_MOVES_H
#define QUERN_SIMD_OPS_AVX512_MOVES_H

#include "vec.h"

enum { MOVE_STREAMS = 1 };

ALWAYS_INLINE vec move_load_lanes(const uint8_t *base, const int64_t *offsets, int64_t step)
{
    const uint8_t *const lanes[] = {base + offsets[0], base + offsets[step],
                                    base + offsets[2 * step], base + offsets[3 * step]};
    return vec_load_lanes(lanes);
}

ALWAYS_INLINE vec move_spread_lane(const uint8_t *from, vec picks)
{
    return (vec)_mm512_shuffle_epi8(_mm512_broadcast_i32x4(lane_at(from)), (__m512i)picks);
}

ALWAYS_INLINE vec move_zip_low(vec a, vec b, int64_t element_size)
{
    switch (element_size) {
    case 1: return (vec)_mm512_unpacklo_epi8((__m512i)a, (__m512i)b);
    case 2: return (vec)_mm512_unpacklo_epi16((__m512i)a, (__m512i)b);
    case 4: return (vec)_mm512_unpacklo_epi32((__m512i)a, (__m512i)b);
    default: return (vec)_mm512_unpacklo_epi64((__m512i)a, (__m512i)b);
    }
}

ALWAYS_INLINE vec move_zip_high(vec a, vec b, int64_t element_size)
{
    switch (element_size) {
    case 1: return (vec)_mm512_unpackhi_epi8((__m512i)a, (__m512i)b);
    case 2: return (vec)_mm512_unpackhi_epi16((__m512i)a, (__m512i)b);
    case 4: return (vec)_mm512_unpackhi_epi32((__m512i)a, (__m512i)b);
    default: return (vec)_mm512_unpackhi_epi64((__m512i)a, (__m512i)b);
    }
}

/* Item `i` holds `first + i * step` in its low byte, which is all that a permute looks at. */
ALWAYS_INLINE __m512i item_indices(int first, int64_t step, int64_t element_size)
{
    const vec byte = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15,
                      16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31,
                      32, 33, 34, 35, 36, 37, 38, 39, 40, 41, 42, 43, 44, 45, 46, 47,
                      48, 49, 50, 51, 52, 53, 54, 55, 56, 57, 58, 59, 60, 61, 62, 63};
    return (__m512i)(byte / (uint8_t)element_size * (uint8_t)step + (uint8_t)first);
}

/* Indices wrap around the two vectors. Only VBMI permutes bytes. */
ALWAYS_INLINE vec permute_pair(vec a, vec b, __m512i indices, int64_t element_size)
{
    switch (element_size) {
#ifdef __AVX512VBMI__
    case 1: return (vec)_mm512_permutex2var_epi8((__m512i)a, indices, (__m512i)b);
#endif
    case 2: return (vec)_mm512_permutex2var_epi16((__m512i)a, indices, (__m512i)b);
    case 4: return (vec)_mm512_permutex2var_epi32((__m512i)a, indices, (__m512i)b);
    default: return (vec)_mm512_permutex2var_epi64((__m512i)a, indices, (__m512i)b);
    }
}

/* Items `first`, `first + step` and so on of `step` vectors. */
ALWAYS_INLINE vec permute_every(const uint8_t *from, int first, int64_t step, int64_t element_size)
{
    __m512i indices = item_indices(first, step, element_size);
    vec front = permute_pair(vec_load(from), vec_load(from + 64), indices, element_size);
    if (step == 2)
        return front;
    vec back =
        permute_pair(vec_load(from + 128), vec_load(from + 64 * (step - 1)), indices, element_size);
    int64_t front_bytes = ceil_div(128 / element_size - first, step) * element_size;
    return (vec)_mm512_mask_blend_epi8(UINT64_MAX << front_bytes, (__m512i)front, (__m512i)back);
}

ALWAYS_INLINE vec move_pick(const uint8_t *from, int64_t step, int64_t element_size)
{
#ifndef __AVX512VBMI__
    if (element_size == 1) {
        /* An output word's two bytes lie in two input words, `step / 2` apart. */
        vec_u16 low = (vec_u16)permute_every(from, 0, step, 2);
        vec_u16 high = (vec_u16)permute_every(from, (int)step / 2, step, 2);
        return (vec)_mm512_mask_blend_epi8(0xAAAAAAAAAAAAAAAA, (__m512i)low,
                                           (__m512i)(step % 2 ? high : high << 8));
    }
#endif
    return permute_every(from, 0, step, element_size);
}

ALWAYS_INLINE void move_store_first(uint8_t *to, vec v, int64_t bytes)
{
    vec_store_first(to, v, bytes);
}

ALWAYS_INLINE void move_stream(uint8_t *to, vec v)
{
    _mm512_stream_si512((void *)to, (__m512i)v);
}

ALWAYS_INLINE void move_end_streams(void)
{
    _mm_sfence();
}

#endif

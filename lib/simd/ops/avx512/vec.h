/* ../vocabulary.h on AVX-512 F, BW, VL and DQ, and VBMI where the build allows it. */
#ifndef QUERN_SIMD_OPS_AVX512_VEC_H
#define QUERN_SIMD_OPS_AVX512_VEC_H

#include <immintrin.h>

#define VEC_BYTES 64
#define VEC_STREAMS 1
#define VEC_FUSES 1
#define VEC_REGISTER "+v"
#include "simd/ops/vocabulary.h"

ALWAYS_INLINE __m128i lane_at(const uint8_t *from)
{
    return _mm_loadu_si128((const void *)from);
}

/* Inserting from memory leaves Intel's one shuffle port to the shuffles. */
ALWAYS_INLINE vec vec_load_lanes(const uint8_t *const lanes[VEC_LANES])
{
    __m256i low = _mm256_loadu2_m128i((const void *)lanes[1], (const void *)lanes[0]);
    __m512i v = _mm512_inserti32x4(_mm512_castsi256_si512(low), lane_at(lanes[2]), 2);
    return (vec)_mm512_inserti32x4(v, lane_at(lanes[3]), 3);
}

ALWAYS_INLINE void vec_store_lanes(uint8_t *const lanes[VEC_LANES], vec v)
{
    _mm_storeu_si128((void *)lanes[0], _mm512_castsi512_si128((__m512i)v));
    _mm_storeu_si128((void *)lanes[1], _mm512_extracti32x4_epi32((__m512i)v, 1));
    _mm_storeu_si128((void *)lanes[2], _mm512_extracti32x4_epi32((__m512i)v, 2));
    _mm_storeu_si128((void *)lanes[3], _mm512_extracti32x4_epi32((__m512i)v, 3));
}

ALWAYS_INLINE vec vec_splat_lane(const uint8_t *from)
{
    return (vec)_mm512_broadcast_i32x4(lane_at(from));
}

ALWAYS_INLINE __mmask64 first_bytes(int64_t bytes)
{
    return (UINT64_C(1) << bytes) - 1;
}

ALWAYS_INLINE vec vec_load_first(const void *from, int64_t bytes)
{
    return (vec)_mm512_maskz_loadu_epi8(first_bytes(bytes), from);
}

ALWAYS_INLINE void vec_store_first(void *to, vec v, int64_t bytes)
{
    _mm512_mask_storeu_epi8(to, first_bytes(bytes), (__m512i)v);
}

/* Element `i` holds `first + i * step` in its low byte, which is all that a permute looks at. */
ALWAYS_INLINE __m512i element_indices(int first, int64_t step, int64_t element_size)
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

/* Elements `first`, `first + step` and so on of `step` vectors. */
ALWAYS_INLINE vec permute_every(const uint8_t *from, int first, int64_t step, int64_t element_size)
{
    __m512i indices = element_indices(first, step, element_size);
    vec front = permute_pair(vec_load(from), vec_load(from + 64), indices, element_size);
    if (step == 2)
        return front;
    vec back =
        permute_pair(vec_load(from + 128), vec_load(from + 64 * (step - 1)), indices, element_size);
    int64_t front_bytes = ceil_div(128 / element_size - first, step) * element_size;
    return (vec)_mm512_mask_blend_epi8(UINT64_MAX << front_bytes, (__m512i)front, (__m512i)back);
}

ALWAYS_INLINE vec vec_load_every(const uint8_t *from, int64_t step, int64_t element_size)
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

ALWAYS_INLINE void vec_stream(uint8_t *to, vec v)
{
    _mm512_stream_si512((void *)to, (__m512i)v);
}

ALWAYS_INLINE void vec_end_streams(void)
{
    _mm_sfence();
}

ALWAYS_INLINE vec vec_shuffle(vec v, vec control)
{
    return (vec)_mm512_shuffle_epi8((__m512i)v, (__m512i)control);
}

/* One permute picks a whole vector from a slice as wide, but only VBMI permutes bytes. A slice of
 * two vectors would take Intel's cores twice as long, even where one is enough. */
ALWAYS_INLINE struct picking vec_picking(int element_size)
{
#ifndef __AVX512VBMI__
    if (element_size == 1)
        return (struct picking){.group = LANE_BYTES, .slice = LANE_BYTES, .unit = 1};
#endif
    return (struct picking){
        .group = VEC_BYTES, .slice = VEC_BYTES, .unit = element_size, .mark = 0x80};
}

ALWAYS_INLINE vec pick_bytes(const uint8_t *row, const uint32_t *offsets, vec control,
                             const vec *earlier)
{
#ifdef __AVX512VBMI__
    __m512i index = (__m512i)control;
    __m512i slice = (__m512i)vec_load(row + offsets[0]);
    if (!earlier)
        return (vec)_mm512_permutexvar_epi8(index, slice);
    return (vec)_mm512_mask_permutexvar_epi8((__m512i)*earlier, _mm512_movepi8_mask(index), index,
                                             slice);
#else
    const uint8_t *const slices[] = {row + offsets[0], row + offsets[1], row + offsets[2],
                                     row + offsets[3]};
    vec picked = vec_shuffle(vec_load_lanes(slices), control);
    return earlier ? *earlier | picked : picked;
#endif
}

ALWAYS_INLINE vec vec_pick(const uint8_t *row, const uint32_t *offsets, vec control,
                           int element_size, const vec *earlier)
{
    if (element_size == 1)
        return pick_bytes(row, offsets, control, earlier);
    __m512i index = (__m512i)control;
    __m512i slice = (__m512i)vec_load(row + offsets[0]);
    if (!earlier)
        return (vec)(element_size == 2 ? _mm512_permutexvar_epi16(index, slice)
                                       : _mm512_permutexvar_epi32(index, slice));
    __m512i rest = (__m512i)*earlier;
    if (element_size == 2)
        return (vec)_mm512_mask_permutexvar_epi16(rest, _mm512_movepi16_mask(index), index, slice);
    return (vec)_mm512_mask_permutexvar_epi32(rest, _mm512_movepi32_mask(index), index, slice);
}

ALWAYS_INLINE vec vec_zip(vec a, vec b, int element_size, bool high)
{
    __m512i x = (__m512i)a;
    __m512i y = (__m512i)b;
    switch (element_size) {
    case 1: return (vec)(high ? _mm512_unpackhi_epi8(x, y) : _mm512_unpacklo_epi8(x, y));
    case 2: return (vec)(high ? _mm512_unpackhi_epi16(x, y) : _mm512_unpacklo_epi16(x, y));
    case 4: return (vec)(high ? _mm512_unpackhi_epi32(x, y) : _mm512_unpacklo_epi32(x, y));
    default: return (vec)(high ? _mm512_unpackhi_epi64(x, y) : _mm512_unpacklo_epi64(x, y));
    }
}

ALWAYS_INLINE vec vec_unzip32(vec a, vec b, bool odd)
{
    return (vec)(odd ? _mm512_shuffle_ps((__m512)a, (__m512)b, 0xDD)
                     : _mm512_shuffle_ps((__m512)a, (__m512)b, 0x88));
}

/* Four lanes of four parts make a square, so that dealing and collecting are one transposition. */
ALWAYS_INLINE vec vec_deal(vec v, int parts)
{
    if (parts == 2)
        return (vec)_mm512_permutexvar_epi64(_mm512_setr_epi64(0, 4, 1, 5, 2, 6, 3, 7), (__m512i)v);
    return (vec)_mm512_permutexvar_epi32(
        _mm512_setr_epi32(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15), (__m512i)v);
}

ALWAYS_INLINE vec vec_collect(vec v, int parts)
{
    if (parts == 2)
        return (vec)_mm512_permutexvar_epi64(_mm512_setr_epi64(0, 2, 4, 6, 1, 3, 5, 7), (__m512i)v);
    return vec_deal(v, 4);
}

ALWAYS_INLINE vec vec_pack_u8(vec_i16 low, vec_i16 high)
{
    return (vec)_mm512_packus_epi16((__m512i)low, (__m512i)high);
}

ALWAYS_INLINE vec vec_pack_i8(vec_i16 low, vec_i16 high)
{
    return (vec)_mm512_packs_epi16((__m512i)low, (__m512i)high);
}

ALWAYS_INLINE vec_u16 vec_pack_u16(vec_i32 low, vec_i32 high)
{
    return (vec_u16)_mm512_packus_epi32((__m512i)low, (__m512i)high);
}

ALWAYS_INLINE vec_i16 vec_pack_i16(vec_i32 low, vec_i32 high)
{
    return (vec_i16)_mm512_packs_epi32((__m512i)low, (__m512i)high);
}

ALWAYS_INLINE vec_i16 vec_mul_q15(vec_i16 a, vec_i16 b)
{
    return (vec_i16)_mm512_mulhrs_epi16((__m512i)a, (__m512i)b);
}

ALWAYS_INLINE vec_i16 vec_mul_high(vec_i16 a, vec_i16 b)
{
    return (vec_i16)_mm512_mulhi_epi16((__m512i)a, (__m512i)b);
}

ALWAYS_INLINE vec_i16 vec_dot_bytes(vec unsigned_bytes, vec signed_bytes)
{
    return (vec_i16)_mm512_maddubs_epi16((__m512i)unsigned_bytes, (__m512i)signed_bytes);
}

ALWAYS_INLINE vec_i32 vec_dot_words(vec_i16 a, vec_i16 b)
{
    return (vec_i32)_mm512_madd_epi16((__m512i)a, (__m512i)b);
}

#ifdef __AVX512VNNI__
enum { QUAD_SAMPLE_OFFSET = 0 };

/* Around the intrinsics, GCC 12 copies each sum to another register and back. */
ALWAYS_INLINE vec_u32 vec_add_dot_quads(vec_u32 sums, vec unsigned_bytes, vec signed_bytes)
{
    __asm__("vpdpbusd %2, %1, %0" : "+v"(sums) : "v"(unsigned_bytes), "v"(signed_bytes));
    return sums;
}

ALWAYS_INLINE vec_u32 vec_add_dot_words(vec_u32 sums, vec_i16 a, vec_i16 b)
{
    __asm__("vpdpwssd %2, %1, %0" : "+v"(sums) : "v"(a), "v"(b));
    return sums;
}
#endif

ALWAYS_INLINE vec_f32 vec_fma(vec_f32 a, vec_f32 b, vec_f32 c)
{
    return _mm512_fmadd_ps(a, b, c);
}

ALWAYS_INLINE vec_f32 vec_clamp(vec_f32 v, float low, float high)
{
    return _mm512_min_ps(_mm512_max_ps(v, _mm512_set1_ps(low)), _mm512_set1_ps(high));
}

ALWAYS_INLINE vec_f64 vec_clamp_f64(vec_f64 v, double low, double high)
{
    return _mm512_min_pd(_mm512_max_pd(v, _mm512_set1_pd(low)), _mm512_set1_pd(high));
}

ALWAYS_INLINE vec_f32 vec_rint(vec_f32 v)
{
    return _mm512_roundscale_ps(v, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC);
}

ALWAYS_INLINE vec_i32 vec_round(vec_f32 v)
{
    return (vec_i32)_mm512_cvtps_epi32(v);
}

ALWAYS_INLINE vec_f32 vec_scale_in_f64(vec_f32 v, double factor)
{
    vec_f64 low = _mm512_cvtps_pd(_mm512_castps512_ps256(v)) * factor;
    vec_f64 high = _mm512_cvtps_pd(_mm512_extractf32x8_ps(v, 1)) * factor;
    return _mm512_insertf32x8(_mm512_castps256_ps512(_mm512_cvtpd_ps(low)), _mm512_cvtpd_ps(high),
                              1);
}

ALWAYS_INLINE vec_f32 vec_widen_f16(vec v, bool high)
{
    return _mm512_cvtph_ps(high ? _mm512_extracti64x4_epi64((__m512i)v, 1)
                                : _mm512_castsi512_si256((__m512i)v));
}

ALWAYS_INLINE vec vec_pack_f16(vec_f32 low, vec_f32 high)
{
    return (vec)_mm512_inserti64x4(
        _mm512_castsi256_si512(_mm512_cvtps_ph(low, _MM_FROUND_TO_NEAREST_INT)),
        _mm512_cvtps_ph(high, _MM_FROUND_TO_NEAREST_INT), 1);
}

#endif

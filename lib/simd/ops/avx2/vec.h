/* AVX2's answers to what the kernels in ../lanes cannot say with operators.
 *
 * A vector is one or more lanes of 16 bytes. Whatever moves elements does so within each lane,
 * unless its comment says otherwise. Widening therefore gives parts in "lane order": part k holds
 * the k-th piece of every lane. Packing the parts restores the order of memory. */
#ifndef QUERN_SIMD_OPS_AVX2_VEC_H
#define QUERN_SIMD_OPS_AVX2_VEC_H

#include <immintrin.h>

#define VEC_BYTES 32
#define VEC_REGISTER "+x"
#include "simd/ops/vec_types.h"

/* ---- Memory ---- */

/* Lane i comes from lanes[i]. */
ALWAYS_INLINE vec vec_load_lanes(const uint8_t *const lanes[VEC_LANES])
{
    return (vec)_mm256_loadu2_m128i((const __m128i *)lanes[1], (const __m128i *)lanes[0]);
}

/* In order, should they overlap. */
ALWAYS_INLINE void vec_store_lanes(uint8_t *const lanes[VEC_LANES], vec v)
{
    _mm_storeu_si128((__m128i *)lanes[0], _mm256_castsi256_si128((__m256i)v));
    _mm_storeu_si128((__m128i *)lanes[1], _mm256_extracti128_si256((__m256i)v, 1));
}

/* For bytes < VEC_BYTES. The rest of the vector is zero. */
ALWAYS_INLINE vec vec_load_first(const void *from, int64_t bytes)
{
    return vec_load_first_by_pieces(from, bytes);
}

ALWAYS_INLINE void vec_store_first(void *to, vec v, int64_t bytes)
{
    vec_store_first_by_pieces(to, v, bytes);
}

/* ---- Moving elements ---- */

/* Byte i is byte control[i] of its lane, or zero where control[i] is 0x80. */
ALWAYS_INLINE vec vec_shuffle(vec v, vec control)
{
    return (vec)_mm256_shuffle_epi8((__m256i)v, (__m256i)control);
}

ALWAYS_INLINE struct picking vec_picking(int element_size)
{
    (void)element_size;
    return (struct picking){.group = LANE_BYTES, .slice = LANE_BYTES, .unit = 1};
}

/* Each group picks from a slice of its own, at row + offsets[group]. A byte that is not picked
 * comes from `earlier`: NULL, or what vec_pick() gave for other bytes from other slices. */
ALWAYS_INLINE vec vec_pick(const uint8_t *row, const uint32_t *offsets, vec control,
                           int element_size, const vec *earlier)
{
    (void)element_size;
    const uint8_t *const slices[] = {row + offsets[0], row + offsets[1]};
    vec picked = vec_shuffle(vec_load_lanes(slices), control);
    return earlier ? *earlier | picked : picked;
}

/* Interleaves the elements of `element_size` bytes in the low or the high half of a and b. */
ALWAYS_INLINE vec vec_zip(vec a, vec b, int element_size, bool high)
{
    __m256i x = (__m256i)a;
    __m256i y = (__m256i)b;
    switch (element_size) {
    case 1: return (vec)(high ? _mm256_unpackhi_epi8(x, y) : _mm256_unpacklo_epi8(x, y));
    case 2: return (vec)(high ? _mm256_unpackhi_epi16(x, y) : _mm256_unpacklo_epi16(x, y));
    case 4: return (vec)(high ? _mm256_unpackhi_epi32(x, y) : _mm256_unpacklo_epi32(x, y));
    default: return (vec)(high ? _mm256_unpackhi_epi64(x, y) : _mm256_unpacklo_epi64(x, y));
    }
}

/* The even bytes of one and the odd bytes of the other, where they lie. */
ALWAYS_INLINE vec vec_even_and_odd(vec even, vec odd)
{
    return (vec)_mm256_blendv_epi8((__m256i)even, (__m256i)odd, _mm256_set1_epi16(-256));
}

/* The even or the odd 32-bit elements of a, then of b. */
ALWAYS_INLINE vec vec_unzip32(vec a, vec b, bool odd)
{
    return (vec)(odd ? _mm256_shuffle_ps((__m256)a, (__m256)b, 0xDD)
                     : _mm256_shuffle_ps((__m256)a, (__m256)b, 0x88));
}

/* Across lanes: reorders v so that its 2 or 4 parts in lane order are its parts in memory order. */
ALWAYS_INLINE vec vec_deal(vec v, int parts)
{
    if (parts == 2)
        return (vec)_mm256_permute4x64_epi64((__m256i)v, 0xD8);
    return (vec)_mm256_permutevar8x32_epi32((__m256i)v, _mm256_setr_epi32(0, 2, 4, 6, 1, 3, 5, 7));
}

/* Undoes vec_deal(). */
ALWAYS_INLINE vec vec_collect(vec v, int parts)
{
    if (parts == 2)
        return vec_deal(v, 2);
    return (vec)_mm256_permutevar8x32_epi32((__m256i)v, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
}

/* ---- Narrowing, with saturation ---- */

ALWAYS_INLINE vec vec_pack_u8(vec_i16 low, vec_i16 high)
{
    return (vec)_mm256_packus_epi16((__m256i)low, (__m256i)high);
}

ALWAYS_INLINE vec vec_pack_i8(vec_i16 low, vec_i16 high)
{
    return (vec)_mm256_packs_epi16((__m256i)low, (__m256i)high);
}

ALWAYS_INLINE vec_u16 vec_pack_u16(vec_i32 low, vec_i32 high)
{
    return (vec_u16)_mm256_packus_epi32((__m256i)low, (__m256i)high);
}

ALWAYS_INLINE vec_i16 vec_pack_i16(vec_i32 low, vec_i32 high)
{
    return (vec_i16)_mm256_packs_epi32((__m256i)low, (__m256i)high);
}

/* ---- Integer products ---- */

/* (a * b + 2^14) >> 15, where a and b are not both -32768. */
ALWAYS_INLINE vec_i16 vec_mul_q15(vec_i16 a, vec_i16 b)
{
    return (vec_i16)_mm256_mulhrs_epi16((__m256i)a, (__m256i)b);
}

/* a * b >> 16, on the same terms. */
ALWAYS_INLINE vec_i16 vec_mul_high(vec_i16 a, vec_i16 b)
{
    return (vec_i16)_mm256_mulhi_epi16((__m256i)a, (__m256i)b);
}

/* The sum of each two neighbouring products, which must fit. Only dot_products.h needs these. */
ALWAYS_INLINE vec_i16 vec_dot_bytes(vec unsigned_bytes, vec signed_bytes)
{
    return (vec_i16)_mm256_maddubs_epi16((__m256i)unsigned_bytes, (__m256i)signed_bytes);
}

ALWAYS_INLINE vec_i32 vec_dot_words(vec_i16 a, vec_i16 b)
{
    return (vec_i32)_mm256_madd_epi16((__m256i)a, (__m256i)b);
}

/* ---- Floats ---- */

ALWAYS_INLINE vec_f32 vec_fma(vec_f32 a, vec_f32 b, vec_f32 c)
{
    return _mm256_fmadd_ps(a, b, c);
}

/* A NaN gives `low`. */
ALWAYS_INLINE vec_f32 vec_clamp(vec_f32 v, float low, float high)
{
    return _mm256_min_ps(_mm256_max_ps(v, _mm256_set1_ps(low)), _mm256_set1_ps(high));
}

ALWAYS_INLINE vec_f64 vec_clamp_f64(vec_f64 v, double low, double high)
{
    return _mm256_min_pd(_mm256_max_pd(v, _mm256_set1_pd(low)), _mm256_set1_pd(high));
}

/* Both round ties to even; the second needs a result that fits. */
ALWAYS_INLINE vec_f32 vec_rint(vec_f32 v)
{
    return _mm256_round_ps(v, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC);
}

ALWAYS_INLINE vec_i32 vec_round(vec_f32 v)
{
    return (vec_i32)_mm256_cvtps_epi32(v);
}

/* (float)((double)v * factor) */
ALWAYS_INLINE vec_f32 vec_scale_in_f64(vec_f32 v, double factor)
{
    vec_f64 low = _mm256_cvtps_pd(_mm256_castps256_ps128(v)) * factor;
    vec_f64 high = _mm256_cvtps_pd(_mm256_extractf128_ps(v, 1)) * factor;
    return _mm256_set_m128(_mm256_cvtpd_ps(high), _mm256_cvtpd_ps(low));
}

/* These two work in memory order, across lanes. */
ALWAYS_INLINE vec_f32 vec_widen_f16(vec v, bool high)
{
    return _mm256_cvtph_ps(high ? _mm256_extracti128_si256((__m256i)v, 1)
                                : _mm256_castsi256_si128((__m256i)v));
}

ALWAYS_INLINE vec vec_narrow_f16(vec_f32 low, vec_f32 high)
{
    return (vec)_mm256_set_m128i(_mm256_cvtps_ph(high, _MM_FROUND_TO_NEAREST_INT),
                                 _mm256_cvtps_ph(low, _MM_FROUND_TO_NEAREST_INT));
}

#endif

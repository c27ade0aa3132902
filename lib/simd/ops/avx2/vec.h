/* ../vocabulary.h on AVX2, with FMA and F16C. */
#ifndef QUERN_SIMD_OPS_AVX2_VEC_H
#define QUERN_SIMD_OPS_AVX2_VEC_H

#include <immintrin.h>

#define VEC_BYTES 32
#define VEC_STREAMS 1
#define VEC_FUSES 1
#define VEC_REGISTER "+x"
#include "simd/ops/vocabulary.h"

ALWAYS_INLINE vec vec_load_lanes(const uint8_t *const lanes[VEC_LANES])
{
    return (vec)_mm256_loadu2_m128i((const __m128i *)lanes[1], (const __m128i *)lanes[0]);
}

ALWAYS_INLINE void vec_store_lanes(uint8_t *const lanes[VEC_LANES], vec v)
{
    _mm_storeu_si128((__m128i *)lanes[0], _mm256_castsi256_si128((__m256i)v));
    _mm_storeu_si128((__m128i *)lanes[1], _mm256_extracti128_si256((__m256i)v, 1));
}

ALWAYS_INLINE vec vec_splat_lane(const uint8_t *from)
{
    return (vec)_mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)from));
}

/* The last `kept` of a lane's bytes, moved to its start. */
ALWAYS_INLINE __m128i last_of_lane(__m128i lane, int64_t kept)
{
    static const int8_t controls[2 * LANE_BYTES] = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10,
                                                    11, 12, 13, 14, 15, -1, -1, -1, -1, -1, -1,
                                                    -1, -1, -1, -1, -1, -1, -1, -1, -1, -1};
    return _mm_shuffle_epi8(lane, _mm_loadu_si128((const void *)(controls + LANE_BYTES - kept)));
}

/* Two loads that overlap. vpmaskmov is slow on Zen and has no byte form, and a vector that is
 * pieced together in memory stalls its load. */
ALWAYS_INLINE vec vec_load_first(const void *from, int64_t bytes)
{
    const uint8_t *first = from;
    if (bytes >= LANE_BYTES) {
        const __m128i last = _mm_loadu_si128((const void *)(first + bytes - LANE_BYTES));
        return (vec)_mm256_setr_m128i(_mm_loadu_si128(from),
                                      last_of_lane(last, bytes - LANE_BYTES));
    }
    if (bytes >= 8) {
        const __m128i last = _mm_slli_si128(_mm_loadu_si64(first + bytes - 8), 8);
        return (vec)_mm256_zextsi128_si256(
            _mm_unpacklo_epi64(_mm_loadu_si64(first), last_of_lane(last, bytes - 8)));
    }
    uint64_t word = 0;
    if (bytes >= 4) {
        uint32_t ends[2];
        memcpy(&ends[0], first, 4);
        memcpy(&ends[1], first + bytes - 4, 4);
        word = ends[0] | (uint64_t)ends[1] << 8 * (bytes - 4);
    } else if (bytes > 0) {
        word = first[0] | (uint64_t)first[bytes / 2] << 8 * (bytes / 2) |
               (uint64_t)first[bytes - 1] << 8 * (bytes - 1);
    }
    return (vec)(vec_u64){word};
}

ALWAYS_INLINE void vec_store_first(void *to, vec v, int64_t bytes)
{
    __m128i rest = _mm256_castsi256_si128((__m256i)v);
    if (bytes & 16) {
        _mm_storeu_si128(to, rest);
        rest = _mm256_extracti128_si256((__m256i)v, 1);
    }
    store_first_of_lane((uint8_t *)to + (bytes & 16), (vec_lane)rest, bytes & 15);
}

ALWAYS_INLINE vec vec_shuffle(vec v, vec control)
{
    return (vec)_mm256_shuffle_epi8((__m256i)v, (__m256i)control);
}

ALWAYS_INLINE struct picking vec_picking(int element_size)
{
    (void)element_size;
    return (struct picking){.group = LANE_BYTES, .slice = LANE_BYTES, .unit = 1};
}

ALWAYS_INLINE vec vec_pick(const uint8_t *row, const uint32_t *offsets, vec control,
                           int element_size, const vec *earlier)
{
    (void)element_size;
    const uint8_t *const slices[] = {row + offsets[0], row + offsets[1]};
    vec picked = vec_shuffle(vec_load_lanes(slices), control);
    return earlier ? *earlier | picked : picked;
}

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

/* Within each lane, the even elements of `a` and then those of `b`. */
ALWAYS_INLINE vec lane_evens(vec a, vec b, int64_t element_size)
{
    switch (element_size) {
    case 1:
        return (vec)_mm256_packus_epi16((__m256i)((vec_u16)a & 0xFF), (__m256i)((vec_u16)b & 0xFF));
    case 2:
        return (vec)_mm256_packus_epi32((__m256i)((vec_u32)a & 0xFFFF),
                                        (__m256i)((vec_u32)b & 0xFFFF));
    case 4: return (vec)_mm256_shuffle_ps((__m256)a, (__m256)b, 0x88);
    default: return vec_zip(a, b, 8, false);
    }
}

/* What the 16 bytes at `part` of a lane's 48 give to its every third element. Constants fold. */
ALWAYS_INLINE vec lane_thirds(vec v, int part, int64_t element_size)
{
    const vec byte = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15,
                      0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    vec index = byte + (byte & (uint8_t)-element_size) * 2 - (uint8_t)(16 * part);
    return (vec)_mm256_shuffle_epi8((__m256i)v, (__m256i)(index | (vec)(index > 15)));
}

ALWAYS_INLINE vec lanes_apart(const uint8_t *from, int64_t bytes)
{
    return vec_load_lanes((const uint8_t *const[]){from, from + bytes});
}

ALWAYS_INLINE vec vec_load_every(const uint8_t *from, int64_t step, int64_t element_size)
{
    if (step == 2) {
        vec evens = lane_evens(vec_load(from), vec_load(from + 32), element_size);
        return (vec)_mm256_permute4x64_epi64((__m256i)evens, 0xD8);
    }
    vec a = lanes_apart(from, 16 * step);
    vec b = lanes_apart(from + 16, 16 * step);
    vec c = lanes_apart(from + 32, 16 * step);
    if (step == 3)
        return lane_thirds(a, 0, element_size) | lane_thirds(b, 1, element_size) |
               lane_thirds(c, 2, element_size);
    vec d = lanes_apart(from + 48, 16 * step);
    return lane_evens(lane_evens(a, b, element_size), lane_evens(c, d, element_size), element_size);
}

ALWAYS_INLINE void vec_stream(uint8_t *to, vec v)
{
    _mm256_stream_si256((void *)to, (__m256i)v);
}

ALWAYS_INLINE void vec_end_streams(void)
{
    _mm_sfence();
}

ALWAYS_INLINE vec vec_unzip32(vec a, vec b, bool odd)
{
    return (vec)(odd ? _mm256_shuffle_ps((__m256)a, (__m256)b, 0xDD)
                     : _mm256_shuffle_ps((__m256)a, (__m256)b, 0x88));
}

ALWAYS_INLINE vec vec_deal(vec v, int parts)
{
    if (parts == 2)
        return (vec)_mm256_permute4x64_epi64((__m256i)v, 0xD8);
    return (vec)_mm256_permutevar8x32_epi32((__m256i)v, _mm256_setr_epi32(0, 2, 4, 6, 1, 3, 5, 7));
}

ALWAYS_INLINE vec vec_collect(vec v, int parts)
{
    if (parts == 2)
        return vec_deal(v, 2);
    return (vec)_mm256_permutevar8x32_epi32((__m256i)v, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
}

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

ALWAYS_INLINE vec_i16 vec_mul_q15(vec_i16 a, vec_i16 b)
{
    return (vec_i16)_mm256_mulhrs_epi16((__m256i)a, (__m256i)b);
}

ALWAYS_INLINE vec_i16 vec_mul_high(vec_i16 a, vec_i16 b)
{
    return (vec_i16)_mm256_mulhi_epi16((__m256i)a, (__m256i)b);
}

ALWAYS_INLINE vec_i16 vec_dot_bytes(vec unsigned_bytes, vec signed_bytes)
{
    return (vec_i16)_mm256_maddubs_epi16((__m256i)unsigned_bytes, (__m256i)signed_bytes);
}

ALWAYS_INLINE vec_i32 vec_dot_words(vec_i16 a, vec_i16 b)
{
    return (vec_i32)_mm256_madd_epi16((__m256i)a, (__m256i)b);
}

ALWAYS_INLINE vec_f32 vec_fma(vec_f32 a, vec_f32 b, vec_f32 c)
{
    return _mm256_fmadd_ps(a, b, c);
}

ALWAYS_INLINE vec_f32 vec_clamp(vec_f32 v, float low, float high)
{
    return _mm256_min_ps(_mm256_max_ps(v, _mm256_set1_ps(low)), _mm256_set1_ps(high));
}

ALWAYS_INLINE vec_f64 vec_clamp_f64(vec_f64 v, double low, double high)
{
    return _mm256_min_pd(_mm256_max_pd(v, _mm256_set1_pd(low)), _mm256_set1_pd(high));
}

ALWAYS_INLINE vec_f32 vec_rint(vec_f32 v)
{
    return _mm256_round_ps(v, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC);
}

ALWAYS_INLINE vec_i32 vec_round(vec_f32 v)
{
    return (vec_i32)_mm256_cvtps_epi32(v);
}

ALWAYS_INLINE vec_f32 vec_scale_in_f64(vec_f32 v, double factor)
{
    vec_f64 low = _mm256_cvtps_pd(_mm256_castps256_ps128(v)) * factor;
    vec_f64 high = _mm256_cvtps_pd(_mm256_extractf128_ps(v, 1)) * factor;
    return _mm256_set_m128(_mm256_cvtpd_ps(high), _mm256_cvtpd_ps(low));
}

ALWAYS_INLINE vec_f32 vec_widen_f16(vec v, bool high)
{
    return _mm256_cvtph_ps(high ? _mm256_extracti128_si256((__m256i)v, 1)
                                : _mm256_castsi256_si128((__m256i)v));
}

ALWAYS_INLINE vec vec_pack_f16(vec_f32 low, vec_f32 high)
{
    return (vec)_mm256_set_m128i(_mm256_cvtps_ph(high, _MM_FROUND_TO_NEAREST_INT),
                                 _mm256_cvtps_ph(low, _MM_FROUND_TO_NEAREST_INT));
}

#endif

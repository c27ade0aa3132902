/* ../vocabulary.h on Armv8.0. */
#ifndef QUERN_SIMD_OPS_NEON_VEC_H
#define QUERN_SIMD_OPS_NEON_VEC_H

#include <arm_neon.h>

#define VEC_FUSES 1
#define VEC_REGISTER "+w"
#include "simd/ops/one_lane.h"

ALWAYS_INLINE vec even_elements(vec a, vec b, int64_t element_size)
{
    switch (element_size) {
    case 1: return (vec)vuzp1q_u8((uint8x16_t)a, (uint8x16_t)b);
    case 2: return (vec)vuzp1q_u16((uint16x8_t)a, (uint16x8_t)b);
    case 4: return (vec)vuzp1q_u32((uint32x4_t)a, (uint32x4_t)b);
    default: return (vec)vuzp1q_u64((uint64x2_t)a, (uint64x2_t)b);
    }
}

ALWAYS_INLINE vec every_third_element(const void *from, int64_t element_size)
{
    switch (element_size) {
    case 1: return (vec)vld3q_u8(from).val[0];
    case 2: return (vec)vld3q_u16(from).val[0];
    case 4: return (vec)vld3q_u32(from).val[0];
    default: return (vec)vld3q_u64(from).val[0];
    }
}

/* For even steps, a structure load would also shuffle the elements that are not wanted. */
ALWAYS_INLINE vec vec_load_every(const uint8_t *from, int64_t step, int64_t element_size)
{
    if (step == 3)
        return every_third_element(from, element_size);
    vec front = even_elements(vec_load(from), vec_load(from + 16), element_size);
    if (step == 2)
        return front;
    return even_elements(
        front, even_elements(vec_load(from + 32), vec_load(from + 48), element_size), element_size);
}

ALWAYS_INLINE vec vec_shuffle(vec v, vec control)
{
    return vqtbl1q_u8(v, control);
}

/* On Neoverse V1 a lookup in two registers is as quick as in one; in three it takes double. */
ALWAYS_INLINE struct picking vec_picking(int element_size)
{
    (void)element_size;
    return (struct picking){.group = VEC_BYTES, .slice = 2 * VEC_BYTES, .unit = 1};
}

/* tbx would keep `earlier` by itself, but takes twice as long and chains the lookups. */
ALWAYS_INLINE vec vec_pick(const uint8_t *row, const uint32_t *offsets, vec control,
                           int element_size, const vec *earlier)
{
    (void)element_size;
    vec picked = vqtbl2q_u8(vld1q_u8_x2(row + offsets[0]), control);
    return earlier ? *earlier | picked : picked;
}

ALWAYS_INLINE vec vec_zip(vec a, vec b, int element_size, bool high)
{
    switch (element_size) {
    case 1: return high ? vzip2q_u8(a, b) : vzip1q_u8(a, b);
    case 2:
        return (vec)(high ? vzip2q_u16((vec_u16)a, (vec_u16)b)
                          : vzip1q_u16((vec_u16)a, (vec_u16)b));
    case 4:
        return (vec)(high ? vzip2q_u32((vec_u32)a, (vec_u32)b)
                          : vzip1q_u32((vec_u32)a, (vec_u32)b));
    default:
        return (vec)(high ? vzip2q_u64((vec_u64)a, (vec_u64)b)
                          : vzip1q_u64((vec_u64)a, (vec_u64)b));
    }
}

ALWAYS_INLINE vec vec_unzip32(vec a, vec b, bool odd)
{
    return (vec)(odd ? vuzp2q_u32((vec_u32)a, (vec_u32)b) : vuzp1q_u32((vec_u32)a, (vec_u32)b));
}

ALWAYS_INLINE vec vec_pack_u8(vec_i16 low, vec_i16 high)
{
    return vqmovun_high_s16(vqmovun_s16(low), high);
}

ALWAYS_INLINE vec vec_pack_i8(vec_i16 low, vec_i16 high)
{
    return (vec)vqmovn_high_s16(vqmovn_s16(low), high);
}

ALWAYS_INLINE vec_u16 vec_pack_u16(vec_i32 low, vec_i32 high)
{
    return vqmovun_high_s32(vqmovun_s32(low), high);
}

ALWAYS_INLINE vec_i16 vec_pack_i16(vec_i32 low, vec_i32 high)
{
    return vqmovn_high_s32(vqmovn_s32(low), high);
}

ALWAYS_INLINE vec_i16 vec_mul_q15(vec_i16 a, vec_i16 b)
{
    return vqrdmulhq_s16(a, b);
}

/* sqdmulh doubles the product, which saturates only if both are -32768. */
ALWAYS_INLINE vec_i16 vec_mul_high(vec_i16 a, vec_i16 b)
{
    return vqdmulhq_s16(a, b) >> 1;
}

#ifdef __ARM_FEATURE_DOTPROD
/* Both factors of sdot are signed. */
enum { QUAD_SAMPLE_OFFSET = 128 };

ALWAYS_INLINE vec_u32 vec_add_dot_quads(vec_u32 sums, vec samples, vec weights)
{
    return (vec_u32)vdotq_s32((vec_i32)sums, (int8x16_t)samples, (int8x16_t)weights);
}
#endif

ALWAYS_INLINE vec_f32 vec_fma(vec_f32 a, vec_f32 b, vec_f32 c)
{
    return vfmaq_f32(c, a, b);
}

/* fmaxnm drops a quiet NaN, and `v` is the result of arithmetic, which gives no other kind. */
ALWAYS_INLINE vec_f32 vec_clamp(vec_f32 v, float low, float high)
{
    return vminnmq_f32(vmaxnmq_f32(v, vdupq_n_f32(low)), vdupq_n_f32(high));
}

ALWAYS_INLINE vec_f64 vec_clamp_f64(vec_f64 v, double low, double high)
{
    return vminnmq_f64(vmaxnmq_f64(v, vdupq_n_f64(low)), vdupq_n_f64(high));
}

ALWAYS_INLINE vec_f32 vec_rint(vec_f32 v)
{
    return vrndnq_f32(v);
}

ALWAYS_INLINE vec_i32 vec_round(vec_f32 v)
{
    return vcvtnq_s32_f32(v);
}

ALWAYS_INLINE vec_f32 vec_scale_in_f64(vec_f32 v, double factor)
{
    vec_f64 low = vcvt_f64_f32(vget_low_f32(v)) * factor;
    vec_f64 high = vcvt_high_f64_f32(v) * factor;
    return vcvt_high_f32_f64(vcvt_f32_f64(low), high);
}

ALWAYS_INLINE vec_f32 vec_widen_f16(vec v, bool high)
{
    return high ? vcvt_high_f32_f16((float16x8_t)v) : vcvt_f32_f16(vget_low_f16((float16x8_t)v));
}

ALWAYS_INLINE vec vec_pack_f16(vec_f32 low, vec_f32 high)
{
    return (vec)vcvt_high_f16_f32(vcvt_f16_f32(low), high);
}

#endif

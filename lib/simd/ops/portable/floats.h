/* The part of vec.h that works on floats. */
#ifndef QUERN_SIMD_OPS_PORTABLE_FLOATS_H
#define QUERN_SIMD_OPS_PORTABLE_FLOATS_H

/* Four doubles, in two registers. They never cross a call, which would depend on the ABI. */
union doubles {
    double all __attribute__((vector_size(2 * VEC_BYTES)));
    vec_f64 half[2];
};

#define CONVERTED(v, like) __builtin_convertvector(v, __typeof__(like))

#if VEC_FUSES

ALWAYS_INLINE vec_f32 vec_fma(vec_f32 a, vec_f32 b, vec_f32 c)
{
    vec_f32 sum = {0};
    ELEMENTWISE
    for (int i = 0; i < VEC_FLOATS; i++)
        sum[i] = __builtin_fmaf(a[i], b[i], c[i]);
    return sum;
}

#else

/* An inexact sum goes to its odd neighbour, so that rounding it again to a float does no harm. The
 * error is Knuth's two-sum; it is a NaN, and so ignored, if the sum is not finite. */
ALWAYS_INLINE vec_f64 sum_rounded_to_odd(vec_f64 a, vec_f64 b)
{
    const vec_f64 sum = a + b;
    const vec_f64 b_part = sum - a;
    const vec_f64 error = (a - (sum - b_part)) + (b - b_part);
    const vec_f64 outward = (vec_f64)((vec_u64)error ^ ((vec_u64)sum & UINT64_C(1) << 63));
    const vec_u64 too_large = (vec_u64)(outward < 0);
    return (vec_f64)(((vec_u64)sum + too_large) | (too_large | (vec_u64)(outward > 0)) >> 63);
}

/* A product of floats is exact as a double. This is too long to be worth inlining. */
__attribute__((noinline, unused)) static vec_f32 fma_in_doubles(vec_f32 a, vec_f32 b, vec_f32 c)
{
    union doubles sum = {CONVERTED(c, sum.all)};
    const union doubles product = {CONVERTED(a, sum.all) * CONVERTED(b, sum.all)};
    UNROLLED
    for (int i = 0; i < 2; i++)
        sum.half[i] = sum_rounded_to_odd(product.half[i], sum.half[i]);
    return CONVERTED(sum.all, c);
}

ALWAYS_INLINE vec_f32 vec_fma(vec_f32 a, vec_f32 b, vec_f32 c)
{
    return fma_in_doubles(a, b, c);
}

#endif

ALWAYS_INLINE vec_f32 vec_clamp(vec_f32 v, float low, float high)
{
    v = (vec_f32)vec_select((vec)(v > low), (vec)v, (vec)vec_splat_f32(low));
    return (vec_f32)vec_select((vec)(v < high), (vec)v, (vec)vec_splat_f32(high));
}

ALWAYS_INLINE vec_f64 vec_clamp_f64(vec_f64 v, double low, double high)
{
    v = (vec_f64)vec_select((vec)(v > low), (vec)v, (vec)(vec_f64){low, low});
    return (vec_f64)vec_select((vec)(v < high), (vec)v, (vec)(vec_f64){high, high});
}

ALWAYS_INLINE vec_f32 vec_rint(vec_f32 v)
{
    vec_f32 rounded = {0};
    ELEMENTWISE
    for (int i = 0; i < VEC_FLOATS; i++)
        rounded[i] = __builtin_nearbyintf(v[i]);
    return rounded;
}

ALWAYS_INLINE vec_i32 vec_round(vec_f32 v)
{
    return __builtin_convertvector(vec_rint(v), vec_i32);
}

ALWAYS_INLINE vec_f32 vec_scale_in_f64(vec_f32 v, double factor)
{
    const union doubles wide = {CONVERTED(v, wide.all)};
    return CONVERTED(wide.all * factor, v);
}

/* ---- f16, as base/dtype.c converts it ---- */

ALWAYS_INLINE vec_f32 vec_widen_f16(vec v, bool high)
{
    const vec_u32 half = (vec_u32)vec_zip(v, (vec){0}, 2, high);
    const vec_i32 magnitude = (vec_i32)(half & 0x7FFF);
    const vec_u32 finite = (vec_u32)((vec_f32)(magnitude << 13) * 0x1p112F);
    return (vec_f32)(finite | (vec_u32)((magnitude >= 0x7C00) & 0x7F800000) | half >> 15 << 31);
}

/* In the low 16 bits of each element. */
ALWAYS_INLINE vec round_to_f16(vec_f32 v)
{
    const vec_u32 bits = (vec_u32)v & 0x7FFFFFFF;
    const vec_f32 magnitude = (vec_f32)bits;
    const vec_u32 normal = (bits - (112U << 23) + 0xFFF + (bits >> 13 & 1)) >> 13;
    /* The last bit of one half is worth the least f16. */
    const vec_u32 subnormal = (vec_u32)(magnitude + 0.5F) - 0x3F000000;
    const vec finite = vec_select((vec)(magnitude < 0x1p-14F), (vec)subnormal, (vec)normal);
    const vec_i32 not_finite = 0x7C00 | (((vec_i32)bits > 0x7F800000) & 0x200);
    return vec_select((vec)(magnitude < 65520), finite, (vec)not_finite) |
           (vec)((vec_u32)v >> 31 << 15);
}

ALWAYS_INLINE vec vec_pack_f16(vec_f32 low, vec_f32 high)
{
    return even_elements(round_to_f16(low), round_to_f16(high), 2);
}

#endif

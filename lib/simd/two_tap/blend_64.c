/* The blends that need 64 bits: float64 for i32 and requantized 16-bit samples, and TensorFlow's
 * int64 for i32. */
#include "simd/two_tap/blend.h"

struct intermediate {
    vec half[4]; /* two for each part of 32 bits */
};

ALWAYS_INLINE bool wants_pairs(struct variant variant)
{
    return variant.dtype != QUERN_I32;
}

ALWAYS_INLINE vec_i32 samples(struct variant variant, struct taps taps, int part, bool right)
{
    return wants_pairs(variant) ? paired_samples(variant.dtype, taps, part, right)
                                : (vec_i32)taps.v[right];
}

/* An unsigned integer in the low bits of 2^52 is added to it exactly. */
ALWAYS_INLINE vec_f64 to_doubles(vec_i32 v, bool high)
{
    return (vec_f64)vec_zip((vec)(v ^ INT32_MIN), (vec)vec_splat_i32(0x43300000), 4, high) -
           (0x1p52 + 0x1p31);
}

/* Rounding to float32 may give 2^31, so it comes back in two halves; it never changes the sign. */
ALWAYS_INLINE vec_i64 through_float(vec_i32 v, bool high)
{
    vec_f32 rounded = to_floats(v);
    vec_i32 half = truncated(rounded * 0.5F);
    vec_u32 bits = (vec_u32)half + (vec_u32)truncated(rounded - to_floats(half));
    return (vec_i64)vec_zip((vec)bits, (vec)(v >> 31), 4, high);
}

ALWAYS_INLINE struct intermediate horizontal(struct variant variant, struct taps taps,
                                             const struct block *block)
{
    struct intermediate blended = {0};
    UNROLLED
    for (int i = 0; i < 2 * parts_of(variant.dtype); i++) {
        vec_i32 left = samples(variant, taps, i / 2, false);
        vec_i32 right = samples(variant, taps, i / 2, true);
        if (variant.blend == BLEND_Q30) {
            vec_i64 a = through_float(left, i % 2);
            vec_i64 b = through_float(right, i % 2);
            blended.half[i] = (vec)(a * (1 << 30) + (b - a) * (vec_i64)block->weights[i]);
        } else {
            vec_f64 a = to_doubles(left, i % 2);
            vec_f64 b = to_doubles(right, i % 2);
            blended.half[i] = (vec)((a - (double)block->constants->from.zero_point) +
                                    (b - a) * (vec_f64)block->weights[i]);
        }
    }
    return blended;
}

ALWAYS_INLINE vec_i64 drop_q30(vec_u64 bits)
{
    vec_i64 v = (vec_i64)bits;
    return (v + ((v < 0) & ((1 << 30) - 1))) >> 30;
}

/* Both leave the result in the low 32 bits of each element. */
ALWAYS_INLINE vec vertical_q30(vec_u64 upper, vec_u64 lower, int64_t weight)
{
    vec_i64 level =
        drop_q30(upper + (vec_u64)drop_q30(lower - upper) * (uint64_t)weight + (1 << 29));
    return (vec)(level + (level > INT32_MAX)); /* only 2^31 itself can be too large */
}

ALWAYS_INLINE vec vertical_float64(vec_f64 upper, vec_f64 lower, double weight,
                                   const struct blend_constants *k)
{
    vec_f64 level = (upper + (lower - upper) * weight) * k->gain + (double)k->to.zero_point;
    return (vec)(vec_clamp_f64(level, INT32_MIN, INT32_MAX) + 0x1.8p52);
}

ALWAYS_INLINE vec vertical(struct variant variant, const struct intermediate *upper,
                           const struct intermediate *lower, const union weight *weight,
                           const struct block *block)
{
    vec halves[4];
    vec_i32 levels[2];
    UNROLLED
    for (int i = 0; i < 2 * parts_of(variant.dtype); i++)
        halves[i] =
            variant.blend == BLEND_Q30
                ? vertical_q30((vec_u64)upper->half[i], (vec_u64)lower->half[i], weight->i64)
                : vertical_float64((vec_f64)upper->half[i], (vec_f64)lower->half[i], weight->f64,
                                   block->constants);
    UNROLLED
    for (ptrdiff_t i = 0; i < parts_of(variant.dtype); i++)
        levels[i] = (vec_i32)vec_unzip32(halves[2 * i], halves[2 * i + 1], false);
    return pack_integers(variant.dtype, levels);
}

#include "simd/two_tap/sweep-inl.h"

#define VARIANTS(X)                                                                                \
    X(FLOAT64, U16, false)                                                                         \
    X(FLOAT64, I16, false)                                                                         \
    X(FLOAT64, I32, false)                                                                         \
    X(Q30, I32, false)
VARIANTS(DEFINE_SWEEP)

/* 8-bit samples come here only when one level becomes hundreds, which is left to plain C. */
void TIERED(quern_install_blend_64)(struct kernels *kernels)
{
    VARIANTS(INSTALL_SWEEP)
}

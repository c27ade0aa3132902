/* TensorFlow's and OpenCV's u8 blends, which truncate between the passes and so fit int16. */
#include "simd/lanes/blend.h"

struct mid {
    vec_i16 half[2];
};

ALWAYS_INLINE bool wants_pairs(struct variant variant)
{
    (void)variant;
    return true;
}

ALWAYS_INLINE vec_i16 across_q11(vec pairs, const vec *weights)
{
    vec_i32 sums[2];
    UNROLLED
    for (int i = 0; i < 2; i++)
        sums[i] = vec_dot_words((vec_i16)vec_zip(pairs, (vec){0}, 1, i), (vec_i16)weights[i]) >> 4;
    return vec_pack_i16(sums[0], sums[1]);
}

ALWAYS_INLINE struct mid across(struct variant variant, struct taps taps, const struct block *block)
{
    struct mid mid;
    UNROLLED
    for (ptrdiff_t i = 0; i < 2; i++) {
        /* A weight of 128 is no signed byte, so there the samples are, each less 128. */
        if (variant.blend == BLEND_Q7)
            mid.half[i] = vec_dot_bytes(block->weights[i], taps.v[i] ^ 0x80);
        else if (variant.blend == BLEND_Q11)
            mid.half[i] = across_q11(taps.v[i], block->weights + 2 * i);
        else
            mid.half[i] = vec_dot_bytes(taps.v[i], (vec){0} + 1);
    }
    return mid;
}

ALWAYS_INLINE vec_i16 down_q7(vec_i16 upper, vec_i16 lower, const union weight *weight)
{
    vec_i16 change = lower - upper;
    vec_i16 toward_zero = (change + (change >> 15 & 127)) >> 7;
    return (upper + (128 * 128 + 64) + toward_zero * weight->i16[0]) >> 7;
}

ALWAYS_INLINE vec_i16 down_q11(vec_i16 upper, vec_i16 lower, const union weight *weight)
{
    return (vec_mul_high(upper, vec_splat_i16(weight->i16[0])) +
            vec_mul_high(lower, vec_splat_i16(weight->i16[1])) + 2) >>
           2;
}

ALWAYS_INLINE vec_i16 down_halve(vec_i16 sum, vec_i16 ties_up)
{
    return (sum + 1 + ((sum >> 2 | ties_up) & 1)) >> 2;
}

ALWAYS_INLINE vec down(struct variant variant, const struct mid *upper, const struct mid *lower,
                       const union weight *weight, const struct block *block)
{
    vec_i16 levels[2];
    UNROLLED
    for (int i = 0; i < 2; i++) {
        if (variant.blend == BLEND_Q7)
            levels[i] = down_q7(upper->half[i], lower->half[i], weight);
        else if (variant.blend == BLEND_Q11)
            levels[i] = down_q11(upper->half[i], lower->half[i], weight);
        else
            levels[i] = down_halve(upper->half[i] + lower->half[i],
                                   (vec_i16)block->weights[i] & weight->i16[0]);
    }
    return vec_pack_u8(levels[0], levels[1]);
}

#include "simd/lanes/sweep.h"

DEFINE_SWEEP(sweep_q7, BLEND_Q7, QUERN_U8, true)
DEFINE_SWEEP(sweep_q11, BLEND_Q11, QUERN_U8, true)
DEFINE_SWEEP(sweep_halve, BLEND_HALVE, QUERN_U8, true)

void TIERED(quern_install_blend_int16)(struct kernels *kernels)
{
    kernels->two_tap.sweep[BLEND_Q7][QUERN_U8] = sweep_q7;
    kernels->two_tap.sweep[BLEND_Q11][QUERN_U8] = sweep_q11;
    kernels->two_tap.sweep[BLEND_HALVE][QUERN_U8] = sweep_halve;
}

/* TensorFlow's and OpenCV's u8 blends, which truncate between the passes and so fit int16. */
#include "simd/two_tap/blend.h"

struct intermediate {
    vec_i16 half[2];
};

ALWAYS_INLINE bool wants_pairs(struct variant variant)
{
    return variant.blend == BLEND_HALVE || weighs_pairs();
}

ALWAYS_INLINE struct intermediate horizontal(struct variant variant, struct taps taps,
                                             const struct block *block)
{
    struct intermediate blended;
    UNROLLED
    for (int i = 0; i < 2; i++) {
        if (variant.blend == BLEND_Q7)
            blended.half[i] = weigh_q7(taps, block->weights, i);
        else if (variant.blend == BLEND_Q11)
            blended.half[i] = weigh_q11(taps, block->weights, i);
        else
            blended.half[i] = sum_pairs(taps.v[i]);
    }
    return blended;
}

/* This gives 128ths of a level, and the next two give quarters. */
ALWAYS_INLINE vec_i16 vertical_q7(vec_u16 upper, vec_u16 lower, const union weight *weight)
{
    vec_u16 change = lower - upper;
    vec_u16 toward_zero = vec_shift_i16(change + (vec_shift_i16(change, 15) & 127), 7);
    return (vec_i16)(upper + (Q7_OFFSET + 64) + toward_zero * (uint16_t)weight->i16[0]);
}

ALWAYS_INLINE vec_i16 vertical_q11(vec_i16 upper, vec_i16 lower, const union weight *weight)
{
    return vec_mul_high(upper, vec_splat_i16(weight->i16[0])) +
           vec_mul_high(lower, vec_splat_i16(weight->i16[1])) + 2;
}

ALWAYS_INLINE vec_i16 vertical_halve(vec_u16 sum, vec_u16 ties_up)
{
    return (vec_i16)(sum + 1 + ((sum >> 2 | ties_up) & 1));
}

ALWAYS_INLINE vec vertical(struct variant variant, const struct intermediate *upper,
                           const struct intermediate *lower, const union weight *weight,
                           const struct block *block)
{
    vec_i16 levels[2];
    UNROLLED
    for (int i = 0; i < 2; i++) {
        if (variant.blend == BLEND_Q7)
            levels[i] = vertical_q7((vec_u16)upper->half[i], (vec_u16)lower->half[i], weight);
        else if (variant.blend == BLEND_Q11)
            levels[i] = vertical_q11(upper->half[i], lower->half[i], weight);
        else
            levels[i] = vertical_halve((vec_u16)upper->half[i] + (vec_u16)lower->half[i],
                                       (vec_u16)block->weights[i] & (uint16_t)weight->i16[0]);
    }
    return pack_shifted(QUERN_U8, levels, variant.blend == BLEND_Q7 ? 7 : 2);
}

#include "simd/two_tap/sweep-inl.h"

#define VARIANTS(X)                                                                                \
    X(Q7, U8, true)                                                                                \
    X(Q11, U8, true)                                                                               \
    X(HALVE, U8, true)
VARIANTS(DEFINE_SWEEP)

void TIERED(quern_install_blend_int16)(struct kernels *kernels)
{
    VARIANTS(INSTALL_SWEEP)
}

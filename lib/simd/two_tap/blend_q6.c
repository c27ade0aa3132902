/* 8-bit samples with 6 fraction bits, so that a difference fits int16 and one rounding multiply
 * blends two of them. */
#include "simd/two_tap/blend.h"

struct intermediate {
    vec_i16 half[2];
};

ALWAYS_INLINE bool wants_pairs(struct variant variant)
{
    (void)variant;
    return weighs_pairs();
}

ALWAYS_INLINE struct intermediate horizontal(struct variant variant, struct taps taps,
                                             const struct block *block)
{
    struct intermediate blended;
    UNROLLED
    for (int i = 0; i < 2; i++)
        blended.half[i] = variant.blend == BLEND_Q6
                              ? weigh_q6(variant.dtype, taps, block->weights, i)
                              : weigh_dyadic(variant.dtype, taps, block->weights, i);
    return blended;
}

/* Sixty-fourths of a level, which only need rounding down. */
ALWAYS_INLINE vec_i16 blend_and_nudge(enum blend blend, vec_u16 upper, vec_u16 lower,
                                      vec_i16 weight, const struct blend_constants *k)
{
    /* The nudge is a variable so that compilers add it to `upper` once for a row group. */
    vec_u16 sum =
        upper + (uint16_t)k->nudge + (vec_u16)vec_mul_q15((vec_i16)(upper - lower), weight);
    switch (blend) {
    case BLEND_DYADIC_EVEN: /* a nudge of 31 cannot carry out of a tie, whose parity alone counts */
        return (vec_i16)(sum + (((sum >> 6) ^ (uint16_t)k->to.zero_point) & 1));
    case BLEND_DYADIC_AWAY: return (vec_i16)(sum - (vec_u16)((vec_i16)sum > 0));
    default: return (vec_i16)sum;
    }
}

ALWAYS_INLINE vec vertical(struct variant variant, const struct intermediate *upper,
                           const struct intermediate *lower, const union weight *weight,
                           const struct block *block)
{
    vec_i16 levels[2];
    UNROLLED
    for (int i = 0; i < 2; i++)
        levels[i] = blend_and_nudge(variant.blend, (vec_u16)upper->half[i], (vec_u16)lower->half[i],
                                    (vec_i16)vec_splat_i32(weight->i32), block->constants);
    return pack_shifted(variant.dtype, levels, 6);
}

#include "simd/two_tap/sweep-inl.h"

#define VARIANTS(X)                                                                                \
    X(Q6, U8, true)                                                                                \
    X(Q6, I8, true)                                                                                \
    X(DYADIC_UP, U8, true)                                                                         \
    X(DYADIC_UP, I8, true)                                                                         \
    X(DYADIC_EVEN, U8, true)                                                                       \
    X(DYADIC_EVEN, I8, false)                                                                      \
    X(DYADIC_AWAY, I8, false)
VARIANTS(DEFINE_SWEEP)

void TIERED(quern_install_blend_q6)(struct kernels *kernels)
{
    VARIANTS(INSTALL_SWEEP)
    /* Only the nudge tells these two apart. */
    kernels->two_tap.kernel[BLEND_DYADIC_DOWN][QUERN_U8] =
        kernels->two_tap.kernel[BLEND_DYADIC_UP][QUERN_U8];
}

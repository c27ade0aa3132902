/* TFLite's and ONE's signed blend: 10-bit weights, an exact sum, and ties away from zero. */
#include "simd/two_tap/blend.h"

struct intermediate {
    vec_u32 part[MAX_PARTS];
};

ALWAYS_INLINE bool wants_pairs(struct variant variant)
{
    (void)variant;
    return weighs_pairs();
}

ALWAYS_INLINE struct intermediate horizontal(struct variant variant, struct taps taps,
                                             const struct block *block)
{
    struct intermediate blended = {0};
    UNROLLED
    for (int i = 0; i < parts_of(variant.dtype); i++)
        blended.part[i] = (vec_u32)weigh_q10(variant.dtype, taps, block->weights, i);
    return blended;
}

ALWAYS_INLINE vec_i32 vertical_i8(vec_u32 upper, vec_u32 lower, uint32_t weight)
{
    vec_u32 sum = upper * 1024 + (lower - upper) * weight;
    return (vec_i32)(sum + (1 << 19) + vec_shift_i32(sum, 31)) >> 20;
}

/* The sum needs 36 bits, so it is kept as 1024 * high + low. */
ALWAYS_INLINE vec_i32 vertical_i16(vec_u32 upper, vec_u32 lower, uint32_t weight)
{
    vec_u32 change = lower - upper;
    vec_u32 high = upper + vec_shift_i32(change, 10) * weight;
    vec_u32 low = (change & 1023) * weight;
    vec_u32 negative = vec_shift_i32(high + vec_shift_i32(low, 10), 31);
    return (vec_i32)(high + vec_shift_i32(low + negative, 10) + 512) >> 10;
}

ALWAYS_INLINE vec vertical(struct variant variant, const struct intermediate *upper,
                           const struct intermediate *lower, const union weight *weight,
                           const struct block *block)
{
    (void)block;
    vec_i32 levels[MAX_PARTS];
    UNROLLED
    for (int i = 0; i < parts_of(variant.dtype); i++)
        levels[i] = variant.dtype == QUERN_I16
                        ? vertical_i16(upper->part[i], lower->part[i], (uint32_t)weight->i16[1])
                        : vertical_i8(upper->part[i], lower->part[i], (uint32_t)weight->i16[1]);
    return pack_integers(variant.dtype, levels);
}

#include "simd/two_tap/sweep-inl.h"

#define VARIANTS(X)                                                                                \
    X(Q10, I8, false)                                                                              \
    X(Q10, I16, false)
VARIANTS(DEFINE_SWEEP)

void TIERED(quern_install_blend_q10)(struct kernels *kernels)
{
    VARIANTS(INSTALL_SWEEP)
}

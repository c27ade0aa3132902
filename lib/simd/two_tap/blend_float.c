/* The separable float32 blend. Floats fuse it. Integers do not, as in PyTorch's quantized kernel,
 * and are requantized on the way out. */
#include "simd/two_tap/blend.h"

struct intermediate {
    vec_f32 part[MAX_PARTS];
};

ALWAYS_INLINE bool wants_pairs(struct variant variant)
{
    return !holds_floats(variant.dtype) && variant.dtype != QUERN_I32;
}

/* Not a + t * (b - a), which overflows on large samples and turns an infinity into a NaN. */
ALWAYS_INLINE vec_f32 lerp(quern_dtype dtype, vec_f32 a, vec_f32 b, vec_f32 t, vec_f32 s)
{
    return holds_floats(dtype) ? vec_fma(t, b, s * a) : s * a + t * b;
}

ALWAYS_INLINE vec_f32 samples(struct variant variant, struct taps taps, int part, bool right)
{
    if (wants_pairs(variant))
        return to_floats(paired_samples(variant.dtype, taps, part, right));
    return widen(variant.dtype, taps.v[right], part);
}

ALWAYS_INLINE vec_f32 blend_part(struct variant variant, struct taps taps,
                                 const struct block *block, int part)
{
    vec_f32 t = (vec_f32)block->weights[part];
    return lerp(variant.dtype, samples(variant, taps, part, false),
                samples(variant, taps, part, true), t, 1.0F - t);
}

/* Two rows of four parts would not fit AVX2's registers. Where they are used only once, the taps
 * are kept as they came, and each part is blended when vertical() comes to it. */
ALWAYS_INLINE bool defers(struct variant variant)
{
    return variant.single_use && parts_of(variant.dtype) == MAX_PARTS;
}

ALWAYS_INLINE struct intermediate horizontal(struct variant variant, struct taps taps,
                                             const struct block *block)
{
    struct intermediate row = {{(vec_f32)taps.v[0], (vec_f32)taps.v[1]}};
    const int parts = defers(variant) ? 0 : parts_of(variant.dtype);
    UNROLLED
    for (int i = 0; i < parts; i++)
        row.part[i] = blend_part(variant, taps, block, i);
    return row;
}

ALWAYS_INLINE vec_f32 part_of(struct variant variant, const struct intermediate *row,
                              const struct block *block, int part)
{
    const struct taps taps = {{(vec)row->part[0], (vec)row->part[1]}};
    return defers(variant) ? blend_part(variant, taps, block, part) : row->part[part];
}

ALWAYS_INLINE vec_i32 requantize(quern_dtype dtype, vec_f32 value, const struct blend_constants *k)
{
    vec_f32 steps = (value - (float)k->from.zero_point) * (float)k->gain;
    if (dtype != QUERN_I32) /* MOST_VECTOR_GAIN keeps it in range */
        return (vec_i32)((vec_u32)vec_round(steps) + (uint32_t)k->to.zero_point);
    /* The largest float below 2^31 is 127 short of the largest integer. */
    vec_f32 level = vec_rint(steps) + (float)k->to.zero_point;
    return truncated(vec_clamp(level, -0x1p31F, 0x1p31F - 128)) | ((level >= 0x1p31F) & 127);
}

ALWAYS_INLINE vec vertical(struct variant variant, const struct intermediate *upper,
                           const struct intermediate *lower, const union weight *weight,
                           const struct block *block)
{
    vec_f32 values[MAX_PARTS];
    vec_i32 levels[MAX_PARTS];
    UNROLLED
    for (int i = 0; i < parts_of(variant.dtype); i++) {
        values[i] = lerp(variant.dtype, part_of(variant, upper, block, i),
                         part_of(variant, lower, block, i), vec_splat_f32(weight->f32[0]),
                         vec_splat_f32(weight->f32[1]));
        if (!holds_floats(variant.dtype))
            levels[i] = requantize(variant.dtype, values[i], block->constants);
    }
    return holds_floats(variant.dtype) ? pack_floats(variant.dtype, values)
                                       : pack_integers(variant.dtype, levels);
}

#include "simd/two_tap/sweep-inl.h"

/* Where a fused multiply-add is a call, no fetch matters. */
#define VARIANTS(X)                                                                                \
    X(FLOAT, F32, VEC_FUSES)                                                                       \
    X(FLOAT, F16, false)                                                                           \
    X(FLOAT, BF16, false)                                                                          \
    X(FLOAT, U8, VEC_FUSES)                                                                        \
    X(FLOAT, I8, false)                                                                            \
    X(FLOAT, U16, false)                                                                           \
    X(FLOAT, I16, false)                                                                           \
    X(FLOAT, I32, false)
VARIANTS(DEFINE_SWEEP)

void TIERED(quern_install_blend_float)(struct kernels *kernels)
{
    VARIANTS(INSTALL_SWEEP)
}

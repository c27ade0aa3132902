/* The 8-bit blends that sum four float32 corners. Their rounding cannot be done an axis at a time,
 * so a row's taps reach vertical() as they are. */
#include "simd/two_tap/blend.h"

struct intermediate {
    struct taps taps;
};

/* a b in the upper row and c d in the lower; t weighs the second sample of an axis, s the first. */
struct corners {
    vec_f32 a, b, c, d;
    vec_f32 sx, tx;
    float sy, ty;
};

ALWAYS_INLINE bool wants_pairs(struct variant variant)
{
    (void)variant;
    return true;
}

ALWAYS_INLINE struct intermediate horizontal(struct variant variant, struct taps taps,
                                             const struct block *block)
{
    (void)variant, (void)block;
    return (struct intermediate){taps};
}

/* An i8 at the top of its 32 bits has its sign without a shift. The weights make up for that
 * exactly, as the factor is a power of two. */
ALWAYS_INLINE bool comes_magnified(struct variant variant)
{
    return variant.blend != BLEND_CORNERS_REAL && variant.dtype == QUERN_I8;
}

ALWAYS_INLINE vec_f32 sample(struct variant variant, const struct intermediate *row, int part,
                             bool right, const struct blend_constants *k)
{
    if (comes_magnified(variant))
        return to_floats(spread_integers(1, true, row->taps.v[part / 2], part % 2 * 8 + right, 2));
    vec_i32 stored = paired_samples(variant.dtype, row->taps, part, right);
    if (variant.blend != BLEND_CORNERS_REAL)
        return to_floats(stored);
    return to_floats(stored - k->from.zero_point) * k->from.scale;
}

ALWAYS_INLINE vec_f32 plain_sum(const struct corners *q)
{
    return q->a * (q->sy * q->sx) + q->b * (q->sy * q->tx) + q->c * (q->ty * q->sx) +
           q->d * (q->ty * q->tx);
}

ALWAYS_INLINE vec_f32 fused_sum(const struct corners *q)
{
    vec_f32 sum = vec_fma(q->a, q->sy * q->sx, q->b * (q->sy * q->tx));
    return vec_fma(q->d, q->ty * q->tx, vec_fma(q->c, q->ty * q->sx, sum));
}

/* A tie has a 0 in its last bit, and the float before it a 1. So setting that bit moves only ties
 * across the half. */
ALWAYS_INLINE vec_i32 round_away(vec_f32 value)
{
    return vec_round((vec_f32)((vec_i32)value | 1));
}

ALWAYS_INLINE vec_i32 round_level(vec_f32 value)
{
    return round_away(vec_clamp(value, -1024, 1024));
}

ALWAYS_INLINE vec_i32 level_of(struct variant variant, bool tail, const struct corners *q,
                               const struct blend_constants *k)
{
    const enum blend blend = variant.blend;
    if (blend == BLEND_CORNERS_UP)
        return truncated(q->a * q->sy * q->sx + q->c * q->ty * q->sx + q->b * q->sy * q->tx +
                         q->d * q->ty * q->tx + 0.5F);
    if (blend == BLEND_CORNERS_DOWN)
        return truncated(plain_sum(q));
    if (blend == BLEND_CORNERS_AWAY)
        return round_away(plain_sum(q));
    /* Only the tail rule truncates. */
    if (blend == BLEND_CORNERS_STORED)
        return !tail         ? round_away(plain_sum(q))
               : k->truncate ? truncated(fused_sum(q))
                             : round_away(fused_sum(q));
    if (tail)
        return round_level(fused_sum(q) / k->to.scale) + k->to.zero_point;
    return round_level(plain_sum(q) * (1 / k->to.scale) + (float)k->to.zero_point);
}

ALWAYS_INLINE vec by_rule(struct variant variant, bool tail, const struct intermediate *upper,
                          const struct intermediate *lower, const union weight *weight,
                          const struct block *block)
{
    const struct blend_constants *k = block->constants;
    const float unit = comes_magnified(variant) ? 0x1p-24F : 1;
    vec_i32 levels[MAX_PARTS];
    UNROLLED
    for (int i = 0; i < MAX_PARTS; i++) {
        struct corners q = {
            .a = sample(variant, upper, i, false, k),
            .b = sample(variant, upper, i, true, k),
            .c = sample(variant, lower, i, false, k),
            .d = sample(variant, lower, i, true, k),
            .sx = 1.0F - (vec_f32)block->weights[i],
            .tx = (vec_f32)block->weights[i],
            .sy = weight->f32[1] * unit,
            .ty = weight->f32[0] * unit,
        };
        levels[i] = level_of(variant, tail, &q, k);
    }
    return pack_integers(variant.dtype, levels);
}

/* A copy that the compiler cannot recognize. It would otherwise widen every sample for both
 * rules before it chooses one, and run out of registers. */
ALWAYS_INLINE struct intermediate disguised(const struct intermediate *row)
{
    return (struct intermediate){{{vec_held(row->taps.v[0]), vec_held(row->taps.v[1])}}};
}

ALWAYS_INLINE vec vertical(struct variant variant, const struct intermediate *upper,
                           const struct intermediate *lower, const union weight *weight,
                           const struct block *block)
{
    const struct blend_constants *k = block->constants;
    vec result = {0};
    if (!has_tail_rule(variant.blend) || k->first_tail > 0)
        result = by_rule(variant, false, upper, lower, weight, block);
    if (!has_tail_rule(variant.blend) || k->first_tail >= block->channels)
        return result;
    const int64_t channel = k->first_tail ? block->x % block->channels : 0;
    if (channel + VEC_BYTES > k->first_tail) {
        vec mask = k->first_tail ? vec_load(k->tail_mask + channel) : ~(vec){0};
        const struct intermediate rows[] = {disguised(upper), disguised(lower)};
        result =
            vec_select(mask, by_rule(variant, true, &rows[0], &rows[1], weight, block), result);
    }
    return result;
}

#include "simd/two_tap/sweep-inl.h"

#define VARIANTS(X)                                                                                \
    X(CORNERS_UP, U8, true)                                                                        \
    X(CORNERS_DOWN, U8, true)                                                                      \
    X(CORNERS_AWAY, U8, false)                                                                     \
    X(CORNERS_AWAY, I8, false)                                                                     \
    X(CORNERS_REAL, U8, false)                                                                     \
    X(CORNERS_REAL, I8, false)                                                                     \
    X(CORNERS_STORED, U8, false)                                                                   \
    X(CORNERS_STORED, I8, false)
VARIANTS(DEFINE_SWEEP)

void TIERED(quern_install_blend_corners)(struct kernels *kernels)
{
    VARIANTS(INSTALL_SWEEP)
}

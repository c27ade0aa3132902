/* What ../weighing.h declares, by widening multiplies. Those take the low or the high half of
 * a register at no cost, so the left and the right taps, and their weights, are kept apart. */
#ifndef QUERN_SIMD_OPS_NEON_PRODUCTS_H
#define QUERN_SIMD_OPS_NEON_PRODUCTS_H

ALWAYS_INLINE struct taps unpair_short_taps(struct taps paired, int element_size)
{
    if (element_size == 1)
        return (struct taps){
            {vuzp1q_u8(paired.v[0], paired.v[1]), vuzp2q_u8(paired.v[0], paired.v[1])}};
    vec_u16 low = (vec_u16)paired.v[0];
    vec_u16 high = (vec_u16)paired.v[1];
    return (struct taps){{(vec)vuzp1q_u16(low, high), (vec)vuzp2q_u16(low, high)}};
}

/* ---- Widening one half of 8-bit operands ---- */

ALWAYS_INLINE vec_i16 widened(quern_dtype dtype, vec v, int half)
{
    if (dtype == QUERN_I8)
        return half ? vmovl_high_s8((int8x16_t)v) : vmovl_s8(vget_low_s8((int8x16_t)v));
    return (vec_i16)(half ? vmovl_high_u8(v) : vmovl_u8(vget_low_u8(v)));
}

ALWAYS_INLINE vec_i16 difference(quern_dtype dtype, vec a, vec b, int half)
{
    int8x16_t x = (int8x16_t)a;
    int8x16_t y = (int8x16_t)b;
    if (dtype == QUERN_I8)
        return half ? vsubl_high_s8(x, y) : vsubl_s8(vget_low_s8(x), vget_low_s8(y));
    return (vec_i16)(half ? vsubl_high_u8(a, b) : vsubl_u8(vget_low_u8(a), vget_low_u8(b)));
}

ALWAYS_INLINE vec_i16 product(quern_dtype dtype, vec a, vec b, int half)
{
    int8x16_t x = (int8x16_t)a;
    int8x16_t y = (int8x16_t)b;
    if (dtype == QUERN_I8)
        return half ? vmull_high_s8(x, y) : vmull_s8(vget_low_s8(x), vget_low_s8(y));
    return (vec_i16)(half ? vmull_high_u8(a, b) : vmull_u8(vget_low_u8(a), vget_low_u8(b)));
}

ALWAYS_INLINE vec_i16 plus_product(quern_dtype dtype, vec_i16 sum, vec a, vec b, int half)
{
    int8x16_t x = (int8x16_t)a;
    int8x16_t y = (int8x16_t)b;
    if (dtype == QUERN_I8)
        return half ? vmlal_high_s8(sum, x, y) : vmlal_s8(sum, vget_low_s8(x), vget_low_s8(y));
    return (vec_i16)(half ? vmlal_high_u8((vec_u16)sum, a, b)
                          : vmlal_u8((vec_u16)sum, vget_low_u8(a), vget_low_u8(b)));
}

/* ---- Horizontally ---- */

ALWAYS_INLINE bool weighs_pairs(void)
{
    return false;
}

ALWAYS_INLINE void unpair_weights(vec *weights, int size)
{
    struct taps apart = unpair_short_taps((struct taps){{weights[0], weights[1]}}, size);
    weights[0] = apart.v[0];
    weights[1] = apart.v[1];
}

/* A weight from 0 to 2048 becomes two bytes, its sixteens and the rest, so that no sum needs more
 * than 16 bits. */
ALWAYS_INLINE void arrange_q11(vec *weights)
{
    unpair_weights(weights, 2);
    unpair_weights(weights + 2, 2);
    UNROLLED
    for (int side = 0; side < 2; side++) {
        vec low = weights[side];
        vec high = weights[side + 2];
        weights[side] = vshrn_high_n_u16(vshrn_n_u16((vec_u16)low, 4), (vec_u16)high, 4);
        weights[side + 2] = vuzp1q_u8(low, high) & 15;
    }
}

ALWAYS_INLINE void arrange_weights(enum blend blend, int element_size, vec *weights)
{
    switch (blend) {
    case BLEND_DYADIC_UP:
    case BLEND_DYADIC_DOWN:
    case BLEND_DYADIC_EVEN:
    case BLEND_DYADIC_AWAY:
    case BLEND_Q7: unpair_weights(weights, 1); break;
    case BLEND_Q10:
        unpair_weights(weights, 2);
        if (element_size == 1)
            unpair_weights(weights + 2, 2);
        break;
    case BLEND_Q11: arrange_q11(weights); break;
    default: break;
    }
}

ALWAYS_INLINE vec_i16 weigh_q6(quern_dtype dtype, struct taps taps, const vec *weights, int half)
{
    vec_i16 change = difference(dtype, taps.v[0], taps.v[1], half) * 64;
    return plus_product(dtype, vec_mul_q15(change, (vec_i16)weights[half]), taps.v[0],
                        (vec){0} + 64, half);
}

ALWAYS_INLINE vec_i16 weigh_bytes(quern_dtype dtype, struct taps taps, vec left, vec right,
                                  int half)
{
    return plus_product(dtype, product(dtype, taps.v[0], left, half), taps.v[1], right, half);
}

ALWAYS_INLINE vec_i16 weigh_dyadic(quern_dtype dtype, struct taps taps, const vec *weights,
                                   int half)
{
    return weigh_bytes(dtype, taps, weights[0], weights[1], half);
}

enum { Q7_OFFSET = 0 };

ALWAYS_INLINE vec_i16 weigh_q7(struct taps taps, const vec *weights, int half)
{
    return weigh_dyadic(QUERN_U8, taps, weights, half);
}

ALWAYS_INLINE vec_i32 weigh_q10(quern_dtype dtype, struct taps taps, const vec *weights, int part)
{
    vec_i16 left = dtype == QUERN_I8 ? widened(dtype, taps.v[0], part / 2) : (vec_i16)taps.v[0];
    vec_i16 right = dtype == QUERN_I8 ? widened(dtype, taps.v[1], part / 2) : (vec_i16)taps.v[1];
    vec_i16 left_weights = (vec_i16)weights[part & 2];
    vec_i16 right_weights = (vec_i16)weights[part | 1];
    if (part % 2)
        return vmlal_high_s16(vmull_high_s16(left, left_weights), right, right_weights);
    return vmlal_s16(vmull_s16(vget_low_s16(left), vget_low_s16(left_weights)), vget_low_s16(right),
                     vget_low_s16(right_weights));
}

ALWAYS_INLINE vec_i16 weigh_q11(struct taps taps, const vec *weights, int half)
{
    vec_i16 rest = weigh_bytes(QUERN_U8, taps, weights[2], weights[3], half);
    return vsraq_n_s16(weigh_dyadic(QUERN_U8, taps, weights, half), rest, 4);
}

/* ---- Convolution ---- */

ALWAYS_INLINE void add_widened(enum sum sum, struct fixed_sums *sums, vec_i16 a, vec_i16 b,
                               const int32_t *weights)
{
    /* Multiplies take a weight from any element of a register, so none is broadcast. */
    int16x4_t lows = (int16x4_t)(sum == SUM_FIXED22 ? vld1_s32(weights) : vld1_dup_s32(weights));
    vec_u16 highs = (vec_u16)vmovl_s8((int8x8_t)lows);
    vec_u32 *low = sums->low;
    low[0] = (vec_u32)vmlal_lane_s16((vec_i32)low[0], vget_low_s16(a), lows, 0);
    low[0] = (vec_u32)vmlal_lane_s16((vec_i32)low[0], vget_low_s16(b), lows, 1);
    low[1] = (vec_u32)vmlal_high_lane_s16((vec_i32)low[1], a, lows, 0);
    low[1] = (vec_u32)vmlal_high_lane_s16((vec_i32)low[1], b, lows, 1);
    if (sum == SUM_FIXED22) {
        sums->high = vmlaq_laneq_u16(sums->high, (vec_u16)a, highs, 4);
        sums->high = vmlaq_laneq_u16(sums->high, (vec_u16)b, highs, 5);
    }
}

ALWAYS_INLINE void add_two_taps(enum sum sum, struct fixed_sums *sums, vec first, vec second,
                                const int32_t *weights)
{
    UNROLLED
    for (int half = 0; half < 2; half++)
        add_widened(sum, &sums[half], widened(QUERN_U8, first, half),
                    widened(QUERN_U8, second, half), weights);
}

ALWAYS_INLINE void add_pairs(enum sum sum, struct fixed_sums *sums, vec pairs,
                             const int32_t *weights)
{
    add_widened(sum, sums, (vec_i16)vtrn1q_u8(pairs, (vec){0}), (vec_i16)((vec_u16)pairs >> 8),
                weights);
}

ALWAYS_INLINE void add_word_taps(struct fixed_sums *sums, vec first, vec second,
                                 const int32_t *weights)
{
    add_widened(SUM_FIXED16, sums, (vec_i16)first, (vec_i16)second, weights);
}

ALWAYS_INLINE vec_i16 pack_high_words(vec_i32 low, vec_i32 high)
{
    return vuzp2q_s16((vec_i16)low, (vec_i16)high);
}

/* ---- Others ---- */

ALWAYS_INLINE vec_i16 sum_pairs(vec pairs)
{
    return (vec_i16)vpaddlq_u8(pairs);
}

/* The intrinsics take only a literal count. */
#define PACK_SHIFTED(count)                                                                        \
    (dtype == QUERN_I8                                                                             \
         ? (vec)vqshrn_high_n_s16(vqshrn_n_s16(halves[0], count), halves[1], count)                \
         : (vec)vqshrun_high_n_s16(vqshrun_n_s16(halves[0], count), halves[1], count))

ALWAYS_INLINE vec pack_shifted(quern_dtype dtype, const vec_i16 *halves, int shift)
{
    switch (shift) {
    case 2: return PACK_SHIFTED(2);
    case 6: return PACK_SHIFTED(6);
    default: return PACK_SHIFTED(7);
    }
}

#endif

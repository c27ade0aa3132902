/* What weighing.h declares, for the tiers that have vec_dot_bytes() and vec_dot_words(): the sum
 * of each two neighbouring products, which must fit. */
#ifndef QUERN_SIMD_OPS_DOT_PRODUCTS_H
#define QUERN_SIMD_OPS_DOT_PRODUCTS_H

ALWAYS_INLINE struct taps unpair_short_taps(struct taps paired, int element_size)
{
    (void)element_size; /* only ever 2, since every blend of bytes takes pairs */
    vec_u32 low = (vec_u32)paired.v[0];
    vec_u32 high = (vec_u32)paired.v[1];
    return (struct taps){{(vec)vec_pack_u16((vec_i32)(low & 0xFFFF), (vec_i32)(high & 0xFFFF)),
                          (vec)vec_pack_u16((vec_i32)(low >> 16), (vec_i32)(high >> 16))}};
}

/* ---- Horizontally ---- */

ALWAYS_INLINE bool weighs_pairs(void)
{
    return true;
}

ALWAYS_INLINE void arrange_weights(enum blend blend, int element_size, vec *weights)
{
    (void)blend, (void)element_size, (void)weights;
}

ALWAYS_INLINE vec_i16 dot_samples(quern_dtype dtype, vec pairs, vec weights)
{
    return dtype == QUERN_I8 ? vec_dot_bytes(weights, pairs) : vec_dot_bytes(pairs, weights);
}

ALWAYS_INLINE vec_i16 weigh_q6(quern_dtype dtype, struct taps taps, const vec *weights, int half)
{
    const vec take_left = (vec)vec_splat_i16(64);
    const vec left_minus_right = (vec)vec_splat_i16(64 - 64 * 256);
    vec as_unsigned = dtype == QUERN_I8 ? taps.v[half] ^ 0x80 : taps.v[half];
    return dot_samples(dtype, taps.v[half], take_left) +
           vec_mul_q15(vec_dot_bytes(as_unsigned, left_minus_right), (vec_i16)weights[half]);
}

ALWAYS_INLINE vec_i16 weigh_dyadic(quern_dtype dtype, struct taps taps, const vec *weights,
                                   int half)
{
    return dot_samples(dtype, taps.v[half], weights[half]);
}

/* A weight of 128 is no signed byte, so the samples are, each less 128. */
enum { Q7_OFFSET = 128 * 128 };

ALWAYS_INLINE vec_i16 weigh_q7(struct taps taps, const vec *weights, int half)
{
    return vec_dot_bytes(weights[half], taps.v[half] ^ 0x80);
}

ALWAYS_INLINE vec_i32 weigh_q10(quern_dtype dtype, struct taps taps, const vec *weights, int part)
{
    vec_i16 pairs = dtype == QUERN_I16
                        ? (vec_i16)taps.v[part]
                        : (vec_i16)vec_zip(taps.v[part / 2], taps.v[part / 2], 1, part % 2) >> 8;
    return vec_dot_words(pairs, (vec_i16)weights[part]);
}

ALWAYS_INLINE vec_i16 weigh_q11(struct taps taps, const vec *weights, int half)
{
    vec_i32 sums[2];
    UNROLLED
    for (int i = 0; i < 2; i++)
        sums[i] = vec_dot_words((vec_i16)vec_zip(taps.v[half], (vec){0}, 1, i),
                                (vec_i16)weights[2 * half + i]);
    return vec_pack_i16(sums[0] >> 4, sums[1] >> 4);
}

/* ---- Convolution ---- */

ALWAYS_INLINE vec_u32 add_dot_words(vec_u32 sums, vec_i16 a, vec_i16 b)
{
#ifdef __AVX512VNNI__
    return vec_add_dot_words(sums, a, b);
#else
    return sums + (vec_u32)vec_dot_words(a, b);
#endif
}

ALWAYS_INLINE void add_zipped(enum sum sum, struct fixed_sums *sums, vec pairs,
                              const int32_t *weights)
{
    if (sum == SUM_FIXED22)
        sums->high += (vec_u16)vec_dot_bytes(pairs, (vec)vec_splat_i32(weights[1]));
    UNROLLED
    for (int i = 0; i < 2; i++)
        sums->low[i] = add_dot_words(sums->low[i], (vec_i16)vec_zip(pairs, (vec){0}, 1, i),
                                     (vec_i16)vec_splat_i32(weights[0]));
}

ALWAYS_INLINE void add_two_taps(enum sum sum, struct fixed_sums *sums, vec first, vec second,
                                const int32_t *weights)
{
    UNROLLED
    for (int half = 0; half < 2; half++)
        add_zipped(sum, &sums[half], vec_zip(first, second, 1, half), weights);
}

ALWAYS_INLINE void add_pairs(enum sum sum, struct fixed_sums *sums, vec pairs,
                             const int32_t *weights)
{
    add_zipped(sum, sums, vec_held(pairs), weights);
    /* GCC would add two pairs to each other first, and run out of registers. */
    UNROLLED
    for (int i = 0; i < 2; i++)
        sums->low[i] = (vec_u32)vec_held((vec)sums->low[i]);
}

ALWAYS_INLINE void add_word_taps(struct fixed_sums *sums, vec first, vec second,
                                 const int32_t *weights)
{
    UNROLLED
    for (int i = 0; i < 2; i++)
        sums->low[i] = add_dot_words(sums->low[i], (vec_i16)vec_zip(first, second, 2, i),
                                     (vec_i16)vec_splat_i32(weights[0]));
}

ALWAYS_INLINE vec_i16 pack_high_words(vec_i32 low, vec_i32 high)
{
    return vec_pack_i16(low >> 16, high >> 16);
}

/* ---- Others ---- */

ALWAYS_INLINE vec_i16 sum_pairs(vec pairs)
{
    return vec_dot_bytes(pairs, (vec){0} + 1);
}

ALWAYS_INLINE vec pack_shifted(quern_dtype dtype, const vec_i16 *halves, int shift)
{
    return dtype == QUERN_I8 ? vec_pack_i8(halves[0] >> shift, halves[1] >> shift)
                             : vec_pack_u8(halves[0] >> shift, halves[1] >> shift);
}

#endif

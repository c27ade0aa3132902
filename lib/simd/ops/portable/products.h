/* What ../weighing.h declares, by products as wide as their operands, since the vector extensions
 * have no others.
 *
 * Two neighbours of n bits, read as one number, are pair = left + 2^n * right. So
 *     left * a + right * b = pair * a + right * (b - 2^n * a),
 * modulo the width, and the left one never has to be masked out. */
#ifndef QUERN_SIMD_OPS_PORTABLE_PRODUCTS_H
#define QUERN_SIMD_OPS_PORTABLE_PRODUCTS_H

ALWAYS_INLINE struct taps unpair_short_taps(struct taps paired, int element_size)
{
    (void)element_size; /* only ever 2, since every blend of bytes takes pairs */
    return (struct taps){{even_elements(paired.v[0], paired.v[1], 2),
                          PERMUTED(vec_u16, paired.v[0], paired.v[1], 1, 3, 5, 7, 9, 11, 13, 15)}};
}

/* For two u8 and their two u8 weights. */
ALWAYS_INLINE vec_u16 dot_bytes(vec pairs, vec weights)
{
    const vec_u16 pair = (vec_u16)pairs;
    const vec_u16 both = (vec_u16)weights;
    return pair * (both & 0xFF) + (pair >> 8) * ((both >> 8) - (both << 8));
}

ALWAYS_INLINE vec_u32 low_words(vec_u32 v)
{
    return vec_shift_i32(v << 16, 16);
}

/* ---- Horizontally ---- */

ALWAYS_INLINE bool weighs_pairs(void)
{
    return true;
}

/* A weight from 0 to 2048 becomes two bytes, its sixteens and the rest, so that no sum needs more
 * than 16 bits. */
ALWAYS_INLINE void arrange_weights(enum blend blend, int element_size, vec *weights)
{
    (void)element_size;
    if (blend != BLEND_Q11)
        return;
    UNROLLED
    for (int i = 0; i < 4; i += 2) {
        const vec_u16 low = (vec_u16)weights[i];
        const vec_u16 high = (vec_u16)weights[i + 1];
        weights[i] = even_elements((vec)(low >> 4), (vec)(high >> 4), 1);
        weights[i + 1] = even_elements((vec)low, (vec)high, 1) & 15;
    }
}

ALWAYS_INLINE vec_i16 weigh_q6(quern_dtype dtype, struct taps taps, const vec *weights, int half)
{
    const vec_u16 pair = (vec_u16)taps.v[half];
    const vec_u16 left = dtype == QUERN_I8 ? vec_shift_i16(pair << 8, 2) : pair << 8 >> 2;
    const vec_u16 right = (dtype == QUERN_I8 ? vec_shift_i16(pair, 8) : pair >> 8) << 6;
    return (vec_i16)left + vec_mul_q15((vec_i16)(left - right), (vec_i16)weights[half]);
}

/* The two weights add up to 64. */
ALWAYS_INLINE vec_i16 weigh_dyadic(quern_dtype dtype, struct taps taps, const vec *weights,
                                   int half)
{
    if (dtype == QUERN_I8)
        return (vec_i16)(dot_bytes(taps.v[half] ^ 0x80, weights[half]) - 128 * 64);
    return (vec_i16)dot_bytes(taps.v[half], weights[half]);
}

enum { Q7_OFFSET = 0 };

ALWAYS_INLINE vec_i16 weigh_q7(struct taps taps, const vec *weights, int half)
{
    return (vec_i16)dot_bytes(taps.v[half], weights[half]);
}

ALWAYS_INLINE vec_i32 weigh_q10(quern_dtype dtype, struct taps taps, const vec *weights, int part)
{
    const vec_u32 both = (vec_u32)weights[part];
    const vec_u32 pair = dtype == QUERN_I16
                             ? (vec_u32)taps.v[part]
                             : (vec_u32)vec_zip((vec){0}, taps.v[part / 2], 1, part % 2);
    const int bits = dtype == QUERN_I16 ? 16 : 24;
    return (vec_i32)(vec_shift_i32(pair << 16, bits) * low_words(both) +
                     vec_shift_i32(pair, bits) * vec_shift_i32(both, 16));
}

ALWAYS_INLINE vec_i16 weigh_q11(struct taps taps, const vec *weights, int half)
{
    const vec *parts = weights + (ptrdiff_t)2 * half;
    return (vec_i16)(dot_bytes(taps.v[half], parts[0]) + (dot_bytes(taps.v[half], parts[1]) >> 4));
}

/* ---- Convolution ---- */

/* A 22-bit weight is put together again, since a product has 32 bits anyway. */
ALWAYS_INLINE uint32_t whole_weight(enum sum sum, const int32_t *weights, ptrdiff_t tap)
{
    int16_t low = 0;
    memcpy(&low, (const uint8_t *)weights + 2 * tap, sizeof low);
    const int32_t high = sum == SUM_FIXED22 ? ((const int8_t *)(weights + 1))[tap] : 0;
    return (uint32_t)(low + high * 65536);
}

ALWAYS_INLINE void add_pairs(enum sum sum, struct fixed_sums *sums, vec pairs,
                             const int32_t *weights)
{
    const uint32_t left = whole_weight(sum, weights, 0);
    const uint32_t right = whole_weight(sum, weights, 1) - (left << 8);
    UNROLLED
    for (int i = 0; i < 2; i++) {
        const vec_u32 pair = (vec_u32)vec_zip(pairs, (vec){0}, 2, i);
        sums->low[i] = (vec_u32)vec_held((vec)(sums->low[i] + pair * left + (pair >> 8) * right));
    }
}

ALWAYS_INLINE void add_two_taps(enum sum sum, struct fixed_sums *sums, vec first, vec second,
                                const int32_t *weights)
{
    UNROLLED
    for (int half = 0; half < 2; half++)
        add_pairs(sum, &sums[half], vec_zip(first, second, 1, half), weights);
}

ALWAYS_INLINE void add_word_taps(struct fixed_sums *sums, vec first, vec second,
                                 const int32_t *weights)
{
    UNROLLED
    for (int i = 0; i < 2; i++) {
        const vec_u32 pair = (vec_u32)vec_zip(first, second, 2, i);
        sums->low[i] += low_words(pair) * whole_weight(SUM_FIXED16, weights, 0) +
                        vec_shift_i32(pair, 16) * whole_weight(SUM_FIXED16, weights, 1);
    }
}

ALWAYS_INLINE vec_i16 pack_high_words(vec_i32 low, vec_i32 high)
{
    return (vec_i16)PERMUTED(vec_u16, low, high, 1, 3, 5, 7, 9, 11, 13, 15);
}

/* ---- Others ---- */

ALWAYS_INLINE vec_i16 sum_pairs(vec pairs)
{
    return (vec_i16)(((vec_u16)pairs & 0xFF) + ((vec_u16)pairs >> 8));
}

ALWAYS_INLINE vec pack_shifted(quern_dtype dtype, const vec_i16 *halves, int shift)
{
    (void)dtype;
    return even_elements((vec)(halves[0] >> shift), (vec)(halves[1] >> shift), 1);
}

#endif

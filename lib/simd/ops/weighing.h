/* The integer sums of products, which each instruction set reaches in its own way: x86 with
 * dot products of neighbours, NEON with widening multiply-accumulates. A tier's products.h defines
 * what is declared here. Results are in lane order; every argument but vectors is a constant. */
#ifndef QUERN_SIMD_OPS_WEIGHING_H
#define QUERN_SIMD_OPS_WEIGHING_H

#include "simd/convolution/convolution.h"
#include "simd/two_tap/two_tap.h"
#include "vec.h"

/* Unpaired: v[0] holds the left taps and v[1] the right ones. Paired: the two are zipped. */
struct taps {
    vec v[2];
};

/* Unzips elements of 1 or 2 bytes. */
ALWAYS_INLINE struct taps unpair_short_taps(struct taps paired, int element_size);

/* ---- Horizontally ---- */

/* Whether the functions of this section take their taps paired. */
ALWAYS_INLINE bool weighs_pairs(void);

/* Turns a block's weights, as two_tap.h gives them, into what those functions take. */
ALWAYS_INLINE void arrange_weights(enum blend blend, int element_size, vec *weights);

/* 64 * left + vec_mul_q15(64 * (left - right), weight), for u8 or i8. */
ALWAYS_INLINE vec_i16 weigh_q6(quern_dtype dtype, struct taps taps, const vec *weights, int half);

/* The rest give left * weight[0] + right * weight[1]. This one is for u8 or i8. */
ALWAYS_INLINE vec_i16 weigh_dyadic(quern_dtype dtype, struct taps taps, const vec *weights,
                                   int half);

/* For u8; less the tier's constant Q7_OFFSET. */
ALWAYS_INLINE vec_i16 weigh_q7(struct taps taps, const vec *weights, int half);

/* For i8 or i16. */
ALWAYS_INLINE vec_i32 weigh_q10(quern_dtype dtype, struct taps taps, const vec *weights, int part);

/* For u8; shifted right by 4. */
ALWAYS_INLINE vec_i16 weigh_q11(struct taps taps, const vec *weights, int half);

/* ---- Convolution ---- */

/* The sums of half a vector of bytes. Unsigned, because the two parts of a 22-bit sum may wrap
 * before they meet. */
struct fixed_sums {
    vec_u32 low[2];
    vec_u16 high;
};

/* Two runs of u8, and their weights as convolution.h lays them out. There is a sum for each half.
 */
ALWAYS_INLINE void add_two_taps(enum sum sum, struct fixed_sums *sums, vec first, vec second,
                                const int32_t *weights);

/* The same for one half, whose two runs are zipped. */
ALWAYS_INLINE void add_pairs(enum sum sum, struct fixed_sums *sums, vec pairs,
                             const int32_t *weights);

/* Two runs of i16, with SUM_FIXED16's weights. */
ALWAYS_INLINE void add_word_taps(struct fixed_sums *sums, vec first, vec second,
                                 const int32_t *weights);

/* The upper 16 bits of each element. */
ALWAYS_INLINE vec_i16 pack_high_words(vec_i32 low, vec_i32 high);

/* ---- Others ---- */

/* The sum of each two neighbouring u8. */
ALWAYS_INLINE vec_i16 sum_pairs(vec pairs);

/* Shifts two halves right by 2, 6 or 7, and packs them into u8 or i8, which they must fit. */
ALWAYS_INLINE vec pack_shifted(quern_dtype dtype, const vec_i16 *halves, int shift);

#include "products.h"

#endif

/* ../vocabulary.h in the vector extensions of GCC and Clang, for any little-endian CPU. */
#ifndef QUERN_SIMD_OPS_PORTABLE_VEC_H
#define QUERN_SIMD_OPS_PORTABLE_VEC_H

/* All that has to be known of a CPU. */
#if defined(__x86_64__)
#define VEC_REGISTER "+x"
#define VEC_FUSES 0
#elif defined(__VSX__)
#define VEC_REGISTER "+wa"
#define VEC_FUSES 1
#endif
#include "simd/ops/one_lane.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "kernels widen by zipping with zeros");

typedef int8_t vec_i8 __attribute__((vector_size(VEC_BYTES)));

/* PERMUTED takes elements of a, then of b, by literal indices. ELEMENTWISE marks a loop for which
 * there is no operator. GCC finds its instruction only if it stays a loop, and Clang only if not.
 */
#ifdef __clang__
#define PERMUTED(type, a, b, ...) (vec) __builtin_shufflevector((type)(a), (type)(b), __VA_ARGS__)
#define ELEMENTWISE UNROLLED
#else
#define PERMUTED(type, a, b, ...) (vec) __builtin_shuffle((type)(a), (type)(b), (type){__VA_ARGS__})
#define ELEMENTWISE _Pragma("GCC unroll 1")
#endif

/* ---- Moving elements ---- */

/* Byte i is byte control[i] % 16. */
ALWAYS_INLINE vec looked_up(vec v, vec control)
{
#ifdef __clang__
    return __builtin_shufflevector(v, control);
#else
    return __builtin_shuffle(v, control);
#endif
}

ALWAYS_INLINE vec vec_shuffle(vec v, vec control)
{
    return looked_up(v, control) & (vec)((vec_i8)control >= 0);
}

/* The mark spares the first slice a mask. */
ALWAYS_INLINE struct picking vec_picking(int element_size)
{
    (void)element_size;
    return (struct picking){.group = VEC_BYTES, .slice = VEC_BYTES, .unit = 1, .mark = 0x80};
}

ALWAYS_INLINE vec vec_pick(const uint8_t *row, const uint32_t *offsets, vec control,
                           int element_size, const vec *earlier)
{
    (void)element_size;
    vec picked = looked_up(vec_load(row + offsets[0]), control);
    return earlier ? vec_select((vec)((vec_i8)control < 0), picked, *earlier) : picked;
}

ALWAYS_INLINE vec zip_low(vec a, vec b, int element_size)
{
    switch (element_size) {
    case 1: return PERMUTED(vec, a, b, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
    case 2: return PERMUTED(vec_u16, a, b, 0, 8, 1, 9, 2, 10, 3, 11);
    case 4: return PERMUTED(vec_u32, a, b, 0, 4, 1, 5);
    default: return PERMUTED(vec_u64, a, b, 0, 2);
    }
}

ALWAYS_INLINE vec zip_high(vec a, vec b, int element_size)
{
    switch (element_size) {
    case 1:
        return PERMUTED(vec, a, b, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31);
    case 2: return PERMUTED(vec_u16, a, b, 4, 12, 5, 13, 6, 14, 7, 15);
    case 4: return PERMUTED(vec_u32, a, b, 2, 6, 3, 7);
    default: return PERMUTED(vec_u64, a, b, 1, 3);
    }
}

ALWAYS_INLINE vec vec_zip(vec a, vec b, int element_size, bool high)
{
    return high ? zip_high(a, b, element_size) : zip_low(a, b, element_size);
}

ALWAYS_INLINE vec even_elements(vec a, vec b, int64_t element_size)
{
    switch (element_size) {
    case 1: return PERMUTED(vec, a, b, 0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30);
    case 2: return PERMUTED(vec_u16, a, b, 0, 2, 4, 6, 8, 10, 12, 14);
    case 4: return PERMUTED(vec_u32, a, b, 0, 2, 4, 6);
    default: return PERMUTED(vec_u64, a, b, 0, 2);
    }
}

ALWAYS_INLINE vec vec_unzip32(vec a, vec b, bool odd)
{
    return odd ? PERMUTED(vec_u32, a, b, 1, 3, 5, 7) : even_elements(a, b, 4);
}

/* What vector `part` of three gives to their every third element. Constants fold. */
ALWAYS_INLINE vec thirds_of(const uint8_t *from, ptrdiff_t part, int64_t element_size)
{
    const vec byte = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    vec index = byte + (byte & (uint8_t)-element_size) * 2 - (uint8_t)(VEC_BYTES * part);
    return looked_up(vec_load(from + VEC_BYTES * part), index) & (vec)(index < VEC_BYTES);
}

ALWAYS_INLINE vec vec_load_every(const uint8_t *from, int64_t step, int64_t element_size)
{
    if (step == 3)
        return thirds_of(from, 0, element_size) | thirds_of(from, 1, element_size) |
               thirds_of(from, 2, element_size);
    vec front = even_elements(vec_load(from), vec_load(from + 16), element_size);
    if (step == 2)
        return front;
    return even_elements(
        front, even_elements(vec_load(from + 32), vec_load(from + 48), element_size), element_size);
}

/* ---- Integers ---- */

ALWAYS_INLINE vec clamp_i16(vec_i16 v, int16_t low, int16_t high)
{
    vec_i16 clamped = {0};
    ELEMENTWISE
    for (int i = 0; i < VEC_BYTES / 2; i++) {
        const int16_t raised = (int16_t)(v[i] > low ? v[i] : low);
        clamped[i] = (int16_t)(raised < high ? raised : high);
    }
    return (vec)clamped;
}

ALWAYS_INLINE vec clamp_i32(vec_i32 v, int32_t low, int32_t high)
{
    vec_i32 clamped = {0};
    ELEMENTWISE
    for (int i = 0; i < VEC_FLOATS; i++) {
        const int32_t raised = v[i] > low ? v[i] : low;
        clamped[i] = raised < high ? raised : high;
    }
    return (vec)clamped;
}

ALWAYS_INLINE vec vec_pack_u8(vec_i16 low, vec_i16 high)
{
    return even_elements(clamp_i16(low, 0, UINT8_MAX), clamp_i16(high, 0, UINT8_MAX), 1);
}

ALWAYS_INLINE vec vec_pack_i8(vec_i16 low, vec_i16 high)
{
    return even_elements(clamp_i16(low, INT8_MIN, INT8_MAX), clamp_i16(high, INT8_MIN, INT8_MAX),
                         1);
}

ALWAYS_INLINE vec_u16 vec_pack_u16(vec_i32 low, vec_i32 high)
{
    return (vec_u16)even_elements(clamp_i32(low, 0, UINT16_MAX), clamp_i32(high, 0, UINT16_MAX), 2);
}

ALWAYS_INLINE vec_i16 vec_pack_i16(vec_i32 low, vec_i32 high)
{
    return (vec_i16)even_elements(clamp_i32(low, INT16_MIN, INT16_MAX),
                                  clamp_i32(high, INT16_MIN, INT16_MAX), 2);
}

ALWAYS_INLINE vec_i16 vec_mul_q15(vec_i16 a, vec_i16 b)
{
    vec_i16 product = {0};
    ELEMENTWISE
    for (int i = 0; i < VEC_BYTES / 2; i++)
        product[i] = (int16_t)(((a[i] * b[i] >> 14) + 1) >> 1);
    return product;
}

ALWAYS_INLINE vec_i16 vec_mul_high(vec_i16 a, vec_i16 b)
{
    vec_i16 product = {0};
    ELEMENTWISE
    for (int i = 0; i < VEC_BYTES / 2; i++)
        product[i] = (int16_t)(a[i] * b[i] >> 16);
    return product;
}

#include "floats.h"

#endif

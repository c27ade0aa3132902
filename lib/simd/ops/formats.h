/* A vector of any dtype to and from its parts of 32 bits, in lane order. */
#ifndef QUERN_SIMD_OPS_FORMATS_H
#define QUERN_SIMD_OPS_FORMATS_H

#include "base/dtype.h"
#include "vec.h"

enum { MAX_PARTS = 4 };

ALWAYS_INLINE int parts_of(quern_dtype dtype)
{
    return 4 / dtype_bytes(dtype);
}

/* Each lane's four integers of 8 or 16 bits that start at byte `first`, `step` bytes apart, at the
 * bottom or the top of 32 bits. */
ALWAYS_INLINE vec_i32 spread_integers(int element_size, bool at_top, vec v, int first, int step)
{
    vec_u32 control;
    UNROLLED
    for (int i = 0; i < VEC_FLOATS; i++) {
        uint32_t at = (uint32_t)(first + i % 4 * step);
        uint32_t low = element_size == 1 ? 0x80808000 | at : 0x80800100 + at * 0x101;
        control[i] = at_top ? low << (32 - 8 * element_size) | low >> 8 * element_size : low;
    }
    return (vec_i32)vec_shuffle(v, (vec)control);
}

ALWAYS_INLINE vec_i32 widen_integers(quern_dtype dtype, vec v, int first, int step)
{
    int element_size = dtype_bytes(dtype);
    bool is_signed = dtype == QUERN_I8 || dtype == QUERN_I16;
    vec_i32 wide = spread_integers(element_size, is_signed, v, first, step);
    return is_signed ? wide >> (32 - 8 * element_size) : wide;
}

ALWAYS_INLINE vec_f32 to_floats(vec_i32 v)
{
    return __builtin_convertvector(v, vec_f32);
}

/* The result must fit. */
ALWAYS_INLINE vec_i32 truncated(vec_f32 v)
{
    return __builtin_convertvector(v, vec_i32);
}

ALWAYS_INLINE vec_f32 widen(quern_dtype dtype, vec v, int part)
{
    int element_size = dtype_bytes(dtype);
    switch (dtype) {
    case QUERN_F32: return (vec_f32)v;
    case QUERN_I32: return to_floats((vec_i32)v);
    case QUERN_F16: return vec_widen_f16(vec_collect(v, 2), part);
    case QUERN_BF16: return (vec_f32)vec_zip((vec){0}, v, 2, part);
    default: return to_floats(widen_integers(dtype, v, part * 4 * element_size, element_size));
    }
}

ALWAYS_INLINE vec_f32 widen_in_memory_order(quern_dtype dtype, vec v, int part)
{
    if (dtype == QUERN_F16)
        return vec_widen_f16(v, part);
    return widen(dtype, parts_of(dtype) > 1 ? vec_deal(v, parts_of(dtype)) : v, part);
}

/* Saturates. */
ALWAYS_INLINE vec pack_integers(quern_dtype dtype, const vec_i32 *parts)
{
    switch (dtype) {
    case QUERN_U8:
        return vec_pack_u8(vec_pack_i16(parts[0], parts[1]), vec_pack_i16(parts[2], parts[3]));
    case QUERN_I8:
        return vec_pack_i8(vec_pack_i16(parts[0], parts[1]), vec_pack_i16(parts[2], parts[3]));
    case QUERN_U16: return (vec)vec_pack_u16(parts[0], parts[1]);
    case QUERN_I16: return (vec)vec_pack_i16(parts[0], parts[1]);
    default: return (vec)parts[0];
    }
}

/* Rounds to an integer that pack_integers() saturates as it would the true one. */
ALWAYS_INLINE vec_i32 round_for_packing(vec_f32 v)
{
    return vec_round(vec_clamp(v, -0x1p20F, 0x1p20F));
}

ALWAYS_INLINE vec_i32 round_to_bf16(vec_f32 v)
{
    vec_u32 bits = (vec_u32)v;
    vec_u32 rounded = (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
    vec_i32 is_nan = (vec_i32)(bits & 0x7FFFFFFF) > 0x7F800000;
    return (vec_i32)vec_select((vec)is_nan, (vec)vec_splat_i32(0x7FC0), (vec)rounded);
}

/* For f32, f16 and bf16. */
ALWAYS_INLINE vec pack_floats(quern_dtype dtype, const vec_f32 *parts)
{
    if (dtype == QUERN_F16)
        return vec_deal(vec_pack_f16(parts[0], parts[1]), 2);
    if (dtype == QUERN_BF16)
        return (vec)vec_pack_u16(round_to_bf16(parts[0]), round_to_bf16(parts[1]));
    return (vec)parts[0];
}

#endif

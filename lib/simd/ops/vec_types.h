/* The vector types, for a tier's vec.h to include once it has defined VEC_BYTES and VEC_REGISTER,
 * the asm constraint of a vector. Plain arithmetic is written with operators; a cast between two of
 * these types keeps the bits. */
#ifndef QUERN_SIMD_OPS_VEC_TYPES_H
#define QUERN_SIMD_OPS_VEC_TYPES_H

#include <string.h>

#include "base/util.h"
#include "simd/cpu.h"

/* A name of its own for each tier's copy of a function. The build defines TIER. */
#define TIERED(name) TIERED_AS(name, TIER)
#define TIERED_AS(name, tier) TIERED_PASTE(name, tier)
#define TIERED_PASTE(name, tier) name##_##tier

typedef uint8_t vec __attribute__((vector_size(VEC_BYTES)));
typedef int16_t vec_i16 __attribute__((vector_size(VEC_BYTES)));
typedef uint16_t vec_u16 __attribute__((vector_size(VEC_BYTES)));
typedef int32_t vec_i32 __attribute__((vector_size(VEC_BYTES)));
typedef uint32_t vec_u32 __attribute__((vector_size(VEC_BYTES)));
typedef int64_t vec_i64 __attribute__((vector_size(VEC_BYTES)));
typedef uint64_t vec_u64 __attribute__((vector_size(VEC_BYTES)));
typedef float vec_f32 __attribute__((vector_size(VEC_BYTES)));
typedef double vec_f64 __attribute__((vector_size(VEC_BYTES)));

enum { VEC_LANES = VEC_BYTES / LANE_BYTES, VEC_FLOATS = VEC_BYTES / 4 };

/* How a tier's vec_pick() works on items of one size. Each `group` bytes of the result come from a
 * `slice` of bytes. For byte `at` of the slice, the control holds at / unit + mark; for none of
 * them, 0x80 - mark. */
struct picking {
    int group, slice, unit, mark;
};

/* For a loop over an array of vectors, which stays in registers only if the loop is gone. */
#if defined(QUERN_UNSPECIALIZED)
#define UNROLLED
#elif defined(__clang__)
#define UNROLLED _Pragma("clang loop unroll(full)")
#else
#define UNROLLED _Pragma("GCC unroll 16")
#endif

/* No load or store needs alignment. */
ALWAYS_INLINE vec vec_load(const void *from)
{
    vec v;
    memcpy(&v, from, sizeof v);
    return v;
}

ALWAYS_INLINE void vec_store(void *to, vec v)
{
    memcpy(to, &v, sizeof v);
}

/* Stops the compiler from loading v again at each use. */
ALWAYS_INLINE vec vec_held(vec v)
{
    __asm__("" : VEC_REGISTER(v));
    return v;
}

/* Copies 1 to 31 bytes with two moves that may overlap, where memcpy would be a call. */
ALWAYS_INLINE void copy_few_bytes(uint8_t *to, const uint8_t *from, int64_t bytes)
{
    UNROLLED
    for (int power = 4; power >= 0; power--) {
        size_t size = (size_t)1 << power;
        if (bytes >= (int64_t)size) {
            memcpy(to, from, size);
            memcpy(to + bytes - size, from + bytes - size, size);
            return;
        }
    }
}

/* For the tiers that have no masked byte moves. */
ALWAYS_INLINE vec vec_load_first_by_pieces(const void *from, int64_t bytes)
{
    vec v = {0};
    copy_few_bytes((uint8_t *)&v, from, bytes);
    return v;
}

ALWAYS_INLINE void vec_store_first_by_pieces(void *to, vec v, int64_t bytes)
{
    copy_few_bytes(to, (const uint8_t *)&v, bytes);
}

ALWAYS_INLINE vec_i16 vec_splat_i16(int16_t value)
{
    return (vec_i16){0} + value;
}

ALWAYS_INLINE vec_i32 vec_splat_i32(int32_t value)
{
    return (vec_i32){0} + value;
}

/* Subtracting zero changes no float; adding it would lose the sign of -0. */
ALWAYS_INLINE vec_f32 vec_splat_f32(float value)
{
    return value - (vec_f32){0};
}

/* Each bit from `yes` where `mask` has it set, else from `no`. */
ALWAYS_INLINE vec vec_select(vec mask, vec yes, vec no)
{
    return (yes & mask) | (no & ~mask);
}

#endif

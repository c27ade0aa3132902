/* The vector types, for a tier's vec.h to include once it has defined VEC_BYTES. Plain arithmetic
 * is written with operators; a cast between two of these types keeps the bits. */
#ifndef QUERN_SIMD_LANES_VEC_TYPES_H
#define QUERN_SIMD_LANES_VEC_TYPES_H

#include <string.h>

#include "util.h"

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

#endif

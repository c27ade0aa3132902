/* Moves of less than a vector, for a tier's moves.h to include after vec.h. */
#ifndef QUERN_SIMD_OPS_PART_MOVES_H
#define QUERN_SIMD_OPS_PART_MOVES_H

#include "simd/ops/vec_types.h"

typedef uint64_t vec_lane __attribute__((vector_size(16)));

/* The first `bytes` of `lane`, fewer than all. */
ALWAYS_INLINE void store_first_of_lane(uint8_t *to, vec_lane lane, int64_t bytes)
{
    uint64_t word = lane[0];
    if (bytes & 8) {
        memcpy(to, &word, 8);
        word = lane[1];
    }
    if (bytes & 4) {
        memcpy(to + (bytes & 8), &word, 4);
        word >>= 32;
    }
    if (bytes & 2) {
        memcpy(to + (bytes & 12), &word, 2);
        word >>= 16;
    }
    if (bytes & 1)
        to[bytes - 1] = (uint8_t)word;
}

#endif

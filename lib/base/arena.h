/* Lays several arrays out in one block. The same code runs twice: on an arena without memory to
 * learn the size, so that a call can reserve all it needs up front, and then on the block. */
#ifndef QUERN_BASE_ARENA_H
#define QUERN_BASE_ARENA_H

#include "base/util.h"

struct arena {
    uint8_t *memory; /* starts on a cache line; NULL to measure */
    int64_t used;    /* saturates */
};

static inline void *arena_take(struct arena *arena, int64_t count, int64_t size)
{
    void *start = arena->memory ? arena->memory + arena->used : NULL;
    int64_t padded = saturating_add(saturating_mul(count, size), CACHE_LINE - 1);
    arena->used = saturating_add(arena->used, padded & -(int64_t)CACHE_LINE);
    return start;
}

#endif

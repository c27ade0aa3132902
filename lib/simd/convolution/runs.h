/* What the convolutions of floats and of bytes share: reading runs, and looking ahead. */
#ifndef QUERN_SIMD_CONVOLUTION_RUNS_H
#define QUERN_SIMD_CONVOLUTION_RUNS_H

#include "simd/convolution/convolution.h"
#include "vec.h"

/* A run narrower than a vector is loaded and stored in part. */
ALWAYS_INLINE vec load_run(const uint8_t *from, int64_t bytes)
{
    return bytes >= VEC_BYTES ? vec_load(from) : vec_load_first(from, bytes);
}

ALWAYS_INLINE void store_run(uint8_t *to, vec v, int64_t bytes)
{
    if (bytes >= VEC_BYTES)
        vec_store(to, v);
    else if (bytes > 0)
        vec_store_first(to, v, bytes);
}

/* Moves on to the next row if need be. False once there is nothing left to ask for. */
ALWAYS_INLINE bool more_ahead(struct lookahead *ahead)
{
    if (!ahead)
        return false;
    if (__builtin_expect(ahead->at < ahead->row_end, 1))
        return true;
    if (ahead->rows == ahead->rows_end)
        return false;
    ahead->at = *ahead->rows++ + ahead->offset;
    ahead->row_end = ahead->at + ahead->bytes;
    return true;
}

ALWAYS_INLINE void look_ahead(struct lookahead *ahead)
{
    if (!more_ahead(ahead))
        return;
    const uint8_t *line = ahead->at;
    ahead->at += ahead->bytes_per_step;
    do
        __builtin_prefetch(line);
    while ((line += CACHE_LINE) < ahead->at);
}

#endif

/* What a file of blends gives to the loops. It includes this, defines `struct intermediate` and the
 * three functions below, then includes sweep-inl.h and lists its variants. */
#ifndef QUERN_SIMD_TWO_TAP_BLEND_H
#define QUERN_SIMD_TWO_TAP_BLEND_H

#include "simd/install.h"
#include "simd/ops/formats.h"
#include "simd/two_tap/gather.h"

/* Always a compile-time constant. */
struct variant {
    enum blend blend;
    quern_dtype dtype;
    bool common;     /* worth loops of their own for the usual ratios */
    bool single_use; /* set by the loops that give each `struct intermediate` to vertical() once */
};

enum { MAX_WEIGHT_VECTORS = 4, MOST_CONSTANT_SLICES = 2 };

/* A vector of outputs in any row. */
struct block {
    vec weights[MAX_WEIGHT_VECTORS]; /* horizontal, in lane order */
    int64_t x, channels;             /* its first byte in the row; a pixel's channels */
    const struct blend_constants *constants;
    /* Where its taps lie, which only fetch-inl.h needs to know. */
    const uint8_t *record;
    vec controls[2 * MOST_CONSTANT_SLICES]; /* the record's, for a constant number of slices */
    int64_t left, right;                    /* for a wide pixel */
    const struct tap *taps;                 /* for a pixel in each lane */
};

/* One source row's taps, blended horizontally: at most four vectors. */
struct intermediate;

ALWAYS_INLINE bool wants_pairs(struct variant variant);
ALWAYS_INLINE struct intermediate horizontal(struct variant variant, struct taps taps,
                                             const struct block *block);
/* Its integers must be free to wrap: `upper` is any bits while the cache is first filled. */
ALWAYS_INLINE vec vertical(struct variant variant, const struct intermediate *upper,
                           const struct intermediate *lower, const union weight *weight,
                           const struct block *block);

/* The left or right samples of one part, out of paired integers of 8 or 16 bits. */
ALWAYS_INLINE vec_i32 paired_samples(quern_dtype dtype, struct taps taps, int part, bool right)
{
    int element_size = dtype_bytes(dtype);
    int first = part * 8 * element_size;
    return widen_integers(dtype, taps.v[first / LANE_BYTES],
                          first % LANE_BYTES + right * element_size, 2 * element_size);
}

#endif

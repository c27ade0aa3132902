/* What a family of blends gives to the loops in sweep.h. A family's file includes this, defines
 * `struct mid` and the three functions below, then includes sweep.h and names its sweeps. */
#ifndef QUERN_SIMD_TWO_TAP_BLEND_H
#define QUERN_SIMD_TWO_TAP_BLEND_H

#include "simd/install.h"
#include "simd/ops/formats.h"
#include "simd/two_tap/gather.h"

/* Always a compile-time constant. */
struct variant {
    enum blend blend;
    quern_dtype dtype;
    bool common; /* worth loops of their own for the usual ratios */
    bool lone;   /* each `struct mid` goes down only once */
};

/* One source row's taps, blended across: at most four vectors. */
struct mid;

ALWAYS_INLINE bool wants_pairs(struct variant variant);
ALWAYS_INLINE struct mid horizontal(struct variant variant, struct taps taps,
                                    const struct block *block);
ALWAYS_INLINE vec vertical(struct variant variant, const struct mid *upper, const struct mid *lower,
                           const union weight *weight, const struct block *block);

/* The left or right samples of one part, out of paired integers of 8 or 16 bits. */
ALWAYS_INLINE vec_i32 paired_samples(quern_dtype dtype, struct taps taps, int part, bool right)
{
    int element_size = dtype_bytes(dtype);
    int first = part * 8 * element_size;
    return widen_integers(dtype, taps.v[first / LANE_BYTES],
                          first % LANE_BYTES + right * element_size, 2 * element_size);
}

#endif

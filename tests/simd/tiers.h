/* Contexts that run one tier of kernels, and a count of the kernels that they call. */
#ifndef QUERN_TESTS_SIMD_TIERS_H
#define QUERN_TESTS_SIMD_TIERS_H

#include "simd/kernels.h"
#include "support/support.h"

/* The tier after `tier`, or the first for NULL; NULL at the end. Natively these are all that the
 * CPU has. An emulator is slow, and is there for its best tier alone. */
const struct kernels *next_tier(const struct kernels *tier);
/* The same without scalar. */
const struct kernels *next_vector_tier(const struct kernels *tier);

/* Whether a vector tier has to use the formulas that need a fused multiply-add in hardware. */
bool must_fuse(const struct kernels *tier);

/* The tier whose f16 results are the right ones here. That is scalar, except under Bochs 2.7, whose
 * conversion to f16 rounds ties away from zero. There it is AVX2, which suffers the same fault and
 * is itself held to scalar on real CPUs and under qemu. */
const struct kernels *f16_reference_tier(void);

/* A one-thread context, which unlike a public one may run a lesser tier of an instruction set. */
quern_context *context_of(const struct kernels *kernels);

struct calls {
    int64_t total, singly;
    int64_t convolve[SUM_COUNT][QUERN_I64 + 1];
    int64_t products;    /* of a sample and a weight, in convolutions; plain C's too */
    int64_t prefetching; /* convolutions that were told to prefetch their next runs */
    int64_t convolve_pairs[SUM_COUNT][PAIR_LOOPS];
    int64_t convolve_quads[SUM_COUNT], to_quad_columns[MOST_QUAD_PITCH + 1];
    int64_t convolve_group, convolve_planes, q6_to_columns[PAIRINGS], q6_to_rows;
    int64_t floats_to_columns[PAIRINGS], bytes_to_columns[PAIRINGS], floats_to_rows, bytes_to_rows;
    int64_t cast_from_floats[QUERN_I64 + 1], cast_to_floats[QUERN_I64 + 1];
    int64_t normalize[QUERN_I64 + 1][FORMULAS][MAX_CHANNELS + 1];
};

/* A context that counts in `calls`, from 0. Only the latest one may be used. */
quern_context *counting_context_of(const struct kernels *kernels, struct calls *calls);

#endif

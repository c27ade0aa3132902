/* Checks an unfold against a plain loop, between guard pages, on every tier. */
#ifndef QUERN_TESTS_UNFOLD_ORACLE_H
#define QUERN_TESTS_UNFOLD_ORACLE_H

#include "simd/tiers.h"

enum spacing {
    DENSE,
    GAPS,     /* some strides leave gaps */
    SHUFFLED, /* the strides also come in another order of size */
    ENORMOUS  /* dense, but an axis of one element has a stride near INT64_MAX */
};

struct unfold_case {
    quern_tensor src;           /* without data or strides; only an integer has a zero point */
    quern_unfold_params params; /* with no 0 that stands for 1 */
    quern_layout dst_layout;
    enum spacing src_spacing, dst_spacing;
    bool stream; /* as if the output were too large for the caches */
};

struct checker {
    const struct kernels *tiers[TIER_COUNT];
    quern_context *contexts[TIER_COUNT];
    int64_t runs[TIER_COUNT][COPY_LOOP_COUNT][9]; /* by element size, or 0 where that is moot */
    int count;
    uint64_t random;
};

struct checker checker_create(uint64_t seed);
void checker_destroy(struct checker *checker);

/* Asserts that every context writes the oracle's bytes and no others, whether it runs the plan
 * whole or in parts. Returns what the last context would log, until the next call. */
const char *check_unfold(struct checker *checker, const struct unfold_case *c);

/* The same geometry on both axes. */
quern_unfold_params square_params(int64_t kernel, int64_t stride, int64_t dilation, int64_t pad);

#endif

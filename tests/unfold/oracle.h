/* Checks an unfold against a plain loop, between guard pages, on every instruction set. */
#ifndef QUERN_TESTS_UNFOLD_ORACLE_H
#define QUERN_TESTS_UNFOLD_ORACLE_H

#include "support/support.h"

enum spacing {
    DENSE,
    GAPS,    /* some strides leave gaps */
    SHUFFLED /* the strides also come in another order of size */
};

struct unfold_case {
    quern_tensor src;           /* without data or strides; only an integer has a zero point */
    quern_unfold_params params; /* with no 0 that stands for 1 */
    quern_layout dst_layout;
    enum spacing src_spacing, dst_spacing;
    bool stream; /* as if the output were too large for the caches */
};

struct checker {
    quern_context *contexts[MAX_ISAS];
    int count;
    uint64_t random;
};

struct checker checker_create(uint64_t seed);
void checker_destroy(struct checker *checker);

/* Asserts that every context writes the oracle's bytes and no others, whether it runs the plan
 * whole or in parts. Returns the name of the last context's driver. */
const char *check_unfold(struct checker *checker, const struct unfold_case *c);

/* The same geometry on both axes. */
quern_unfold_params square_params(int64_t kernel, int64_t stride, int64_t dilation, int64_t pad);

#endif

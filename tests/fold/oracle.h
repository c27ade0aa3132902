/* Checks a fold against a plain loop that scatters, between guard pages, on every tier. */
#ifndef QUERN_TESTS_FOLD_ORACLE_H
#define QUERN_TESTS_FOLD_ORACLE_H

#include "resample/arrays.h"

struct fold_case {
    quern_tensor dst;           /* without data or strides */
    quern_unfold_params params; /* with no 0 that stands for 1 */
    quern_layout src_layout;
    enum spacing src_spacing, dst_spacing;
    enum content content;
};

/* The fold of an array of windows, as an array. `dst` gives the sizes and the order of channels. */
quern_tensor plain_fold(const quern_tensor *windows, const quern_tensor *dst,
                        const quern_unfold_params *params);

/* Asserts that every tier writes the plain loop's values and no other bytes, however it is run.
 * Returns what the last tier would log, until the next call. */
const char *check_fold(const struct fold_case *c, uint64_t *random);

static inline quern_unfold_params square_windows(int64_t kernel, int64_t stride, int64_t dilation,
                                                 int64_t pad)
{
    return (quern_unfold_params){kernel, kernel, stride, stride, dilation, dilation,
                                 pad,    pad,    pad,    pad,    {0}};
}

#endif

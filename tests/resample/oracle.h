/* The exact values of Quern's own arithmetic, in float64, written from docs/numerics.md alone. */
#ifndef QUERN_TESTS_RESIZE_ORACLE_H
#define QUERN_TESTS_RESIZE_ORACLE_H

#include "resample/trials.h"

/* An f64 array, requantized but neither rounded nor saturated. Taps of weight 0 count, so a NaN in
 * `src` reaches every output that it may. */
quern_tensor exact_resize(const struct trial *trial, const quern_tensor *src);

/* The nearest value of a dtype, ties to even; integers saturate. */
double nearest_in(quern_dtype dtype, double value);

/* Fails the test unless the best tier's result is as close to the exact one as is promised. */
void assert_accurate(const struct trial *trial, const quern_tensor *src);

void assert_same_on_every_tier(const struct trial *trial, const quern_tensor *src,
                               const quern_tensor *wanted);

#endif

/* Turns the fractions that an axis was placed with into the weights that a blend reads. */
#ifndef QUERN_FILTER_WEIGHTS_H
#define QUERN_FILTER_WEIGHTS_H

#include "filter/axis.h"

enum { DYADIC_BITS = 6 };

/* The fewest bits that hold every fraction exactly; over DYADIC_BITS if that many do not. */
int quern_fraction_bits(const struct axis *axis, const struct tap *taps);

/* Rewrites each weight in place, and drops the second taps that then count for nothing. */
void quern_encode_weights(enum blend blend, const struct axis *axis, int64_t channels,
                          struct tap *taps);

#endif

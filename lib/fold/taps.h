/* The taps that cover one position of an axis. */
#ifndef QUERN_FOLD_TAPS_H
#define QUERN_FOLD_TAPS_H

#include "unfold/geometry.h"

/* An axis, and the distance from one tap that covers a position to the next that does. That one
 * belongs to an earlier window. */
struct fold_axis {
    struct window_axis windows;
    int64_t tap_step, window_step;
    int64_t tap_stride, window_stride; /* bytes in the source */
};

struct covering_taps {
    int64_t count;
    int64_t offset, step; /* bytes in the source: to the first, and on to each next one */
    /* This many positions, a stride apart, have the same taps, each of the next window. */
    int64_t positions;
    /* This many neighbouring positions have the same windows, each with its next tap. */
    int64_t neighbours;
};

struct fold_axis quern_fold_axis(const struct window_axis *windows, int64_t tap_stride,
                                 int64_t window_stride);

/* In the order of the kernel's taps. */
struct covering_taps quern_covering_taps(const struct fold_axis *axis, int64_t position);

#endif

/* Where an unfold's windows lie, checked so that no position overflows. */
#ifndef QUERN_UNFOLD_GEOMETRY_H
#define QUERN_UNFOLD_GEOMETRY_H

#include "base/util.h"
#include "tensor/view.h"

/* Tap `k` of window `i` reads position `i * stride + k * dilation - pad`. A stride or dilation
 * that is never applied is 1. */
struct window_axis {
    int64_t size, pad;
    int64_t kernel, stride, dilation;
    int64_t windows;
};

struct window_grid {
    struct window_axis y, x;
    int64_t channels; /* of the unfolded tensor */
};

/* Checks `params`, which may be NULL, against a checked image: an unfold's source, or a fold's
 * destination. Messages call the other tensor `unfolded`. */
quern_status quern_unfold_windows(const struct view *image, const char *unfolded,
                                  const quern_unfold_params *params, struct window_grid *windows);

/* Checks that `unfolded` is what the windows of `image` fill. */
quern_status quern_check_unfolded(const struct view *image, const struct window_grid *windows,
                                  const struct view *unfolded);

/* The source's zero point in its dtype, repeated to fill 8 bytes. */
uint64_t quern_unfold_padding(const struct view *src);

static inline int64_t tap_position(const struct window_axis *axis, int64_t window, int64_t tap)
{
    return window * axis->stride + tap * axis->dilation - axis->pad;
}

/* Positions from the first tap of `count` neighbouring windows to the last. */
static inline int64_t window_span(const struct window_axis *axis, int64_t count)
{
    return (count - 1) * axis->stride + (axis->kernel - 1) * axis->dilation + 1;
}

static inline bool stays_inside(const struct window_axis *axis)
{
    return !axis->pad && window_span(axis, axis->windows) <= axis->size;
}

static inline int64_t common_divisor(int64_t a, int64_t b)
{
    while (b) {
        int64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

struct interval {
    int64_t begin, end;
};

/* Those i of [0, count) for which `first + i * step` lies in [0, size). */
static inline struct interval inside_interval(int64_t first, int64_t step, int64_t count,
                                              int64_t size)
{
    struct interval range = {0, count};
    if (first < 0)
        range.begin = min64(ceil_div(-first, step), count);
    if (first + (count - 1) * step >= size)
        range.end = first < size ? ceil_div(size - first, step) : 0;
    return range;
}

#endif

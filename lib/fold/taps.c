#include "fold/taps.h"

struct fold_axis quern_fold_axis(const struct window_axis *windows, int64_t tap_stride,
                                 int64_t window_stride)
{
    int64_t common = common_divisor(windows->stride, windows->dilation);
    return (struct fold_axis){*windows, windows->stride / common, windows->dilation / common,
                              tap_stride, window_stride};
}

/* The lowest tap that lies at `padded`, or -1. It tries windows or taps, whichever are further
 * apart, so never more than there are of the other. */
static int64_t first_tap(const struct window_axis *axis, int64_t padded)
{
    int64_t window = min64(padded / axis->stride, axis->windows - 1);
    int64_t within = padded - window * axis->stride;
    int64_t reach = min64((axis->kernel - 1) * axis->dilation, padded);
    if (axis->dilation <= axis->stride) {
        for (; within <= reach; within = saturating_add(within, axis->stride)) {
            if (within % axis->dilation == 0)
                return within / axis->dilation;
        }
        return -1;
    }
    for (int64_t tap = ceil_div(within, axis->dilation); tap <= reach / axis->dilation; tap++) {
        if ((padded - tap * axis->dilation) % axis->stride == 0)
            return tap;
    }
    return -1;
}

struct covering_taps quern_covering_taps(const struct fold_axis *axis, int64_t position)
{
    const struct window_axis *windows = &axis->windows;
    int64_t padded = position + windows->pad;
    int64_t tap = first_tap(windows, padded);
    if (tap < 0)
        return (struct covering_taps){.positions = 1, .neighbours = 1};
    int64_t window = (padded - tap * windows->dilation) / windows->stride;
    int64_t in_kernel = (windows->kernel - 1 - tap) / axis->tap_step + 1;
    struct covering_taps taps = {.count = min64(in_kernel, window / axis->window_step + 1),
                                 .offset = tap * axis->tap_stride + window * axis->window_stride,
                                 .positions = windows->windows - window,
                                 .neighbours = 1};
    if (taps.count > 1)
        taps.step = axis->tap_step * axis->tap_stride - axis->window_step * axis->window_stride;
    if (taps.count < in_kernel) /* until the next tap finds a window */
        taps.positions = min64(taps.positions, axis->window_step - window % axis->window_step);
    if (windows->dilation == 1) { /* until the earliest window ends, or the next one begins */
        taps.neighbours = windows->kernel - tap - (taps.count - 1) * windows->stride;
        if (window + 1 < windows->windows)
            taps.neighbours = min64(taps.neighbours, windows->stride - tap);
    }
    return taps;
}

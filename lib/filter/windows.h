/* The taps and weights of a convolution along one axis. */
#ifndef QUERN_FILTER_WINDOWS_H
#define QUERN_FILTER_WINDOWS_H

#include "base/arena.h"
#include "filter/arithmetic.h"

struct window_table {
    enum sum sum;
    int64_t group; /* 1, 2 or 4: windows start at multiples of it, if need be with weights of 0 */
    int64_t most_taps; /* that one window can have */
    struct window *windows;
    void *weights;
    int shift;
    /* Room for some windows' weights while the table is filled, which a small stack would lack. */
    double *exact;
    void *rounded;
};

/* The table's `sum` and `group` must be set. */
void quern_reserve_windows(const struct interpolation *interpolation, const struct axis *axis,
                           struct arena *arena, struct window_table *table);

/* `border` is the value of the taps outside the image, where the border is constant. */
void quern_fill_windows(const struct interpolation *interpolation, const struct axis *axis,
                        double border, struct window_table *table);

/* The cycles that filling a reserved table takes, within a factor of two or so. */
int64_t quern_windows_cost(const struct interpolation *interpolation, const struct axis *axis,
                           const struct window_table *table);

/* ---- For a framework's window_fn ---- */

/* A filter laid over one axis. */
struct axis_filter {
    const struct axis *axis;
    const struct filter_traits *traits;
    window_fn *rule;
    const struct weight_kernels *kernels;
    bool in_floats; /* the weights end up so, and not in fixed point */
    double cubic_a;
    bool exclude_outside;
    bool unchanged; /* each output is one pixel */
    struct ratio ratio;
    double step;     /* source pixels per output */
    double widening; /* how much antialiasing widens the filter */
};

struct axis_filter quern_filter_on(const struct interpolation *interpolation,
                                   const struct axis *axis);

/* In source pixels. */
static inline double window_width(const struct axis_filter *filter)
{
    return filter->traits->diameter * filter->widening;
}

/* Some neighbouring outputs' weights, before they are rounded. The loops over their lanes count in
 * ints and do not branch, so that the compiler vectorizes them. */
struct exact_windows {
    struct window_lanes in;
    uint32_t reach_border; /* bit k for lane k, which then has a border_weight */
    double border_weight[MOST_LANES];
    double largest_sum; /* on the way to an edge pixel's weight */
};

/* Of outputs from i on. The lanes and the room for their weights must be set: MOST_PLAIN_TAPS for
 * each, or the table's most_taps. */
void quern_windows_of(const struct axis_filter *filter, int64_t i, struct exact_windows *windows);

enum { MOST_PLAIN_TAPS = 4 };

/* Two or four taps around the pixel in `first`, and the fraction in `middle` beyond it. One outside
 * the image counts for the edge, or the border. */
void quern_windows_around(const struct axis_filter *filter, struct exact_windows *windows);

/* For windows that have their taps and their middles: weights that add up to 1. */
void quern_windows_weigh(const struct axis_filter *filter, struct ruler ruler,
                         struct window_lanes *windows);

/* For windows that have their taps: equal weights, that add up to the `total` of each. */
void quern_windows_share(struct window_lanes *windows);

/* Makes room for the longest. */
static inline void count_taps(struct window_lanes *windows)
{
    int32_t taps = 1;
    for (int k = 0; k < windows->lanes; k++)
        taps = windows->count[k] > taps ? windows->count[k] : taps;
    windows->taps = taps;
}

static inline double *weight_at(const struct window_lanes *windows, int64_t tap, int lane)
{
    return &windows->weights[tap * windows->lanes + lane];
}

static inline double within(double value, double low, double high)
{
    value = value > low ? value : low;
    return value < high ? value : high;
}

/* Rounds down, and stops at 0 and at `last`. */
static inline int32_t edge_at(double position, double last)
{
    return (int32_t)within(position, 0, last);
}

/* Gives a lane the taps [first, end), or at least the first. */
static inline void set_taps(struct window_lanes *windows, int lane, int32_t first, int32_t end)
{
    windows->first[lane] = first;
    windows->count[lane] = end - first > 1 ? end - first : 1;
}

#endif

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
    double *exact; /* room for one window's weights, while the table is filled */
};

/* The table's `sum` and `group` must be set. */
void quern_reserve_windows(const struct interpolation *interpolation, const struct axis *axis,
                           struct arena *arena, struct window_table *table);

/* `border` is the value of the taps outside the image, where the border is constant. */
void quern_fill_windows(const struct interpolation *interpolation, const struct axis *axis,
                        double border, struct window_table *table);

/* ---- For a framework's window_fn ---- */

/* A filter laid over one axis. */
struct axis_filter {
    const struct axis *axis;
    const struct filter_traits *traits;
    window_fn *rule;
    double cubic_a;
    bool exclude_outside;
    bool unchanged; /* each output is one pixel */
    struct ratio ratio;
    double step;     /* source pixels per output */
    double widening; /* how much antialiasing widens the filter */
};

struct axis_filter quern_filter_on(const struct interpolation *interpolation,
                                   const struct axis *axis);

/* One output's weights, before they are rounded. */
struct exact_window {
    int64_t first, count;
    double *weights;
    bool reaches_border;
    double border_weight;
    double largest_sum; /* on the way to an edge pixel's weight */
};

struct exact_window quern_window_of(const struct axis_filter *filter, int64_t i, double *weights);

/* Two or four taps around pixel `whole` and the fraction `t` beyond it. One outside the image
 * counts for the edge, or the border. */
void quern_window_around(const struct axis_filter *filter, int64_t whole, double t,
                         struct exact_window *window);

/* Makes the weights add up to 1. */
void quern_window_normalize(struct exact_window *window);

/* Turns the distances in `weights` into weights that add up to 1. */
void quern_window_weigh(const struct axis_filter *filter, struct exact_window *window);

static inline void single_tap(struct exact_window *window, int64_t index)
{
    window->first = index;
    window->count = 1;
    window->weights[0] = 1;
}

static inline void equal_taps(struct exact_window *window, int64_t first, int64_t end, double total)
{
    window->first = first;
    window->count = end - first;
    for (int64_t j = 0; j < window->count; j++)
        window->weights[j] = total / (double)window->count;
}

/* Rounds down, and stops at the ends of the axis. */
static inline int64_t edge_at(const struct axis *axis, double position)
{
    if (position <= 0)
        return 0;
    return position < (double)axis->n ? (int64_t)position : axis->n;
}

#endif

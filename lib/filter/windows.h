/* The taps and weights of a convolution along one axis. */
#ifndef QUERN_FILTER_WINDOWS_H
#define QUERN_FILTER_WINDOWS_H

#include "base/arena.h"
#include "filter/arithmetic.h"

struct window_table {
    bool paired;       /* windows must start at even pixels, if need be with a weight of 0 */
    int64_t most_taps; /* that one window can have */
    struct window *windows;
    void *weights;
    int shift;
    double *exact; /* room for one window's weights, while the table is filled */
};

void quern_reserve_windows(const struct interpolation *interpolation, const struct axis *axis,
                           struct arena *arena, struct window_table *table);

/* `border` is the value of the taps outside the image, where the border is constant. */
void quern_fill_windows(const struct interpolation *interpolation, const struct axis *axis,
                        double border, struct window_table *table);

#endif

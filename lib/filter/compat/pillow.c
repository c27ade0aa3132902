/* Pillow. Its releases 12 and 13 differ only in the order of the passes. */
#include "filter/compat/compat.h"

/* What `count` additions of `step` make of a position. Between two powers of two, every addition
 * but the first rounds alike, so a crop need not walk through all the outputs before it. */
static double add_repeatedly(double position, double step, int64_t count)
{
    while (count > 0) {
        double once = position + step;
        double twice = once + step;
        double gain = twice - once;
        if (count < 3 || ilogb(position) != ilogb(twice)) {
            position = once;
            count--;
            continue;
        }
        double room = ldexp(2, ilogb(twice)) - twice;
        int64_t more = gain > 0 ? clamp64((int64_t)(room / gain) - 1, 0, count - 2) : count - 2;
        position = twice + (double)more * gain;
        count -= 2 + more;
    }
    return position;
}

static void nearest_taps(const struct axis *axis, struct tap *taps)
{
    double step = axis_step(axis);
    double position = add_repeatedly(axis->offset + step * 0.5, step, axis->first);
    for (int64_t k = 0; k < axis->count; k++) {
        taps[k] = nearest_tap(axis, position);
        position += step;
    }
}

void quern_pillow_window(const struct axis_filter *filter, int64_t i, struct exact_window *window)
{
    const struct axis *axis = filter->axis;
    double reach = filter->traits->diameter * 0.5 * filter->widening;
    double squeeze = 1 / filter->widening;
    double middle = axis->offset + ((double)i + 0.5) * filter->step;
    window->first = min64(edge_at(axis, middle - reach + 0.5), axis->n - 1);
    window->count = max64(edge_at(axis, middle + reach + 0.5) - window->first, 1);
    for (int64_t j = 0; j < window->count; j++)
        window->weights[j] = ((double)(window->first + j) - middle + 0.5) * squeeze;
    quern_window_weigh(filter, window);
}

static bool horizontal_first_in_12(const struct geometry *geometry)
{
    return geometry->y.m >= geometry->y.n || geometry->y.n <= 100 * geometry->x.n;
}

static bool horizontal_first_in_13(const struct geometry *geometry)
{
    int64_t rows_lost = geometry->y.n - geometry->y.m;
    return rows_lost <= 0 || rows_lost <= 2 * (geometry->x.n - geometry->x.m);
}

static const struct arithmetic rows_12[] = {
    {NEAREST, ANY_DTYPE, ONLY_HALF_PIXEL, .taps = nearest_taps},
    {BILINEAR | BICUBIC | LANCZOS3 | BOX, U8, ONLY_HALF_PIXEL, ANTIALIASED | COPIES,
     .window = quern_pillow_window, .sum = SUM_FIXED22, .horizontal_first = horizontal_first_in_12},
};

static const struct arithmetic rows_13[] = {
    {NEAREST, ANY_DTYPE, ONLY_HALF_PIXEL, .taps = nearest_taps},
    {BILINEAR | BICUBIC | LANCZOS3 | BOX, U8, ONLY_HALF_PIXEL, ANTIALIASED | COPIES,
     .window = quern_pillow_window, .sum = SUM_FIXED22, .horizontal_first = horizontal_first_in_13},
};

const struct framework quern_pillow_12 = {"pillow", rows_12, COUNT_OF(rows_12),
                                          .always_antialiases = true, .boxes = BOXES_IN_FLOATS};
const struct framework quern_pillow_13 = {"pillow_13", rows_13, COUNT_OF(rows_13),
                                          .always_antialiases = true, .boxes = BOXES_IN_FLOATS};

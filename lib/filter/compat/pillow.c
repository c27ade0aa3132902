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

static void nearest_taps(const struct axis *axis, struct positions *positions)
{
    double step = axis_step(axis);
    double position = add_repeatedly(axis->offset + step * 0.5, step, axis->first);
    for (int64_t k = 0; k < axis->count; k++) {
        positions->pixel[k] = pixel_at(position);
        position += step;
    }
}

void quern_pillow_window(const struct axis_filter *filter, int32_t i, struct exact_windows *windows)
{
    const double n = (double)filter->axis->n;
    const double offset = filter->axis->offset;
    const double step = filter->step;
    const double reach = filter->traits->diameter * 0.5 * filter->widening;
    struct window_lanes *in = &windows->in;
    const int lanes = in->lanes;
    for (int k = 0; k < lanes; k++) {
        const double middle = in->middle[k] = offset + (i + k + 0.5) * step;
        set_taps(in, k, edge_at(middle - reach + 0.5, n - 1), edge_at(middle + reach + 0.5, n));
    }
    quern_windows_weigh(filter, (struct ruler){1, 0.5, 1 / filter->widening, 1}, in);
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

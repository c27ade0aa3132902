#include "filter/windows.h"

#include <assert.h>

enum { MOST_PLAIN_TAPS = 8 };

struct axis_filter quern_filter_on(const struct interpolation *interpolation,
                                   const struct axis *axis)
{
    const quern_resize_params *params = &interpolation->params;
    struct axis_filter filter = {.axis = axis,
                                 .traits = quern_filter_traits(params->filter),
                                 .rule = interpolation->arithmetic->window,
                                 .cubic_a = params->antialias ? -0.5 : -0.75,
                                 .exclude_outside = params->exclude_outside,
                                 .ratio = axis_ratio(axis)};
    if (params->cubic_coeff_a != 0)
        filter.cubic_a = params->cubic_coeff_a;
    filter.step = filter.ratio.step / filter.ratio.unit;
    filter.widening = params->antialias && filter.step > 1 ? filter.step : 1;
    if (axis->widening > 0)
        filter.widening = axis->widening;
    filter.unchanged = axis_keeps_size(axis) && filter.step == 1 && filter.widening == 1;
    return filter;
}

void quern_window_normalize(struct exact_window *window)
{
    double *restrict weights = window->weights;
    double total = 0;
    for (int64_t j = 0; j < window->count; j++)
        total += weights[j];
    for (int64_t j = 0; j < window->count && total != 0; j++)
        weights[j] /= total;
}

void quern_window_weigh(const struct axis_filter *filter, struct exact_window *window)
{
    filter->traits->weigh(window->weights, window->count, filter->cubic_a);
    quern_window_normalize(window);
}

void quern_window_around(const struct axis_filter *filter, int64_t whole, double t,
                         struct exact_window *window)
{
    const struct axis *axis = filter->axis;
    const int taps = filter->traits->diameter;
    const int before = taps / 2 - 1;
    double weights[MOST_PLAIN_TAPS];
    assert(taps <= MOST_PLAIN_TAPS);
    for (int j = 0; j < taps; j++)
        weights[j] = j - before - t;
    filter->traits->weigh(weights, taps, filter->cubic_a);
    window->first = clamp64(whole - before, 0, axis->n - 1);
    window->count = clamp64(whole + taps / 2, 0, axis->n - 1) - window->first + 1;
    for (int64_t j = 0; j < window->count; j++)
        window->weights[j] = 0;
    for (int j = 0; j < taps; j++) {
        int64_t inside = clamp64(whole - before + j, 0, axis->n - 1);
        if (axis->constant_border && inside != whole - before + j) {
            window->reaches_border = true;
            window->border_weight += weights[j];
        } else {
            double sum = window->weights[inside - window->first] += weights[j];
            window->largest_sum = sum > window->largest_sum ? sum : window->largest_sum;
        }
    }
}

struct exact_window quern_window_of(const struct axis_filter *filter, int64_t i, double *weights)
{
    struct exact_window window = {.weights = weights};
    if (filter->unchanged)
        single_tap(&window, (int64_t)filter->axis->offset + i);
    else
        filter->rule(filter, i, &window);
    return window;
}

#include "filter/windows.h"

#include <assert.h>

enum { MOST_PLAIN_TAPS = 8 };

static struct axis_filter filter_on(const struct interpolation *interpolation,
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

/* ---- One output's window ---- */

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

/* ---- The table ---- */

/* Taps -1 and `count` are there to fill a pair. */
static int32_t fixed_weight(const struct exact_window *window, int64_t j, int shift)
{
    if (j < 0 || j == window->count)
        return 0;
    return (int32_t)(window->weights[j] * (1 << shift) + copysign(0.5, window->weights[j]));
}

/* These two return the room that the weights took, in units of 4 bytes. */
static int64_t store_floats(const struct exact_window *window, float *to)
{
    for (int64_t j = 0; j < window->count; j++)
        to[j] = (float)window->weights[j];
    return window->count;
}

static int64_t store_fixed(enum sum sum, int shift, const struct exact_window *window, int64_t from,
                           int16_t *to)
{
    int16_t *words = to;
    for (int64_t j = from; j < window->count; j += 2) {
        int32_t first = fixed_weight(window, j, shift);
        int32_t second = fixed_weight(window, j + 1, shift);
        *words++ = (int16_t)first;
        *words++ = (int16_t)second;
        if (sum == SUM_FIXED22) {
            int8_t *highs = (int8_t *)words;
            highs[0] = highs[2] = (int8_t)((first + 32768) >> 16);
            highs[1] = highs[3] = (int8_t)((second + 32768) >> 16);
            words += 2;
        }
    }
    return (words - to) / 2;
}

/* One pair in the middle is never counted. */
static int32_t count_small_pairs(const int16_t *words, int64_t pairs)
{
    int64_t small = 0;
    while (2 * small + 2 < pairs && !words[4 * small + 2] && !words[4 * (pairs - small) - 2])
        small++;
    return (int32_t)small;
}

/* Puts the weights at `start` in the table, and returns the room that they took. */
static int64_t enter_window(enum sum sum, const struct exact_window *window, double border,
                            const struct window_table *table, struct window *entry, int64_t start)
{
    const int64_t filler = table->paired ? window->first % 2 : 0;
    void *weights = (int32_t *)table->weights + start;
    *entry = (struct window){.first = (int32_t)(window->first - filler),
                             .count = (int32_t)(window->count + filler),
                             .weights = (uint32_t)start};
    if (sum == SUM_FLOAT) {
        entry->bias = window->reaches_border ? (float)(window->border_weight * border) : -0.0F;
        return store_floats(window, weights);
    }
    int64_t room = store_fixed(sum, table->shift, window, -filler, weights);
    if (sum == SUM_FIXED22)
        entry->small_pairs = count_small_pairs(weights, (entry->count + 1) / 2);
    return room;
}

void quern_reserve_windows(const struct interpolation *interpolation, const struct axis *axis,
                           struct arena *arena, struct window_table *table)
{
    struct axis_filter filter = filter_on(interpolation, axis);
    table->most_taps = edge_at(axis, filter.traits->diameter * filter.widening + 2) + table->paired;
    /* A window that starts beyond the image has a single tap. */
    double inside = (double)axis->n / filter.widening + filter.traits->diameter;
    int64_t wide = filter.widening > 1 ? min64(axis->count, (int64_t)inside + 1) : axis->count;
    table->windows = arena_take(arena, axis->count, sizeof *table->windows);
    table->weights = arena_take(arena, wide * table->most_taps + 2 * axis->count, 4);
    table->exact = arena_take(arena, table->most_taps, sizeof *table->exact);
}

void quern_fill_windows(const struct interpolation *interpolation, const struct axis *axis,
                        double border, struct window_table *table)
{
    const struct arithmetic *arithmetic = interpolation->arithmetic;
    const struct axis_filter filter = filter_on(interpolation, axis);
    table->shift = arithmetic->shift ? arithmetic->shift(&filter, table->exact) : 22;
    int64_t used = 0;
    for (int64_t k = 0; k < axis->count; k++) {
        struct exact_window window = quern_window_of(&filter, axis->first + k, table->exact);
        used += enter_window(arithmetic->sum, &window, border, table, &table->windows[k], used);
    }
}

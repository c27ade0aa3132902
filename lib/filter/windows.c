#include "filter/windows.h"

#include <assert.h>

struct axis_filter quern_filter_on(const struct interpolation *interpolation,
                                   const struct axis *axis)
{
    const quern_resize_params *params = &interpolation->params;
    const struct ratio ratio = axis_ratio(axis);
    const double step = ratio.step / ratio.unit;
    const double antialiased = params->antialias && step > 1 ? step : 1;
    const double widening = axis->widening > 0 ? axis->widening : antialiased;
    const double usual_a = params->antialias ? -0.5 : -0.75;
    return (struct axis_filter){.axis = axis,
                                .traits = quern_filter_traits(params->filter),
                                .rule = interpolation->arithmetic->window,
                                .kernels = interpolation->kernels,
                                .in_floats = interpolation->sum == SUM_FLOAT,
                                .cubic_a =
                                    params->cubic_coeff_a != 0 ? params->cubic_coeff_a : usual_a,
                                .exclude_outside = params->exclude_outside,
                                .unchanged = axis_keeps_size(axis) && step == 1 && widening == 1,
                                .ratio = ratio,
                                .step = step,
                                .widening = widening};
}

static void weigh_by(const struct axis_filter *filter, enum curve curve, struct ruler ruler,
                     struct window_lanes *windows)
{
    filter->kernels->measure(windows, ruler);
    filter->kernels->weigh[curve](windows->weights, (int64_t)windows->taps * windows->lanes,
                                  filter->cubic_a);
}

/* libm's sines are needed only where a weight is next to a tie. */
void quern_windows_weigh(const struct axis_filter *filter, struct ruler ruler,
                         struct window_lanes *windows)
{
    count_taps(windows);
    if (filter->traits->curve == CURVE_LANCZOS3) {
        weigh_by(filter, CURVE_NEAR_LANCZOS3, ruler, windows);
        filter->kernels->normalize(windows);
        if (filter->kernels->round_alike(windows, filter->in_floats))
            return;
    }
    weigh_by(filter, filter->traits->curve, ruler, windows);
    filter->kernels->normalize(windows);
}

ALWAYS_INLINE void share_in_lanes(struct window_lanes *restrict windows, double *restrict weights,
                                  int lanes)
{
    double counts[MOST_LANES];
    double shares[MOST_LANES];
    for (int k = 0; k < lanes; k++) {
        counts[k] = windows->count[k];
        shares[k] = windows->total[k] / counts[k];
    }
    for (int32_t j = 0; j < windows->taps; j++, weights += lanes) {
        for (int k = 0; k < lanes; k++) {
            const double share = shares[k];
            weights[k] = j < counts[k] ? share : 0;
        }
    }
}

void quern_windows_share(struct window_lanes *windows)
{
    count_taps(windows);
    if (windows->lanes == 1)
        share_in_lanes(windows, windows->weights, 1);
    else
        share_in_lanes(windows, windows->weights, windows->lanes);
}

/* Moves the weights of a lane's taps outside the image to the edge, or the border. */
static void fold_edges(const struct axis *axis, struct exact_windows *windows, int lane)
{
    struct window_lanes *in = &windows->in;
    const int64_t first = in->first[lane];
    double weights[MOST_PLAIN_TAPS];
    for (int j = 0; j < in->taps; j++) {
        weights[j] = *weight_at(in, j, lane);
        *weight_at(in, j, lane) = 0;
    }
    set_taps(in, lane, (int32_t)clamp64(first, 0, axis->n - 1),
             (int32_t)clamp64(first + in->taps, 1, axis->n));
    windows->border_weight[lane] = 0;
    for (int j = 0; j < in->taps; j++) {
        const int64_t inside = clamp64(first + j, 0, axis->n - 1);
        if (axis->constant_border && inside != first + j) {
            windows->reach_border |= 1U << lane;
            windows->border_weight[lane] += weights[j];
        } else {
            const double sum = *weight_at(in, inside - in->first[lane], lane) += weights[j];
            windows->largest_sum = sum > windows->largest_sum ? sum : windows->largest_sum;
        }
    }
}

void quern_windows_around(const struct axis_filter *filter, struct exact_windows *windows)
{
    struct window_lanes *in = &windows->in;
    const int lanes = in->lanes;
    const int taps = in->taps = filter->traits->diameter;
    const int before = taps / 2 - 1;
    assert(taps <= MOST_PLAIN_TAPS);
    for (int k = 0; k < lanes; k++) {
        in->first[k] -= before;
        in->count[k] = taps;
    }
    for (int j = 0; j < taps; j++) {
        double *restrict distances = weight_at(in, j, 0);
        for (int k = 0; k < lanes; k++)
            distances[k] = j - before - in->middle[k];
    }
    filter->kernels->weigh[filter->traits->curve](in->weights, (int64_t)taps * lanes,
                                                  filter->cubic_a);
    int k = 0;
    for (; k < lanes && in->first[k] < 0; k++)
        fold_edges(filter->axis, windows, k);
    for (int last = lanes - 1; last >= k && in->first[last] + taps > filter->axis->n; last--)
        fold_edges(filter->axis, windows, last);
}

void quern_windows_of(const struct axis_filter *filter, int64_t i, struct exact_windows *windows)
{
    struct window_lanes *in = &windows->in;
    windows->reach_border = 0;
    windows->largest_sum = 0;
    if (!filter->unchanged) {
        filter->rule(filter, (int32_t)i, windows);
        return;
    }
    const int32_t first = (int32_t)((int64_t)filter->axis->offset + i);
    const int lanes = in->lanes;
    in->taps = 1;
    for (int k = 0; k < lanes; k++) {
        in->first[k] = first + k;
        in->count[k] = 1;
        in->weights[k] = 1;
    }
}

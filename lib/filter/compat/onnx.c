/* ONNX's Resize, as its operator set 19 defines it, at exact positions and in Quern's own sums. */
#include <inttypes.h>

#include "base/status.h"
#include "filter/compat/compat.h"

/* ---- Coordinates ---- */

/* The region's ends are aligned corners. A single output lies halfway between them. */
static quern_status map_region(double start, double end, struct axis *axis)
{
    const double farthest = 0x1p24;
    const double last = (double)(axis->n - 1);
    if (!(fabs(start) <= farthest && fabs(end) <= farthest))
        return FAIL(QUERN_INVALID_ARGUMENT,
                    "box runs from %g to %g %s; for tf_crop_and_resize its edges are fractions of "
                    "the image, within %.0f of 0",
                    start, end, axis->vertical ? "down" : "across", farthest);
    if (axis->m == 1)
        start = end = (start + end) / 2;
    axis->coords = QUERN_ALIGN_CORNERS;
    axis->reversed = start > end;
    axis->offset = fmin(start, end) * last;
    axis->span = fmax(start, end) * last - axis->offset + 1;
    axis_narrow(axis, axis_outputs_before(axis, 0),
                axis_outputs_before(axis, nextafter(last, INFINITY)));
    return QUERN_OK;
}

/* ONNX derives the size from the factor. Holding callers to that keeps the tables linear. */
static quern_status check_factor(const struct axis *axis)
{
    const double scaled = axis->factor * (double)axis->n;
    const char *side = axis->vertical ? "h" : "w";
    if (axis->factor == 0 || (scaled >= 0.25 && fabs(scaled - (double)axis->m) < 2))
        return QUERN_OK;
    return FAIL(QUERN_INVALID_ARGUMENT,
                "scale_%s is %g, which takes %s %" PRId64
                " to %.10g; for compat onnx that must round to dst.%s, %" PRId64,
                side, axis->factor, side, axis->n, scaled, side, axis->m);
}

static quern_status map_axis(const quern_resize_params *params, struct axis *axis)
{
    TRY(check_factor(axis));
    const double n = (double)axis->n;
    const double m = (double)axis->m;
    if (axis->factor * n == m)
        axis->factor = 0;
    /* The filter follows the scale, even where corners or a region space the outputs otherwise. */
    const double step = axis->factor > 0 ? 1 / axis->factor : n / m;
    axis->widening = params->antialias && step > 1 ? step : 1;
    axis->nearest_mode = params->nearest_mode;
    switch (params->coords) {
    case QUERN_TF_CROP_AND_RESIZE:
        axis->factor = 0;
        return axis->vertical ? map_region(params->box.top, params->box.bottom, axis)
                              : map_region(params->box.left, params->box.right, axis);
    case QUERN_ALIGN_CORNERS: axis->factor = 0; break;
    case QUERN_PYTORCH_HALF_PIXEL:
        axis->coords = m > 1 ? QUERN_HALF_PIXEL : QUERN_ASYMMETRIC;
        break;
    case QUERN_HALF_PIXEL_SYMMETRIC:
        axis->coords = QUERN_HALF_PIXEL;
        axis->offset = axis->factor > 0 ? (n - m / axis->factor) / 2 : 0;
        break;
    default: break;
    }
    return QUERN_OK;
}

/* ---- Taps and windows ---- */

/* Rounding to the nearest is rounding up or down, from half a pixel away. */
static void nearest_taps(const struct axis *axis, struct positions *positions)
{
    const quern_nearest_mode mode = axis->nearest_mode;
    const bool down = mode == QUERN_NEAREST_FLOOR || mode == QUERN_NEAREST_ROUND_PREFER_CEIL;
    struct ratio ratio = axis_ratio(axis);
    if (mode != QUERN_NEAREST_FLOOR && mode != QUERN_NEAREST_CEIL)
        ratio.start += down ? ratio.unit / 2 : -ratio.unit / 2;
    quern_own_round_positions(*axis, ratio, !down, positions);
}

/* The weight of the taps [first, end), which lie outside the image. */
static double weight_outside(const struct axis_filter *filter, double position, int64_t first,
                             int64_t end)
{
    double total = 0;
    for (int64_t j = first; j < end && !filter->exclude_outside; j++) {
        double weight = ((double)j - position) / filter->widening;
        filter->kernels->weigh[filter->traits->curve](&weight, 1, filter->cubic_a);
        total += weight;
    }
    return total;
}

/* The first tap of a window, and the first beyond it. They may lie outside the image. */
static inline double first_tap_of(double position, double reach)
{
    const double whole = nearest_whole(position - reach);
    return whole + (whole > position - reach ? 0 : 1);
}

static inline double end_tap_of(double position, double reach)
{
    const double whole = nearest_whole(position + reach);
    return whole + (whole < position + reach ? 1 : 0);
}

/* Adds a lane's taps outside the image to those at its edges. */
static void fold_edges(const struct axis_filter *filter, double reach, struct window_lanes *in,
                       int k)
{
    const int64_t n = filter->axis->n;
    const int64_t first = (int64_t)first_tap_of(in->middle[k], reach);
    const int64_t end = (int64_t)end_tap_of(in->middle[k], reach);
    if (first >= n - 1 || end <= 1) {
        set_taps(in, k, end <= 1 ? 0 : (int32_t)n - 1, 0);
        *weight_at(in, 0, k) = 1;
        return;
    }
    *weight_at(in, 0, k) += weight_outside(filter, in->middle[k], first, 0);
    *weight_at(in, in->count[k] - 1, k) += weight_outside(filter, in->middle[k], n, end);
}

static void window(const struct axis_filter *filter, int32_t i, struct exact_windows *windows)
{
    const struct axis axis = *filter->axis;
    const struct ratio ratio = filter->ratio;
    const double n = (double)axis.n;
    const double reach = filter->traits->diameter * 0.5 * filter->widening;
    struct window_lanes *in = &windows->in;
    const int lanes = in->lanes;
    for (int k = 0; k < lanes; k++) {
        const double position = in->middle[k] = axis_position(&axis, ratio, i + k);
        set_taps(in, k, edge_at(first_tap_of(position, reach), n - 1),
                 edge_at(end_tap_of(position, reach), n));
    }
    count_taps(in);
    filter->kernels->measure(in, (struct ruler){1, 0, 1, filter->widening});
    filter->kernels->weigh[filter->traits->curve](in->weights, (int64_t)in->taps * lanes,
                                                  filter->cubic_a);
    for (int k = 0; k < lanes; k++) {
        if (in->first[k] == 0 || in->first[k] + in->count[k] == axis.n)
            fold_edges(filter, reach, in, k);
    }
    filter->kernels->normalize(in);
}

/* Where no axis shrinks, antialiasing changes nothing. */
static quern_status specialize(struct interpolation *interpolation, const struct geometry *geometry)
{
    if (interpolation->params.filter == QUERN_BILINEAR && geometry->y.widening == 1 &&
        geometry->x.widening == 1)
        quern_become_bilinear(interpolation, geometry->dtype);
    else
        quern_own_try_fixed_point(interpolation, geometry);
    return QUERN_OK;
}

#define ALL_COORDS (1U << COORDS_COUNT) - 2, QUERN_HALF_PIXEL

/* Float sums have no bits to spare for requantizing 16. */
enum { WIDE = SCALES | COPIES_UNSCALED, ONNX = WIDE | REQUANTIZES };

/* clang-format off */
static const struct arithmetic rows[] = {
    {NEAREST, ANY_DTYPE, ALL_COORDS, ONNX,
     .taps = nearest_taps, .adjust = quern_own_widen_blend},
    {BILINEAR, U8 | I8, ALL_COORDS, ONNX,
     .taps = quern_own_bilinear_taps, .blend = BLEND_Q6, .dyadic = BLEND_DYADIC_UP,
     .adjust = quern_own_widen_blend},
    {BILINEAR, FLOATS | U16 | I16, ALL_COORDS, ONNX,
     .taps = quern_own_bilinear_taps, .blend = BLEND_FLOAT, .adjust = quern_own_widen_blend},
    {BILINEAR, I32, ALL_COORDS, ONNX,
     .taps = quern_own_bilinear_taps, .blend = BLEND_FLOAT64, .adjust = quern_own_widen_blend},
    {BICUBIC, FLOATS | U8 | I8, ALL_COORDS, ONNX,
     .window = window, .horizontal_first = quern_own_horizontal_first,
     .adjust = quern_own_widen_blend, .specialize = specialize},
    {BICUBIC, U16, ALL_COORDS, WIDE,
     .window = window, .horizontal_first = quern_own_horizontal_first},
    {BILINEAR | BICUBIC, FLOATS | U8 | I8, ALL_COORDS, ONNX | ANTIALIASED,
     .window = window, .horizontal_first = quern_own_horizontal_first,
     .adjust = quern_own_widen_blend, .specialize = specialize},
    {BILINEAR | BICUBIC, U16, ALL_COORDS, WIDE | ANTIALIASED,
     .window = window, .horizontal_first = quern_own_horizontal_first,
     .specialize = specialize},
};
/* clang-format on */

const struct framework quern_onnx = {"onnx",
                                     rows,
                                     COUNT_OF(rows),
                                     .premultiplies_in_floats = true,
                                     .round_size = floor,
                                     .map_axis = map_axis,
                                     .cubic_a = -0.75};

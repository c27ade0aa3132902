/* Quern's own arithmetic: exact positions, and results within the bounds of docs/numerics.md. */
#include "base/dtype.h"
#include "filter/compat/compat.h"

/* The pixel at or before output i, and the fraction beyond it. Both stop `margin` pixels outside
 * the image. */
static inline int64_t exact_position(const struct axis *axis, struct ratio ratio, int64_t i,
                                     int64_t margin, double *t)
{
    double above = (double)i * ratio.step + ratio.start;
    double position = axis_locate(axis, above / ratio.unit);
    *t = 0;
    if (position <= (double)-margin)
        return -margin;
    if (position >= (double)(axis->n - 1 + margin))
        return axis->n - 1 + margin;
    int64_t whole = (int64_t)position;
    if (position == (double)whole)
        return whole;
    whole -= position < 0;
    double rest = (above - ((double)whole - axis->offset) * ratio.unit) / ratio.unit;
    *t = rest < 0 ? 0 : rest < 1 ? rest : 1; /* a scale factor's rounding may stray outside */
    return whole;
}

/* These work on a copy of the axis, which a store to `taps` cannot be thought to change. */
void quern_own_bilinear_taps(const struct axis *shared, struct tap *taps)
{
    const struct axis copy = *shared;
    const struct axis *axis = &copy;
    struct ratio ratio = axis_ratio(axis);
    for (int64_t k = 0; k < axis->count; k++) {
        double t = 0;
        int64_t whole = exact_position(axis, ratio, axis->first + k, axis->constant_border, &t);
        taps[k] = tap_from(axis, whole, t);
    }
}

void quern_own_nearest_taps(const struct axis *shared, struct tap *taps)
{
    const struct axis copy = *shared;
    const struct axis *axis = &copy;
    struct ratio ratio = axis_ratio(axis);
    /* Half a pixel on, a half-pixel position starts at half a step, without a rounding. */
    if (axis->coords != QUERN_ASYMMETRIC)
        ratio.start = axis->coords == QUERN_HALF_PIXEL ? ratio.step / 2 : ratio.unit / 2;
    for (int64_t k = 0; k < axis->count; k++) {
        double above = (double)(axis->first + k) * ratio.step + ratio.start;
        taps[k] = nearest_tap(axis, axis_locate(axis, above / ratio.unit));
    }
}

/* Requantizing magnifies a blend's error, so it may need a wider one to stay within 0.53. */
void quern_own_widen_blend(const struct interpolation *interpolation,
                           const struct geometry *geometry, struct blending *blending)
{
    bool floats_do = dtype_bytes(geometry->dtype) == 1 && blending->constants.gain <= 256;
    if (interpolation->requantizes)
        blending->blend = floats_do ? BLEND_FLOAT : BLEND_FLOAT64;
}

void quern_own_window(const struct axis_filter *filter, int64_t i, struct exact_window *window)
{
    double t = 0;
    int64_t margin = filter->traits->diameter / 2 + 1;
    int64_t whole = exact_position(filter->axis, filter->ratio, i, margin, &t);
    quern_window_around(filter, whole, t, window);
}

/* The first tap beyond one end of output i's window: `halves` of the filter's units from its
 * middle. `above` is a whole number even with a scale factor, so only the division can round. */
static int64_t exact_edge(const struct axis_filter *filter, int64_t i, int halves)
{
    struct ratio ratio = filter->ratio;
    bool shrinks = ratio.step > ratio.unit;
    double above = (double)(2 * i + 1 + (shrinks ? halves : 0)) * (ratio.step / 2);
    double pixels = 0.5 * (1 + (shrinks ? 0 : halves));
    return edge_at(filter->axis, axis_locate(filter->axis, above / ratio.unit + pixels));
}

/* Pillow's window in whole numbers, so that no rounding decides which side of a box a tap is on. */
void quern_own_antialiased_window(const struct axis_filter *filter, int64_t i,
                                  struct exact_window *window)
{
    const struct axis *axis = filter->axis;
    const int diameter = filter->traits->diameter;
    struct ratio ratio = filter->ratio;
    double width = ratio.step > ratio.unit ? ratio.step : ratio.unit;
    double middle = (double)i * ratio.step + ratio.start + axis->offset * ratio.unit;
    /* Sizes that disagree with a scale factor can put an output so far beyond the last pixel that
     * its weights would vanish or cancel. */
    if (exact_edge(filter, i, -1) == axis->n) {
        single_tap(window, axis->n - 1);
        return;
    }
    window->first = exact_edge(filter, i, -diameter);
    window->count = max64(exact_edge(filter, i, diameter) - window->first, 1);
    /* The edges have settled which taps a box holds. */
    for (int64_t j = 0; j < window->count; j++)
        window->weights[j] =
            diameter == 1 ? 0 : ((double)(window->first + j) * ratio.unit - middle) / width;
    quern_window_weigh(filter, window);
}

/* Each pixel weighs as much as lies in the output's footprint. */
void quern_own_area_window(const struct axis_filter *filter, int64_t i, struct exact_window *window)
{
    const struct axis *axis = filter->axis;
    const struct ratio ratio = filter->ratio;
    const double begin = axis_locate(axis, (double)i * ratio.step / ratio.unit);
    const double end =
        fmin(axis_locate(axis, (double)(i + 1) * ratio.step / ratio.unit), (double)axis->n);
    window->first = min64(edge_at(axis, begin), axis->n - 1);
    window->count = (int64_t)ceil(end) - window->first;
    if (window->count <= 1) {
        single_tap(window, window->first);
        return;
    }
    equal_taps(window, window->first, window->first + window->count,
               (double)window->count / (end - begin));
    window->weights[0] *= (double)(window->first + 1) - begin;
    window->weights[window->count - 1] *= end - (double)(window->first + window->count - 1);
}

/* ---- Cheaper ways to the same bounds ---- */

static bool halves(const struct axis *axis)
{
    const struct ratio ratio = axis_ratio(axis);
    return ratio.step == 2 * ratio.unit && axis->offset == floor(axis->offset);
}

/* Rounding a weight errs by up to 2^-15 of the largest. While each output's footprint lies on the
 * image, the largest times the taps stays below 10, and the two passes lose under a quarter of a
 * level. The vertical one has at most 16 bits, and so a limit on its taps. */
static bool suits_fixed_point(const struct interpolation *interpolation, const struct axis *axis)
{
    const struct axis_filter filter = quern_filter_on(interpolation, axis);
    const double most_taps = 56;
    return filter.traits->diameter * filter.widening < most_taps && !axis->constant_border &&
           axis->factor == 0 && (filter.widening == 1 || axis->coords == QUERN_HALF_PIXEL) &&
           filter.cubic_a >= -1 && filter.cubic_a <= 0;
}

/* A band of bytes needs that many rows to be full. */
void quern_own_try_fixed_point(struct interpolation *interpolation, const struct geometry *geometry)
{
    const struct axis *y = &geometry->y;
    const struct axis *x = &geometry->x;
    if (geometry->dtype == QUERN_U8 && !interpolation->requantizes && y->span >= 32 &&
        suits_fixed_point(interpolation, y) && suits_fixed_point(interpolation, x))
        interpolation->sum = SUM_TO_Q6;
}

static quern_status specialize(struct interpolation *interpolation, const struct geometry *geometry)
{
    const quern_filter filter = interpolation->params.filter;
    if ((filter == QUERN_BOX || filter == QUERN_AREA) && halves(&geometry->y) &&
        halves(&geometry->x))
        quern_become_bilinear(interpolation, geometry->dtype);
    else if (filter != QUERN_AREA) /* whose bound is tighter */
        quern_own_try_fixed_point(interpolation, geometry);
    return QUERN_OK;
}

/* The horizontal pass costs more, so it gets the fewer rows. */
bool quern_own_horizontal_first(const struct geometry *geometry)
{
    return axis_enlarges(&geometry->y);
}

/* Float sums have no bits to spare for requantizing 16. */
enum { WIDE = SCALES | COPIES_UNSCALED, OWN = WIDE | REQUANTIZES };

#define OWN_CONVOLUTION                                                                            \
    .horizontal_first = quern_own_horizontal_first, .adjust = quern_own_widen_blend,               \
    .specialize = specialize

/* clang-format off */
static const struct arithmetic rows[] = {
    {NEAREST, ANY_DTYPE, ANY_COORDS, OWN | BORDERS,
     .taps = quern_own_nearest_taps, .adjust = quern_own_widen_blend},
    {BILINEAR, U8 | I8, ANY_COORDS, OWN | BORDERS,
     .taps = quern_own_bilinear_taps, .blend = BLEND_Q6, .dyadic = BLEND_DYADIC_UP,
     .adjust = quern_own_widen_blend},
    {BILINEAR, FLOATS | U16 | I16, ANY_COORDS, OWN | BORDERS,
     .taps = quern_own_bilinear_taps, .blend = BLEND_FLOAT, .adjust = quern_own_widen_blend},
    {BILINEAR, I32, ANY_COORDS, OWN | BORDERS,
     .taps = quern_own_bilinear_taps, .blend = BLEND_FLOAT64, .adjust = quern_own_widen_blend},
    {BICUBIC, FLOATS | U8 | I8, ANY_COORDS, OWN | BORDERS,
     .window = quern_own_window, OWN_CONVOLUTION},
    {BILINEAR | BICUBIC | LANCZOS3 | BOX, FLOATS | U8 | I8, ONLY_HALF_PIXEL, OWN | ANTIALIASED,
     .window = quern_own_antialiased_window, OWN_CONVOLUTION},
    {AREA, FLOATS | U8 | I8, ONLY_HALF_PIXEL, OWN | ANTIALIASED,
     .window = quern_own_area_window, OWN_CONVOLUTION},
    {BICUBIC, U16, ANY_COORDS, WIDE | BORDERS,
     .window = quern_own_window, OWN_CONVOLUTION},
    {BILINEAR | BICUBIC | LANCZOS3 | BOX, U16, ONLY_HALF_PIXEL, WIDE | ANTIALIASED,
     .window = quern_own_antialiased_window, OWN_CONVOLUTION},
    {AREA, U16, ONLY_HALF_PIXEL, WIDE | ANTIALIASED,
     .window = quern_own_area_window, OWN_CONVOLUTION},
};
/* clang-format on */

const struct framework quern_own = {"none",
                                    rows,
                                    COUNT_OF(rows),
                                    .boxes = BOXES_EXACT,
                                    .premultiplies_in_floats = true,
                                    .round_size = floor};

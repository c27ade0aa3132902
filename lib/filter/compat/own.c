/* Quern's own arithmetic: exact positions, and results within the bounds of docs/numerics.md. */
#include "base/dtype.h"
#include "filter/compat/compat.h"

/* The pixel at or before output i, and the fraction beyond it. Both stop `margin` pixels outside
 * the image. */
ALWAYS_INLINE int32_t exact_position(const struct axis *axis, struct ratio ratio, int32_t i,
                                     int32_t margin, double *t)
{
    const double above = i * ratio.step + ratio.start;
    const double position =
        within(axis_locate(axis, above / ratio.unit), -margin, (double)(axis->n - 1 + margin));
    const double nearest = nearest_whole(position);
    const double whole = nearest - (nearest > position ? 1 : 0);
    const double rest = (above - (whole - axis->offset) * ratio.unit) / ratio.unit;
    *t = position == whole ? 0 : within(rest, 0, 1); /* a scale factor's rounding may stray */
    return (int32_t)whole;
}

/* Rounds a quotient down without dividing, where whole sizes rule. `above` is then a multiple of a
 * half, and the quotient is under 2^25, so the product errs by less than the quarter that is added.
 */
static inline int32_t whole_quotient(double above, double reciprocal)
{
    return (int32_t)((above + 0.25) * reciprocal);
}

/* What exact_position() gives, with one division. Positions count from the margin. */
static void whole_size_positions(const struct axis *axis, int32_t margin, int32_t *restrict pixels,
                                 double *restrict t)
{
    const struct ratio ratio = axis_ratio(axis);
    const double start = ratio.start + (axis->offset + margin) * ratio.unit;
    const double last = (double)(axis->n - 1 + 2 * (int64_t)margin) * ratio.unit;
    const double reciprocal = 1 / ratio.unit;
    for (int k = 0; k < (int)axis->count; k++) {
        const double above = within(output_index(axis, k) * ratio.step + start, 0, last);
        const int32_t whole = whole_quotient(above, reciprocal);
        pixels[k] = whole - margin;
        t[k] = (above - whole * ratio.unit) / ratio.unit;
    }
}

/* Of the wanted outputs. */
static void exact_positions(struct axis axis, int32_t margin, int32_t *restrict pixels,
                            double *restrict t)
{
    if (axis_has_whole_sizes(&axis)) {
        whole_size_positions(&axis, margin, pixels, t);
        return;
    }
    const struct ratio ratio = axis_ratio(&axis);
    for (int k = 0; k < (int)axis.count; k++)
        pixels[k] = exact_position(&axis, ratio, output_index(&axis, k), margin, &t[k]);
}

void quern_own_bilinear_taps(const struct axis *axis, struct positions *positions)
{
    exact_positions(*axis, axis->constant_border, positions->pixel, positions->t);
}

/* It takes a copy of the axis, which a store to `positions` cannot be thought to change. */
void quern_own_round_positions(struct axis axis, struct ratio ratio, bool up,
                               struct positions *positions)
{
    if (axis_has_whole_sizes(&axis)) {
        /* No position reaches -1, and truncating takes those below 0 to the edge. */
        const double start = ratio.start + axis.offset * ratio.unit + (up ? ratio.unit - 0.5 : 0);
        const double reciprocal = 1 / ratio.unit;
        for (int k = 0; k < (int)axis.count; k++)
            positions->pixel[k] =
                whole_quotient(output_index(&axis, k) * ratio.step + start, reciprocal);
        return;
    }
    for (int k = 0; k < (int)axis.count; k++) {
        const double above = output_index(&axis, k) * ratio.step + ratio.start;
        const double position = within(axis_locate(&axis, above / ratio.unit), 0, (double)axis.n);
        const double whole = (int32_t)position;
        positions->pixel[k] = (int32_t)(whole + (whole < position ? (double)up : 0));
    }
}

void quern_own_nearest_taps(const struct axis *axis, struct positions *positions)
{
    struct ratio ratio = axis_ratio(axis);
    /* Half a pixel on, a half-pixel position starts at half a step, without a rounding. */
    if (axis->coords != QUERN_ASYMMETRIC)
        ratio.start = axis->coords == QUERN_HALF_PIXEL ? ratio.step / 2 : ratio.unit / 2;
    quern_own_round_positions(*axis, ratio, false, positions);
}

/* Requantizing magnifies a blend's error, so it may need a wider one to stay within 0.53. */
void quern_own_widen_blend(const struct interpolation *interpolation,
                           const struct geometry *geometry, struct blending *blending)
{
    bool floats_do = dtype_bytes(geometry->dtype) == 1 && blending->constants.gain <= 256;
    if (interpolation->requantizes)
        blending->blend = floats_do ? BLEND_FLOAT : BLEND_FLOAT64;
}

void quern_own_window(const struct axis_filter *filter, int32_t i, struct exact_windows *windows)
{
    struct axis axis = *filter->axis;
    axis.first = i;
    axis.count = windows->in.lanes;
    exact_positions(axis, filter->traits->diameter / 2 + 1, windows->in.first, windows->in.middle);
    quern_windows_around(filter, windows);
}

/* For outputs from i on, the first tap beyond one end of the window: `halves` of the filter's units
 * from its middle. `above` is a whole number even with a scale factor, so only the division can
 * round. */
static void exact_edges(const struct axis_filter *filter, int32_t i, int count, int halves,
                        int32_t *restrict edges)
{
    const struct axis axis = *filter->axis;
    const struct ratio ratio = filter->ratio;
    const bool shrinks = ratio.step > ratio.unit;
    const int32_t first = 2 * i + 1 + (shrinks ? halves : 0);
    const double pixels = 0.5 * (1 + (shrinks ? 0 : halves));
    for (int k = 0; k < count; k++) {
        const double above = (first + 2 * k) * (ratio.step / 2);
        edges[k] = edge_at(axis_locate(&axis, above / ratio.unit + pixels), (double)axis.n);
    }
}

/* Sizes that disagree with a scale factor can put an output so far beyond the last pixel that its
 * weights would vanish or cancel. */
static bool lies_beyond(const struct axis_filter *filter, int32_t i)
{
    int32_t edge = 0;
    exact_edges(filter, i, 1, -1, &edge);
    return edge == filter->axis->n;
}

/* Pillow's window in whole numbers, so that no rounding decides which side of a box a tap is on. */
void quern_own_antialiased_window(const struct axis_filter *filter, int32_t i,
                                  struct exact_windows *windows)
{
    const struct axis axis = *filter->axis;
    const struct ratio ratio = filter->ratio;
    const int diameter = filter->traits->diameter;
    struct window_lanes *in = &windows->in;
    const int lanes = in->lanes;
    exact_edges(filter, i, lanes, -diameter, in->first);
    exact_edges(filter, i, lanes, diameter, in->count);
    for (int k = 0; k < lanes; k++) {
        set_taps(in, k, in->first[k], in->count[k]);
        in->middle[k] = (i + k) * ratio.step + ratio.start + axis.offset * ratio.unit;
    }
    for (int k = lanes - 1; k >= 0 && lies_beyond(filter, i + k); k--) {
        set_taps(in, k, (int32_t)axis.n - 1, (int32_t)axis.n);
        in->middle[k] = in->first[k] * ratio.unit;
    }
    /* The edges have settled which taps a box holds. */
    const struct ruler ruler = {ratio.unit, 0, diameter > 1, fmax(ratio.step, ratio.unit)};
    quern_windows_weigh(filter, ruler, in);
}

/* Each pixel weighs as much as lies in the output's footprint. */
void quern_own_area_window(const struct axis_filter *filter, int32_t i,
                           struct exact_windows *windows)
{
    const struct axis axis = *filter->axis;
    const struct ratio ratio = filter->ratio;
    const double n = (double)axis.n;
    struct window_lanes *in = &windows->in;
    const int lanes = in->lanes;
    double edges[MOST_LANES + 1];
    for (int k = 0; k <= lanes; k++)
        edges[k] = within(axis_locate(&axis, (i + k) * ratio.step / ratio.unit), 0, n);
    for (int k = 0; k < lanes; k++) {
        const double end = edges[k + 1];
        const double whole = nearest_whole(end);
        set_taps(in, k, edge_at(edges[k], n - 1), (int32_t)(whole + (whole < end ? 1 : 0)));
        in->total[k] = in->count[k] / (end - edges[k] + 0x1p-200); /* not 0 beyond the image */
    }
    quern_windows_share(in);
    for (int k = 0; k < lanes; k++) {
        const int32_t last = in->count[k] - 1;
        *weight_at(in, 0, k) *= in->first[k] + 1 - edges[k];
        *weight_at(in, last, k) *= edges[k + 1] - (in->first[k] + last);
        if (!last)
            *weight_at(in, 0, k) = 1;
    }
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
    return window_width(&filter) < most_taps && !axis->constant_border && axis->factor == 0 &&
           (filter.widening == 1 || axis->coords == QUERN_HALF_PIXEL) && filter.cubic_a >= -1 &&
           filter.cubic_a <= 0;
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

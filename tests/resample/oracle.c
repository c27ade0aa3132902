#include "resample/oracle.h"

#include <inttypes.h>
#include <math.h>

#include "simd/tiers.h"

/* Of pixels `first` and up, some of which may lie outside the image. None if extrapolated. */
struct taps {
    int64_t first, count;
    double *weights;
};

/* A position, and the step to the next, over one denominator: exact where the sizes rule. */
struct position {
    double above, step, below;
};

/* The part of an axis that is resized. */
struct extent {
    double begin, length;
};

static struct position position_of(quern_coords coords, struct extent extent, int64_t m,
                                   double factor, int64_t i)
{
    double in = factor > 0 ? 1 : extent.length;
    double out = factor > 0 ? factor : (double)m;
    struct position p = {(double)(2 * i + 1) * in - out, 2 * in, 2 * out};
    if (coords == QUERN_ALIGN_CORNERS)
        p = (struct position){(double)i * fmax(extent.length - 1, 0), 0, (double)max64(m - 1, 1)};
    if (coords == QUERN_ASYMMETRIC)
        p = (struct position){(double)i * in, in, out};
    p.above += extent.begin * p.below;
    return p;
}

static double kernel(quern_filter filter, double u, double a)
{
    double t = fabs(u);
    switch (filter) {
    case QUERN_NEAREST: return 1;
    case QUERN_BOX: return u > -0.5 && u <= 0.5;
    case QUERN_BILINEAR: return fmax(1 - t, 0);
    case QUERN_BICUBIC:
        return t < 1   ? (a + 2) * t * t * t - (a + 3) * t * t + 1
               : t < 2 ? a * (t - 1) * (t - 2) * (t - 2)
                       : 0;
    default:
        return t == 0 ? 1 : t < 3 ? 3 * sin(M_PI * t) * sin(M_PI * t / 3) / pow(M_PI * t, 2) : 0;
    }
}

static bool antialiases(const quern_resize_params *params)
{
    return params->filter != QUERN_NEAREST &&
           (params->antialias || params->filter == QUERN_LANCZOS3 || params->filter == QUERN_BOX ||
            params->filter == QUERN_AREA);
}

static struct taps taps_at(const quern_resize_params *params, struct position p, int64_t n)
{
    static const double radii[] = {
        [QUERN_BOX] = 0.5, [QUERN_BILINEAR] = 1, [QUERN_BICUBIC] = 2, [QUERN_LANCZOS3] = 3};
    quern_filter filter = params->filter;
    bool cut = antialiases(params);
    double width = cut ? fmax(p.step, p.below) : p.below;
    double reach = radii[filter] * width;
    int64_t first = (int64_t)ceil((p.above - reach) / p.below);
    int64_t last = (int64_t)floor((p.above + reach) / p.below);
    if (filter == QUERN_NEAREST || (cut && p.above - width / 2 >= (double)(n - 1) * p.below)) {
        double half = params->coords == QUERN_ASYMMETRIC ? 0 : p.below / 2;
        first = last = clamp64((int64_t)floor((p.above + half) / p.below), 0, n - 1);
        filter = QUERN_NEAREST;
    }
    struct taps taps = {.first = cut ? max64(first, 0) : first};
    taps.count = (cut ? min64(last, n - 1) : last) - taps.first + 1;
    taps.weights = calloc((size_t)taps.count, sizeof(double));
    double total = 0;
    for (int64_t j = 0; j < taps.count; j++) {
        double u = ((double)(taps.first + j) * p.below - p.above) / width;
        total += taps.weights[j] = kernel(filter, u, cut ? -0.5 : -0.75);
    }
    for (int64_t j = 0; cut && j < taps.count; j++)
        taps.weights[j] /= total;
    return taps;
}

static struct taps new_taps(int64_t first, int64_t last)
{
    return (struct taps){first, last - first + 1,
                         calloc((size_t)(last - first + 1), sizeof(double))};
}

static struct taps normalized(struct taps taps)
{
    double total = 0;
    for (int64_t j = 0; j < taps.count; j++)
        total += taps.weights[j];
    for (int64_t j = 0; j < taps.count; j++)
        taps.weights[j] /= total;
    return taps;
}

/* `p` is at half pixel. PyTorch counts a pixel in full, however little of it is covered. */
static struct taps area_taps(struct position p, int64_t n, bool in_full)
{
    const double begin = (p.above + (p.below - p.step) / 2) / p.below;
    const double end = (p.above + (p.below + p.step) / 2) / p.below;
    const int64_t first = clamp64((int64_t)floor(begin), 0, n - 1);
    struct taps taps = new_taps(first, clamp64((int64_t)ceil(end) - 1, first, n - 1));
    for (int64_t j = 0; j < taps.count; j++) {
        const double pixel = (double)(first + j);
        taps.weights[j] =
            in_full || taps.count == 1 ? 1 : fmin(end, pixel + 1) - fmax(begin, pixel);
    }
    return normalized(taps);
}

/* ---- ONNX, from the text of its operator ---- */

static double onnx_position(quern_coords coords, double n, double m, double factor, double start,
                            double end, double i)
{
    const double half = factor > 0 ? (i + 0.5) / factor - 0.5 : ((2 * i + 1) * n - m) / (2 * m);
    switch (coords) {
    case QUERN_ASYMMETRIC: return factor > 0 ? i / factor : i * n / m;
    case QUERN_ALIGN_CORNERS: return m > 1 ? i * (n - 1) / (m - 1) : 0;
    case QUERN_PYTORCH_HALF_PIXEL: return m > 1 ? half : 0;
    case QUERN_HALF_PIXEL_SYMMETRIC:
        return factor > 0 ? (i - (m - 1) / 2) / factor + (n - 1) / 2 : half;
    case QUERN_TF_CROP_AND_RESIZE:
        return m > 1 ? (start * (m - 1 - i) + end * i) * (n - 1) / (m - 1)
                     : (start + end) * (n - 1) / 2;
    default: return half;
    }
}

static int64_t onnx_nearest(quern_nearest_mode mode, double p)
{
    switch (mode) {
    case QUERN_NEAREST_FLOOR: return (int64_t)floor(p);
    case QUERN_NEAREST_CEIL: return (int64_t)ceil(p);
    case QUERN_NEAREST_ROUND_PREFER_CEIL: return (int64_t)floor(p + 0.5);
    default: return (int64_t)ceil(p - 0.5);
    }
}

static struct taps onnx_taps(const quern_resize_params *params, int64_t n, double scale, double p)
{
    if (params->coords == QUERN_TF_CROP_AND_RESIZE && (p < 0 || p > (double)(n - 1)))
        return (struct taps){0};
    const bool nearest = params->filter == QUERN_NEAREST;
    const double squeeze = params->antialias ? fmin(scale, 1) : 1;
    const double reach = (params->filter == QUERN_BICUBIC ? 2 : 1) / squeeze;
    const int64_t pixel = onnx_nearest(params->nearest_mode, p);
    struct taps taps = nearest ? new_taps(pixel, pixel)
                               : new_taps((int64_t)ceil(p - reach), (int64_t)floor(p + reach));
    for (int64_t j = taps.first; j < taps.first + taps.count; j++) {
        if (nearest || !params->exclude_outside || (j >= 0 && j < n))
            taps.weights[j - taps.first] =
                kernel(params->filter, ((double)j - p) * squeeze,
                       params->cubic_coeff_a != 0 ? params->cubic_coeff_a : -0.75);
    }
    return normalized(taps);
}

/* ---- Whole images ---- */

static double sum_taps(const struct trial *trial, const quern_tensor *src, int64_t n, int64_t c,
                       struct taps rows, struct taps columns, double border)
{
    if (!rows.count || !columns.count)
        return border;
    bool constant = trial->params.border == QUERN_BORDER_CONSTANT;
    double sum = 0;
    for (int64_t y = rows.first; y < rows.first + rows.count; y++) {
        for (int64_t x = columns.first; x < columns.first + columns.count; x++) {
            int64_t row = clamp64(y, 0, src->h - 1);
            int64_t column = clamp64(x, 0, src->w - 1);
            double value = constant && (row != y || column != x)
                               ? border
                               : value_at(src, ((n * src->h + row) * src->w + column) * src->c + c);
            sum += value * rows.weights[y - rows.first] * columns.weights[x - columns.first];
        }
    }
    return sum;
}

static struct taps *axis_taps(const quern_resize_params *params, int64_t n, int64_t m,
                              double factor, double begin, double end)
{
    struct extent extent = {begin, end > 0 ? end - begin : (double)n};
    struct taps *taps = calloc((size_t)m, sizeof *taps);
    const bool pytorch = params->compat == QUERN_COMPAT_PYTORCH;
    if (pytorch && (params->filter == QUERN_AREA || (antialiases(params) && n == m)))
        factor = 0;
    for (int64_t i = 0; i < m; i++) {
        const struct position p = position_of(params->coords, extent, m, factor, i);
        if (params->compat == QUERN_COMPAT_ONNX)
            taps[i] = onnx_taps(
                params, n, factor > 0 ? factor : (double)m / (double)n,
                onnx_position(params->coords, (double)n, (double)m, factor, begin, end, (double)i));
        else
            taps[i] =
                params->filter == QUERN_AREA ? area_taps(p, n, pytorch) : taps_at(params, p, n);
    }
    return taps;
}

static void free_taps(struct taps *taps, int64_t m)
{
    for (int64_t i = 0; i < m; i++)
        free(taps[i].weights);
    free(taps);
}

quern_tensor exact_resize(const struct trial *trial, const quern_tensor *src)
{
    const quern_resize_params *params = &trial->params;
    quern_tensor dst = trial->dst.shape;
    dst.dtype = QUERN_F64;
    dst = new_array(&dst);
    struct taps *rows =
        axis_taps(params, src->h, dst.h, params->scale_h, params->box.top, params->box.bottom);
    struct taps *columns =
        axis_taps(params, src->w, dst.w, params->scale_w, params->box.left, params->box.right);
    double border = nearest_in(src->dtype, params->border_value);
    for (int64_t i = 0; i < element_count(&dst); i++) {
        int64_t pixel = i / dst.c;
        double value = sum_taps(trial, src, pixel / dst.w / dst.h, i % dst.c,
                                rows[pixel / dst.w % dst.h], columns[pixel % dst.w], border);
        if (src->scale > 0)
            value = (value - src->zero_point) * ((double)src->scale / dst.scale) + dst.zero_point;
        ((double *)dst.data)[i] = value;
    }
    free_taps(rows, dst.h);
    free_taps(columns, dst.w);
    return dst;
}

double nearest_in(quern_dtype dtype, double value)
{
    const struct dtype_info *info = quern_dtype_info(dtype);
    if (!is_float(dtype))
        return fmin(fmax(rint(value), info->low), info->high);
    if (dtype == QUERN_F64 || value == 0 || !isfinite(value))
        return value;
    int fraction_bits = dtype == QUERN_F32 ? 23 : dtype == QUERN_F16 ? 10 : 7;
    int exponent = (int)max64(ilogb(value), dtype == QUERN_F16 ? -14 : -126) - fraction_bits;
    double rounded = ldexp(rint(ldexp(value, -exponent)), exponent);
    return fabs(rounded) > info->high ? copysign(INFINITY, value) : rounded;
}

static double promised_distance(const struct trial *trial, const quern_tensor *src)
{
    const quern_tensor *dst = &trial->dst.shape;
    bool convolves = trial->params.filter == QUERN_BICUBIC || antialiases(&trial->params);
    bool requantizes = src->scale != dst->scale || src->zero_point != dst->zero_point;
    if (trial->params.filter == QUERN_NEAREST && !requantizes)
        return 0;
    if (!is_float(src->dtype))
        return convolves && trial->params.filter != QUERN_AREA ? 0.75 : 0.53;
    double largest = fabs(trial->params.border_value);
    for (int64_t i = 0; i < element_count(src); i++)
        largest = fmax(largest, fabs(value_at(src, i)));
    return largest * (convolves ? 1e-5 : 1e-6);
}

void assert_accurate(const struct trial *trial, const quern_tensor *src)
{
    const struct dtype_info *info = quern_dtype_info(src->dtype);
    quern_tensor got = run_trial(NULL, trial, src);
    quern_tensor exact = exact_resize(trial, src);
    double allowed = promised_distance(trial, src);
    for (int64_t i = 0; i < element_count(&got); i++) {
        double wanted = fmin(fmax(((double *)exact.data)[i], info->low), info->high);
        if (!(fabs(value_at(&got, i) - wanted) <= allowed))
            cr_assert_fail("element %" PRId64 " is %.10g, over %g from %.10g: %s", i,
                           value_at(&got, i), allowed, wanted, describe_trial(trial));
    }
    free(got.data);
    free(exact.data);
}

void assert_same_on_every_tier(const struct trial *trial, const quern_tensor *src,
                               const quern_tensor *wanted)
{
    for (const struct kernels *tier = NULL; (tier = next_tier(tier));) {
        quern_context *context = context_of(tier);
        quern_tensor got = run_trial(context, trial, src);
        assert_same(&got, wanted, tier->name, describe_trial(trial));
        free(got.data);
        quern_context_destroy(context);
    }
}

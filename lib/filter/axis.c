/* docs/numerics.md names the kernel that each framework's rule reproduces. */
#include "filter/axis.h"

#include <math.h>

#include "base/util.h"

/* Any longer step leaves the image at once, and this one cannot overflow a position. */
#define LONGEST_STEP 0x1p60

static struct tap tap_of(int64_t lo, int64_t hi, double t)
{
    return (struct tap){(int32_t)lo, (int32_t)hi, {.f64 = t}};
}

/* Pixel `whole` and the next, each replaced by the edge, or by the border, if it lies outside. */
static struct tap tap_from(const struct axis *axis, int64_t whole, double t)
{
    int64_t low = axis->constant_border ? -1 : 0;
    int64_t high = axis->n - 1 - low;
    return tap_of(clamp64(whole, low, high), clamp64(whole + 1, low, high), t);
}

/* For a position that is not negative. */
static struct tap nearest_tap(const struct axis *axis, double position)
{
    int64_t index = position < (double)axis->n ? (int64_t)position : axis->n - 1;
    return tap_of(index, index, 0);
}

/* Unlike floor(), this needs no call on a baseline x86-64. */
static int64_t floor_of(float position)
{
    int64_t whole = (int64_t)(position < 0x1p40F ? position : 0x1p40F);
    return whole - ((float)whole > position);
}

void quern_place_identity(const struct axis *axis, struct tap *taps)
{
    for (int64_t k = 0; k < axis->count; k++)
        taps[k] = tap_of(axis->first + k, axis->first + k, 0);
}

/* ---- Quern's own ---- */

struct ratio quern_exact_ratio(const struct axis *axis)
{
    if (axis->coords == QUERN_ALIGN_CORNERS)
        return (struct ratio){(double)(axis->n - 1), 0, (double)max64(axis->m - 1, 1)};
    double in = axis->zoom > 0 ? 1 : (double)axis->n;
    double out =
        axis->zoom > 0 ? fmin(fmax(axis->zoom, 1 / LONGEST_STEP), LONGEST_STEP) : (double)axis->m;
    if (axis->coords == QUERN_ASYMMETRIC)
        return (struct ratio){in, 0, out};
    return (struct ratio){2 * in, in - out, 2 * out};
}

void quern_place_exact(const struct axis *axis, struct tap *taps)
{
    struct ratio ratio = quern_exact_ratio(axis);
    for (int64_t k = 0; k < axis->count; k++) {
        double t = 0;
        int64_t whole = exact_position(axis, ratio, axis->first + k, axis->constant_border, &t);
        taps[k] = tap_from(axis, whole, t);
    }
}

void quern_place_exact_nearest(const struct axis *axis, struct tap *taps)
{
    struct ratio ratio = quern_exact_ratio(axis);
    /* Half a pixel on, a half-pixel position starts at half a step, without a rounding. */
    if (axis->coords != QUERN_ASYMMETRIC)
        ratio.start = axis->coords == QUERN_HALF_PIXEL ? ratio.step / 2 : ratio.unit / 2;
    for (int64_t k = 0; k < axis->count; k++) {
        double above = (double)(axis->first + k) * ratio.step + ratio.start;
        taps[k] = nearest_tap(axis, snap_to_pixel(axis, above / ratio.unit));
    }
}

/* ---- Positions in float32: PyTorch, TensorFlow, TFLite and ONE ---- */

static float float_step(const struct axis *axis, double zoom)
{
    if (axis->coords == QUERN_ALIGN_CORNERS)
        return axis->m > 1 ? (float)(axis->n - 1) / (float)(axis->m - 1) : 0;
    return zoom > 0 ? (float)fmin(1 / zoom, LONGEST_STEP) : (float)axis->n / (float)axis->m;
}

static float half_pixel_shift(const struct axis *axis)
{
    return axis->coords == QUERN_HALF_PIXEL ? 0.5F : 0;
}

static float float_position(const struct axis *axis, int64_t k, float step, bool fused)
{
    float shift = half_pixel_shift(axis);
    float centre = (float)(axis->first + k) + shift;
    return fused ? fmaf(centre, step, -shift) : centre * step - shift;
}

static void place_as_pytorch(const struct axis *axis, struct tap *taps, double zoom, bool fused)
{
    float step = float_step(axis, zoom);
    for (int64_t k = 0; k < axis->count; k++) {
        float p = float_position(axis, k, step, fused);
        p = p >= (float)axis->n ? (float)(axis->n - 1) : p;
        p = p > 0 ? p : 0;
        taps[k] = tap_from(axis, (int64_t)p, p - (float)(int64_t)p);
    }
}

void quern_place_pytorch(const struct axis *axis, struct tap *taps)
{
    place_as_pytorch(axis, taps, axis->n == axis->m ? 0 : axis->zoom, true);
}

void quern_place_pytorch_quantized(const struct axis *axis, struct tap *taps)
{
    place_as_pytorch(axis, taps, axis->zoom, false);
}

/* At an edge the taps coincide but t stays as it is, even when negative: the rounding shows it. */
void quern_place_float(const struct axis *axis, struct tap *taps)
{
    float step = float_step(axis, 0);
    for (int64_t k = 0; k < axis->count; k++) {
        float p = float_position(axis, k, step, false);
        taps[k] = tap_from(axis, floor_of(p), 0);
        taps[k].weight.f64 = p - (float)taps[k].lo;
    }
}

void quern_place_float_nearest(const struct axis *axis, struct tap *taps)
{
    float step = float_step(axis, axis->zoom);
    double rounding = axis->coords == QUERN_ALIGN_CORNERS ? 0.5 : 0;
    for (int64_t k = 0; k < axis->count; k++) {
        float q = ((float)(axis->first + k) + half_pixel_shift(axis)) * step;
        taps[k] = nearest_tap(axis, q + rounding);
    }
}

/* PyTorch has one kernel for small outputs and another for the rest. */
void quern_place_pytorch_nearest(const struct axis *axis, struct tap *taps)
{
    bool small = axis->m + axis->other_m <= 128;
    bool asymmetric = axis->coords == QUERN_ASYMMETRIC;
    if (small && asymmetric && (axis->m == axis->n || axis->m == 2 * axis->n)) {
        struct axis by_sizes = *axis;
        by_sizes.zoom = 0;
        quern_place_exact_nearest(&by_sizes, taps);
    } else if (small || asymmetric) {
        quern_place_float_nearest(axis, taps);
    } else {
        float step = float_step(axis, axis->zoom);
        for (int64_t k = 0; k < axis->count; k++)
            taps[k] = nearest_tap(axis, fmaxf(float_position(axis, k, step, true), 0) + 0.5F);
    }
}

/* ---- Positions in 1/1024 pixel: TFLite and ONE ---- */

/* The rounded step drifts. Where the originals then read past the image, this stays at the edge. */
static void place_q10(const struct axis *axis, struct tap *taps, int64_t lowest)
{
    int64_t corners = axis->coords == QUERN_ALIGN_CORNERS && axis->m > 1;
    int64_t steps = axis->m - corners;
    int64_t step = (1024 * (axis->n - corners) + steps / 2) / steps;
    int64_t start = axis->coords == QUERN_HALF_PIXEL ? step / 2 - 512 : 0;
    for (int64_t k = 0; k < axis->count; k++) {
        int64_t p = clamp64((axis->first + k) * step + start, lowest, 1024 * (axis->n - 1));
        int64_t whole = max64(p, 0) / 1024;
        taps[k] = tap_from(axis, whole, (double)(p - 1024 * whole) / 1024);
    }
}

void quern_place_tflite_q10(const struct axis *axis, struct tap *taps)
{
    place_q10(axis, taps, 0);
}

/* ONE extrapolates before the first pixel's centre. */
void quern_place_one_q10(const struct axis *axis, struct tap *taps)
{
    place_q10(axis, taps, -512);
}

/* ---- Arm Compute Library ---- */

static float acl_step(const struct axis *axis)
{
    return axis->m > 1 ? float_step(axis, 0) : (float)axis->n;
}

void quern_place_acl(const struct axis *axis, struct tap *taps)
{
    float step = acl_step(axis);
    for (int64_t k = 0; k < axis->count; k++) {
        float p = axis->constant_border
                      ? float_position(axis, k, step, true)
                      : fmaf((float)(axis->first + k), step, half_pixel_shift(axis) * (step - 1));
        taps[k] = tap_from(axis, floor_of(p), p - (float)floor_of(p));
    }
}

void quern_place_acl_nearest(const struct axis *axis, struct tap *taps)
{
    float step = acl_step(axis);
    float rounding = axis->coords == QUERN_ALIGN_CORNERS ? 0.5F : 0;
    for (int64_t k = 0; k < axis->count; k++)
        taps[k] = nearest_tap(axis, ((float)(axis->first + k) + half_pixel_shift(axis)) * step +
                                        rounding);
}

/* ---- OpenCV ---- */

double quern_opencv_step(const struct axis *axis)
{
    return fmin(1 / (axis->zoom > 0 ? axis->zoom : (double)axis->m / (double)axis->n),
                LONGEST_STEP);
}

void quern_place_opencv(const struct axis *axis, struct tap *taps)
{
    double step = quern_opencv_step(axis);
    float lowest = axis->vertical ? -1 : 0;
    float highest = axis->vertical ? 0x1p40F : (float)(axis->n - 1);
    for (int64_t k = 0; k < axis->count; k++) {
        float p = (float)(((double)(axis->first + k) + 0.5) * step - 0.5);
        p = p > lowest ? p : lowest;
        p = p < highest ? p : highest;
        taps[k] = tap_from(axis, floor_of(p), p - (float)floor_of(p));
    }
}

void quern_place_opencv_nearest(const struct axis *axis, struct tap *taps)
{
    double step = quern_opencv_step(axis);
    for (int64_t k = 0; k < axis->count; k++)
        taps[k] = nearest_tap(axis, (double)(axis->first + k) * step);
}

void quern_place_opencv_halves(const struct axis *axis, struct tap *taps)
{
    for (int64_t k = 0; k < axis->count; k++)
        taps[k] = tap_from(axis, 2 * (axis->first + k), 0.5);
}

/* ---- Pillow ---- */

/* The position grows by repeated addition, so a crop walks the outputs before it too. */
void quern_place_pillow_nearest(const struct axis *axis, struct tap *taps)
{
    double step = (double)axis->n / (double)axis->m;
    double position = step * 0.5;
    for (int64_t k = -axis->first; k < axis->count; k++) {
        if (k >= 0)
            taps[k] = nearest_tap(axis, position);
        position += step;
    }
}

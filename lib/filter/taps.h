/* The two taps of each output along one axis: bilinear, and nearest. */
#ifndef QUERN_FILTER_TAPS_H
#define QUERN_FILTER_TAPS_H

#include "filter/arithmetic.h"

/* How one geometry is blended. */
struct blending {
    taps_fn *taps;
    enum blend blend;
    enum blend dyadic; /* equal to `blend` on short fractions, and faster; or BLEND_NEAREST */
    struct blend_constants constants;
    bool ties_up; /* for BLEND_HALVE, where a block is whole */
};

/* Starts from the arithmetic's row, and lets its framework adjust that. */
void quern_choose_blending(const struct interpolation *interpolation,
                           const struct geometry *geometry, struct blending *blending);

/* Gives each wanted row and column its taps, with weights as the blend reads them. That is
 * `blending->blend` afterwards, which may have become the dyadic one. */
void quern_fill_taps(const struct geometry *geometry, struct blending *blending, struct tap *rows,
                     struct tap *columns);

/* ---- For a framework's taps_fn ---- */

/* Pixel `whole` and the next, each replaced by the edge, or by the border, if it lies outside. */
static inline struct tap tap_from(const struct axis *axis, int64_t whole, double t)
{
    int64_t low = axis->constant_border ? -1 : 0;
    int64_t high = axis->n - 1 - low;
    return (struct tap){
        (int32_t)clamp64(whole, low, high), (int32_t)clamp64(whole + 1, low, high), {.f64 = t}};
}

/* For a position that is not negative. */
static inline struct tap nearest_tap(const struct axis *axis, double position)
{
    int32_t index = (int32_t)(position < (double)axis->n ? (int64_t)position : axis->n - 1);
    return (struct tap){index, index, {.f64 = 0}};
}

/* Unlike floor(), this needs no call on a baseline x86-64. */
static inline int64_t floor_of(float position)
{
    int64_t whole = (int64_t)(position < 0x1p40F ? position : 0x1p40F);
    return whole - ((float)whole > position);
}

#endif

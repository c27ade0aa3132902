/* The two taps of each output along one axis: bilinear, and nearest. */
#ifndef QUERN_FILTER_TAPS_H
#define QUERN_FILTER_TAPS_H

#include "filter/arithmetic.h"

/* How one geometry is blended. */
struct blending {
    taps_fn *taps;
    bool one_tap; /* as nearest has, even where requantizing makes a blend of it */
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

enum { MOST_POSITIONS = 192 };

/* An output's taps are a pixel and the next, whose share is `t`. One outside the image stands for
 * the edge, or the border. Pixels never fall, and nearest has no `t`.
 *
 * The loops that fill this count in ints and do not branch, so that the compiler vectorizes them.
 */
struct positions {
    int32_t pixel[MOST_POSITIONS];
    double t[MOST_POSITIONS];
};

/* Of wanted output k. */
static inline int32_t output_index(const struct axis *axis, int k)
{
    return (int32_t)axis->first + k;
}

/* For a position that is not negative. */
static inline int32_t pixel_at(double position)
{
    return (int32_t)(position < 0x1p30 ? position : 0x1p30);
}

/* For a position within 2^30 of 0. */
static inline void split_position(struct positions *positions, int k, float position)
{
    const int32_t truncated = (int32_t)position;
    positions->pixel[k] = truncated - ((float)truncated > position);
    positions->t[k] = position - (float)positions->pixel[k];
}

#endif

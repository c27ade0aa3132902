/* Finishes a resize whose outputs leave the image, or are reversed, as tf_crop_and_resize's may. */
#ifndef QUERN_RESAMPLE_EXTRAPOLATION_H
#define QUERN_RESAMPLE_EXTRAPOLATION_H

#include "resample/resampler.h"

/* Turns the addressing of each reversed axis around. Returns the bytes from a frame's start to its
 * first output. */
int64_t quern_reverse_addressing(const struct geometry *geometry, struct addressing *addressing);

static inline bool extrapolates(const struct geometry *geometry)
{
    return geometry->y.count < geometry->y.m || geometry->x.count < geometry->x.m;
}

/* Makes rows of the whole result: those outputs that the resampler has, and the border's value
 * around them. */
void quern_run_extrapolating(const struct resampler *resampler, struct row_range range);

#endif

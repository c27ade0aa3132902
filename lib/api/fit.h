/* Where a resized image lies in the output. */
#ifndef QUERN_API_FIT_H
#define QUERN_API_FIT_H

#include "tensor/view.h"

enum { FIT_COUNT = QUERN_FIT_CENTER_CROP_FLOOR + 1 };

/* Whether a valid fit reads `short_side`. */
bool quern_fit_crops(quern_fit fit);

quern_status quern_place_image(const quern_preprocess_params *params, const struct view *image,
                               const struct view *batch, quern_placement *placement);

#endif

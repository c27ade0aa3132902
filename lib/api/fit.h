/* Where a resized image lies in the output. */
#ifndef QUERN_API_FIT_H
#define QUERN_API_FIT_H

#include "tensor/view.h"

enum { FIT_COUNT = QUERN_FIT_CENTER_CROP_FLOOR + 1 };

/* Whether a valid fit reads `short_side`. */
bool quern_fit_crops(quern_fit fit);

/* Checks the region, which may be NULL, and gives the box that counts and where that lies. Only the
 * sides of the views are read. */
quern_status quern_place_image(const quern_preprocess_params *params, const quern_region *region,
                               const struct view *image, const struct view *dst, quern_box *box,
                               quern_placement *placement);

#endif

/* Where a resized image lies in the output. */
#ifndef QUERN_API_FIT_H
#define QUERN_API_FIT_H

#include "tensor/view.h"

quern_status quern_place_image(const quern_preprocess_params *params, const struct view *image,
                               const struct view *batch, quern_placement *placement);

#endif

/* Lays both axes of a resize over a source. */
#ifndef QUERN_FILTER_GEOMETRY_H
#define QUERN_FILTER_GEOMETRY_H

#include "filter/arithmetic.h"

struct rectangle {
    int64_t top, left, h, w;
};

static inline bool is_whole_image(quern_box box)
{
    return box.left == 0 && box.top == 0 && box.right == 0 && box.bottom == 0;
}

/* Refuses a box that is empty or leaves the image. `name` is what messages call it. */
quern_status quern_check_box(quern_box box, const char *name, const struct view *src);

/* For a checked box. Gives the part of the source that is read: all of it, unless the framework can
 * only crop to the box, which is then taken out of `interpolation`. */
quern_status quern_crop_to_box(struct interpolation *interpolation, const struct view *src,
                               struct rectangle *crop);

/* The whole result would be h by w. Of the outputs that are wanted, those that tf_crop_and_resize
 * or a scale factor puts wholly on the border are left out. */
quern_status quern_map_axes(const struct interpolation *interpolation, const struct view *src,
                            int64_t h, int64_t w, struct rectangle wanted,
                            struct geometry *geometry);

#endif

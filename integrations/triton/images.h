/* One request's images, from its input to their preprocessed pixels. A request is arranged by
 * itself, so that its answer does not depend on the others of its dynamic batch. */
#ifndef QUERN_TRITON_IMAGES_H
#define QUERN_TRITON_IMAGES_H

#include "model.h"

struct images {
    const struct model *model;
    size_t count;
    uint8_t *gathered; /* a copy of the input, if it came in pieces */
    quern_shape shape; /* of the pixel values, as the library gives it */

    /* For each image. A file's tensor has only its sizes. */
    quern_tensor *tensors, *dsts;
    quern_region *regions;
    quern_placement *placements;
    quern_file *files;
    quern_file_info *infos;
};

/* Checks all that can be without decoding, and fills `count`, `shape`, `tensors` and `dsts`.
 * `images` must be closed even after a failure. */
triton_error *open_images(const struct model *model, triton_request *request,
                          struct images *images);
/* Writes shape.bytes to `data`, and fills `placements`. */
triton_error *preprocess_images(struct images *images, void *data);
void close_images(struct images *images);

#endif

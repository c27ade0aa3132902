/* A tensor of any rank as a batch of images, which is what Quern resizes. */
#ifndef QUERN_ONNXRUNTIME_IMAGES_H
#define QUERN_ONNXRUNTIME_IMAGES_H

#include "geometry.h"

/* All that differs between one node's plans. The number of images is no part of a plan. */
struct images {
    struct axis rows, columns;
    int64_t channels;
    quern_layout layout;
};

/* Gives the number of images, or 0 if the axes that change are not those of images. */
int64_t images_of(const struct geometry *geometry, struct images *images);
bool images_equal(const struct images *a, const struct images *b);
quern_status images_plan(quern_context *context, const struct resize *resize,
                         const struct images *images, quern_plan **plan);

#endif

/* The second part of a sink: where in the destination a pixel goes. */
#ifndef QUERN_RESAMPLE_ADDRESSING_H
#define QUERN_RESAMPLE_ADDRESSING_H

#include "resample/source.h"

/* Strides are in bytes. */
struct addressing {
    int64_t plane_stride, row_stride, pixel_stride;
    int64_t dense_bytes; /* of a pixel, where a row's pixels lie end to end; else 0 */
};

struct addressing quern_addressing_of(const struct view *dst);

/* Of a segment's first pixel, from the start of its image. */
static inline int64_t offset_of(const struct addressing *addressing, struct segment segment)
{
    return segment.plane * addressing->plane_stride + segment.y * addressing->row_stride +
           segment.x * addressing->pixel_stride;
}

/* Puts `bytes` at the start of each of the segment's pixels. They lie end to end in `from`. */
void quern_scatter(const struct addressing *addressing, uint8_t *image, struct segment segment,
                   const uint8_t *from, int64_t bytes);

#endif

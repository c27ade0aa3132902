/* The second part of a sink: where in the destination a pixel goes. */
#ifndef QUERN_RESAMPLE_ADDRESSING_H
#define QUERN_RESAMPLE_ADDRESSING_H

#include "filter/geometry.h"
#include "resample/source.h"

/* Strides are in bytes. With patches, those of frames, planes and rows hold within a patch. */
struct addressing {
    int64_t plane_stride, row_stride, pixel_stride;
    int64_t dense_bytes; /* of a pixel, where a row's pixels lie end to end; else 0 */
    int64_t frames, frame_stride, group_stride; /* a group is the frames that share patches */
    int64_t patch_h, patch_w, merge;            /* 0 x 0 if there are no patches */
    int64_t patch_stride, block_row_stride;     /* a block is merge x merge patches */
};

struct addressing quern_addressing_of(const struct view *dst);

/* Has a dense destination, whose sides are whole blocks, hold patches instead. */
void quern_address_patches(struct addressing *addressing, const struct view *dst, int64_t patch_h,
                           int64_t patch_w, int64_t merge, int64_t frames);

static inline int64_t frame_offset(const struct addressing *addressing, int64_t frame)
{
    return frame / addressing->frames * addressing->group_stride +
           frame % addressing->frames * addressing->frame_stride;
}

/* Of a segment's first pixel from the start of its frame, or of its patch. */
static inline int64_t offset_of(const struct addressing *addressing, struct segment segment)
{
    return segment.plane * addressing->plane_stride + segment.y * addressing->row_stride +
           segment.x * addressing->pixel_stride;
}

struct patch {
    int64_t offset;        /* from the start of its frame */
    int64_t top, left;     /* in the image */
    int64_t in_block_row;  /* numbers the patches of a row of blocks, column by column */
    struct rectangle part; /* of it, in its own pixels, that is visited */
};

typedef void patch_fn(const void *argument, const struct patch *patch);

/* Visits each patch that `area` touches, in the order of memory. */
void quern_visit_patches(const struct addressing *addressing, struct rectangle area,
                         patch_fn *visit, const void *argument);

#endif

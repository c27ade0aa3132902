/* The second part of a sink: where in the destination a pixel goes. */
#ifndef QUERN_RESAMPLE_ADDRESSING_H
#define QUERN_RESAMPLE_ADDRESSING_H

#include "resample/source.h"

/* Strides are in bytes. With patches, those of frames, planes and rows hold within a patch. */
struct addressing {
    int64_t plane_stride, row_stride, pixel_stride;
    int64_t dense_bytes; /* of a pixel, where a whole row's pixels lie end to end; else 0 */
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

/* Of a segment's first pixel from the start of its frame, where there are no patches. */
static inline int64_t offset_of(const struct addressing *addressing, struct segment segment)
{
    return segment.plane * addressing->plane_stride + segment.y * addressing->row_stride +
           segment.x * addressing->pixel_stride;
}

/* Puts `bytes` at the start of each of the segment's pixels. They lie end to end in `from`. */
void quern_scatter(const struct addressing *addressing, uint8_t *frame, struct segment segment,
                   const uint8_t *from, int64_t bytes);

#endif

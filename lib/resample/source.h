/* Where a driver gets its rows: straight from the caller's memory, or staged through scratch. */
#ifndef QUERN_RESAMPLE_SOURCE_H
#define QUERN_RESAMPLE_SOURCE_H

#include "simd/pixels/pixels.h"
#include "tensor/view.h"

struct row_source {
    const struct pixel_kernels *kernels;
    struct view stored; /* the caller's tensor */
    struct view rows;   /* what the driver sees; of its strides, staged rows have only a pixel's */
    bool staged;
    double border_value;
    composite_fn *composite; /* NULL if alpha is a channel like the others */
    struct alpha alpha;
    /* If it is sparse: a staged row is only the runs of this many pixels that start at these. */
    bool sparse;
    int64_t run_pixels;
    int32_t *run_starts;
};

/* A direct one. */
void quern_source_init(struct row_source *source, const struct pixel_kernels *kernels,
                       const struct view *stored, double border_value);

/* Has it stage its rows from now on: without gaps between the pixels, or as f32. */
void quern_source_pack(struct row_source *source);
void quern_source_cast(struct row_source *source);

/* Has it skip pixels, if staging would change nothing else. The caller then sets the runs, in
 * order, and segments count in those. */
bool quern_source_try_sparse(struct row_source *source);

/* These two are for 2 or 4 channels, and give one plane. Alpha's step is done in the dtype that the
 * rows have by then. Gray may be composited to 1 channel or to 3. */
void quern_source_composite(struct row_source *source, int64_t channels, const float *background);
void quern_source_premultiply(struct row_source *source);

/* Some pixels of one row. */
struct segment {
    int64_t plane, y, x, pixels;
};

static inline const uint8_t *stored_pixels(const struct row_source *source, const uint8_t *image,
                                           struct segment segment)
{
    return image + segment.plane * source->stored.plane_stride +
           segment.y * source->stored.row_stride + segment.x * source->stored.pixel_stride;
}

/* Writes them to a row in scratch, which has its slack. Only a packed source may be asked for
 * pixels outside the image, and gives the border's. */
void quern_source_stage(const struct row_source *source, const uint8_t *image,
                        struct segment segment, uint8_t *to);

#endif

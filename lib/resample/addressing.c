#include "resample/addressing.h"

#include <string.h>

#include "simd/copy/strided.h"

struct addressing quern_addressing_of(const struct view *dst)
{
    return (struct addressing){dst->plane_stride,
                               dst->row_stride,
                               dst->pixel_stride,
                               dst->pixel_stride == pixel_bytes(dst) ? dst->pixel_stride : 0,
                               .frames = 1,
                               .frame_stride = dst->image_stride,
                               .group_stride = dst->image_stride};
}

void quern_address_patches(struct addressing *addressing, const struct view *dst, int64_t patch_h,
                           int64_t patch_w, int64_t merge, int64_t frames)
{
    const int64_t frame_bytes = patch_h * patch_w * pixel_bytes(dst);
    const int64_t patch_bytes = dst->planes * frames * frame_bytes;
    *addressing = (struct addressing){.plane_stride = frames * frame_bytes,
                                      .row_stride = patch_w * pixel_bytes(dst),
                                      .pixel_stride = pixel_bytes(dst),
                                      .frames = frames,
                                      .frame_stride = frame_bytes,
                                      .group_stride = frames * dst->image_span,
                                      .patch_h = patch_h,
                                      .patch_w = patch_w,
                                      .merge = merge,
                                      .patch_stride = patch_bytes,
                                      .block_row_stride = dst->w / patch_w * merge * patch_bytes};
}

/* A patch's row is a line or less, for which a call would cost more than the copy. */
static inline void copy_patch_row(uint8_t *to, const uint8_t *from, int64_t bytes)
{
    enum { MOVE = 16 };
    if (bytes < MOVE / 2 || bytes > 4 * (int64_t)CACHE_LINE) {
        memcpy(to, from, (size_t)bytes);
    } else if (bytes < MOVE) {
        memcpy(to, from, MOVE / 2);
        memcpy(to + bytes - MOVE / 2, from + bytes - MOVE / 2, MOVE / 2);
    } else {
        for (int64_t at = 0; at < bytes - MOVE; at += MOVE)
            memcpy(to + at, from + at, MOVE);
        memcpy(to + bytes - MOVE, from + bytes - MOVE, MOVE);
    }
}

static void scatter_to_patches(const struct addressing *shared, uint8_t *frame,
                               struct segment segment, const uint8_t *from, int64_t bytes)
{
    const struct addressing a = *shared;
    const int64_t row = segment.y / a.patch_h;
    const int64_t column = segment.x / a.patch_w;
    int64_t in_block = column % a.merge;
    int64_t x = segment.x % a.patch_w;
    int64_t offset = segment.plane * a.plane_stride + segment.y % a.patch_h * a.row_stride +
                     row / a.merge * a.block_row_stride +
                     ((column - in_block + row % a.merge) * a.merge + in_block) * a.patch_stride;
    for (int64_t left = segment.pixels; left > 0; x = 0) {
        const int64_t pixels = min64(left, a.patch_w - x);
        uint8_t *to = frame + offset + x * a.pixel_stride;
        /* The hardware cannot foresee these strides. */
        __builtin_prefetch(to + 2 * a.row_stride, 1);
        if (bytes == a.pixel_stride)
            copy_patch_row(to, from, pixels * bytes);
        else
            quern_copy_pixels(to, a.pixel_stride, from, bytes, pixels, bytes);
        from += pixels * bytes;
        left -= pixels;
        offset += a.patch_stride;
        if (++in_block == a.merge) {
            offset += (a.merge - 1) * a.merge * a.patch_stride;
            in_block = 0;
        }
    }
}

void quern_scatter(const struct addressing *addressing, uint8_t *frame, struct segment segment,
                   const uint8_t *from, int64_t bytes)
{
    if (addressing->patch_w)
        scatter_to_patches(addressing, frame, segment, from, bytes);
    else
        quern_copy_pixels(frame + offset_of(addressing, segment), addressing->pixel_stride, from,
                          bytes, segment.pixels, bytes);
}

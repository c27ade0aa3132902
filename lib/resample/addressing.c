#include "resample/addressing.h"

#include "simd/copy/strided.h"

struct addressing quern_addressing_of(const struct view *dst)
{
    return (struct addressing){dst->plane_stride, dst->row_stride, dst->pixel_stride,
                               dst->pixel_stride == pixel_bytes(dst) ? dst->pixel_stride : 0};
}

void quern_scatter(const struct addressing *addressing, uint8_t *image, struct segment segment,
                   const uint8_t *from, int64_t bytes)
{
    quern_copy_pixels(image + offset_of(addressing, segment), addressing->pixel_stride, from, bytes, segment.pixels, bytes);
}

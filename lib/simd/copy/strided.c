#include "simd/copy/strided.h"

#include <string.h>

#include "base/util.h"

/* Two moves of a constant size, which may overlap, cover any pixel up to twice that size. */
ALWAYS_INLINE void copy_in_moves(int64_t move, uint8_t *to, int64_t to_stride, const uint8_t *from,
                                 int64_t from_stride, int64_t count, int64_t pixel_bytes)
{
    int64_t rest = pixel_bytes - move;
    for (int64_t i = 0; i < count; i++) {
        memcpy(to + i * to_stride, from + i * from_stride, (size_t)move);
        if (rest)
            memcpy(to + i * to_stride + rest, from + i * from_stride + rest, (size_t)move);
    }
}

void quern_copy_pixels(uint8_t *to, int64_t to_stride, const uint8_t *from, int64_t from_stride,
                       int64_t count, int64_t pixel_bytes)
{
    if (to_stride == pixel_bytes && from_stride == pixel_bytes)
        memcpy(to, from, (size_t)(count * pixel_bytes));
    else if (pixel_bytes > 32)
        copy_in_moves(pixel_bytes, to, to_stride, from, from_stride, count, pixel_bytes);
    else if (pixel_bytes >= 16)
        copy_in_moves(16, to, to_stride, from, from_stride, count, pixel_bytes);
    else if (pixel_bytes >= 8)
        copy_in_moves(8, to, to_stride, from, from_stride, count, pixel_bytes);
    else if (pixel_bytes >= 4)
        copy_in_moves(4, to, to_stride, from, from_stride, count, pixel_bytes);
    else if (pixel_bytes >= 2)
        copy_in_moves(2, to, to_stride, from, from_stride, count, pixel_bytes);
    else
        copy_in_moves(1, to, to_stride, from, from_stride, count, 1);
}

/* Moves pixels between rows whose strides differ. */
#ifndef QUERN_SIMD_COPY_STRIDED_H
#define QUERN_SIMD_COPY_STRIDED_H

#include <stdint.h>

void quern_copy_pixels(uint8_t *to, int64_t to_stride, const uint8_t *from, int64_t from_stride,
                       int64_t count, int64_t pixel_bytes);

#endif

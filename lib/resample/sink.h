/* Takes a driver's finished pixels to one image of the destination. */
#ifndef QUERN_RESAMPLE_SINK_H
#define QUERN_RESAMPLE_SINK_H

#include "filter/arithmetic.h"
#include "resample/addressing.h"
#include "resample/converter.h"
#include "simd/copy/copy.h"

struct sink {
    const struct view *dst;
    const struct converter *converter; /* NULL stores pixels as they come */
    const struct addressing *addressing;
    uint8_t *image;
    int64_t top, left; /* of the driver's rectangle */
};

/* Whether kernels may write rows where they belong, at sink_pixels(). */
static inline bool sink_is_direct(const struct sink *sink)
{
    return !sink->converter && sink->addressing->dense_bytes;
}

static inline uint8_t *sink_pixels(const struct sink *sink, int64_t plane, int64_t y, int64_t x)
{
    return sink->image +
           offset_of(sink->addressing, (struct segment){plane, sink->top + y, sink->left + x, 0});
}

/* `pixels` lie end to end in scratch, with their slack. */
void quern_sink_write(const struct sink *sink, struct segment segment, const uint8_t *pixels);

/* Pads a rectangle of the image, in every plane. Given kernels that can, it goes past the caches.
 */
void quern_sink_pad(const struct sink *sink, struct rectangle area,
                    const struct copy_kernels *streaming);

#endif

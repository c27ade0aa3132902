/* Takes finished pixels to one frame of the destination. */
#ifndef QUERN_RESAMPLE_SINK_H
#define QUERN_RESAMPLE_SINK_H

#include "resample/addressing.h"
#include "resample/converter.h"
#include "simd/copy/copy.h"

struct sink {
    const struct view *dst;
    const struct converter *converter; /* NULL stores values as they come */
    const struct addressing *addressing;
    uint8_t *frame;
    int64_t repeats;   /* the frames after it that get the same */
    int64_t top, left; /* of the driver's rectangle */
    /* For patches: the driver's rows that are to come, and quern_sink_held_bytes() of scratch. */
    int64_t begin, end;
    uint8_t *held;
};

/* The rows of small patches are too short to be written one by one, so a sink holds a row of blocks
 * back, patch by patch. This much scratch does, if any is needed. */
int64_t quern_sink_held_bytes(const struct addressing *addressing, const struct view *resized,
                              int64_t w);

/* Whether kernels may write rows of `resized` where they belong, at sink_pixels(). */
static inline bool sink_is_direct(const struct sink *sink, const struct view *resized)
{
    return !sink->converter && sink->addressing->dense_bytes == pixel_bytes(resized);
}

static inline uint8_t *sink_pixels(const struct sink *sink, int64_t plane, int64_t y, int64_t x)
{
    return sink->frame +
           offset_of(sink->addressing, (struct segment){plane, sink->top + y, sink->left + x, 0});
}

/* `pixels` are those of `resized`, and lie end to end in scratch, with their slack. */
void quern_sink_write(const struct sink *sink, const struct view *resized, struct segment segment,
                      const uint8_t *pixels);

/* Pads a rectangle of the frame, in every plane. Given kernels that can, it goes past the caches.
 */
void quern_sink_pad(const struct sink *sink, struct rectangle area,
                    const struct copy_kernels *streaming);

#endif

/* The first part of a sink: what a resized value becomes. It picks channels, normalizes and casts.
 */
#ifndef QUERN_RESAMPLE_CONVERTER_H
#define QUERN_RESAMPLE_CONVERTER_H

#include "base/arena.h"
#include "simd/kernels.h"
#include "tensor/view.h"

/* Pixels that must go through a buffer do so this many at a time. */
enum { CHUNK_PIXELS = 256, CHUNK_BYTES = CHUNK_PIXELS * MAX_CHANNELS * 4 };

/* As it was given: a std of 0 stands for 1. */
static inline quern_channel channel_of(const quern_preprocess_params *params, int64_t c)
{
    const int64_t i = min64(c, MAX_CHANNELS - 1);
    return params->channels ? params->channels[c]
                            : (quern_channel){params->mean[i], params->std[i],
                                              .pad_value = params->pad_value[i]};
}

/* From one plane of the source to some channels of the destination. */
struct channel_map {
    int64_t source_plane;
    int64_t source_offset; /* of the one channel that it takes out of a pixel of many */
    int64_t plane, planes;
    int64_t offset, bytes; /* of what it makes, within a pixel of each of those planes */
    struct normalizer normalizer;
    bool only_moves; /* bytes keep their values */
};

struct converter {
    const struct pixel_kernels *kernels;
    const struct copy_kernels *copies;
    quern_dtype in_dtype;
    int64_t in_channels, in_bytes; /* of a resized pixel */
    struct cast cast;
    struct channel_map *maps;
    int64_t map_count;
    uint8_t *padding; /* for each plane, CHUNK_PIXELS of it as they are stored; or NULL */
};

void quern_converter_reserve(struct converter *converter, const struct view *dst, bool pads,
                             struct arena *tables);

/* `params` has its defaults filled in. `resized` gives the dtype, planes and channels to expect. */
void quern_converter_fill(struct converter *converter, const struct kernels *kernels,
                          const quern_preprocess_params *params, const struct view *resized,
                          const struct view *dst);

/* Writes the map's bytes for each pixel end to end, in each of its planes. */
void quern_convert(const struct converter *converter, const struct channel_map *map, uint8_t *to,
                   int64_t plane_stride, const uint8_t *from, int64_t pixels);

#endif

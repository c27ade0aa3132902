/* Takes resized pixels to one image of the batch: picks channels, normalizes and narrows. */
#ifndef QUERN_RESAMPLE_PIXEL_SINK_H
#define QUERN_RESAMPLE_PIXEL_SINK_H

#include "resample/resampler.h"

/* Pixels go through the steps this many at a time. */
enum { CHUNK_PIXELS = 256 };

/* From one plane of the source to some lanes of one plane of the batch. */
struct route {
    int64_t source_plane;
    int64_t offset; /* bytes from a pixel of the batch's first plane */
    struct normalizer normalizer;
};

struct pixel_sink {
    struct sink sink;
    const struct row_kernels *kernels;
    const struct view *batch;
    struct narrowing narrowing;
    struct route routes[MAX_CHANNELS];
    int64_t route_count;
    struct splitter splitter; /* takes the place of the routes, where it can */
    /* A run of padding for each plane of the batch, as it is stored. */
    _Alignas(CACHE_LINE) uint8_t padding[MAX_CHANNELS][CHUNK_PIXELS * MAX_CHANNELS * 4];
};

/* The faster formulas for u8 that give the very bits of the exact one. */
struct shortcuts {
    bool quick;
    uint32_t split_repeat; /* 0 if a splitter would not */
};

/* Tries each formula on every u8, in every channel. */
struct shortcuts quern_find_shortcuts(const struct row_kernels *kernels,
                                      const quern_preprocess_params *params, int64_t channels);

/* `params` has its defaults filled in. `corner` is where the resized pixels start in the batch. */
void quern_pixel_sink_init(struct pixel_sink *sink, const struct row_kernels *kernels,
                           const quern_preprocess_params *params, const struct view *image,
                           const struct view *batch, struct shortcuts shortcuts, uint8_t *corner);

/* Pads a rectangle of every plane. `stream` allows it to go past the caches. */
void quern_pixel_sink_pad(const struct pixel_sink *sink, uint8_t *image, struct rectangle area,
                          bool stream);

#endif

/* The kernels that turn a finished row into what the caller's tensor holds. */
#ifndef QUERN_SIMD_PIXELS_PIXELS_H
#define QUERN_SIMD_PIXELS_PIXELS_H

#include <quern/quern.h>
#include <stdbool.h>

/* f32 to f16 or bf16, ties to even; or to u8 or i8 as rint((x - from) / step) + to, saturated. */
struct narrowing {
    quern_dtype dtype;
    float from, step;
    int32_t to;
};

/* The pixels after which every tier's vectors line up with the channels again. */
enum { PERIOD_PIXELS = 16, MAX_CHANNELS = 4, MAX_PERIOD = PERIOD_PIXELS * MAX_CHANNELS };

/* Pixels of `in_channels` u8 or f32 to pixels of `out_channels` f32: ((float)(x * scale) - mean) /
 * std. The arrays describe each output of one period. */
struct normalizer {
    quern_dtype dtype;
    int64_t in_channels, out_channels;
    double scale;
    bool in_order; /* pick[i] is i */
    int32_t pick[MAX_PERIOD];
    float mean[MAX_PERIOD], std[MAX_PERIOD];
    /* The scale and 1 / std, each as a float and what that leaves over. Multiplying by those is
     * faster than float64 and division; `quick` promises that it gives the same for every u8. */
    bool quick;
    float scale_parts[2], reciprocal_parts[2][MAX_PERIOD];
};

enum { RGB = 3 };

/* The usual case, in fewer steps: pixels of u8 to three planes of f32. A shuffle that repeats a
 * byte multiplies it by 0x010101 for nothing, which is nearly 2^24 / 255. With v = x * `repeat`:
 *
 *     centred = fma(v, excess, v) - mean
 *
 * That is then multiplied by the two parts of 1 / std. Both it and the mean are in units of a power
 * of two. A splitter is used only once it is seen to give what a normalizer does. */
struct splitter {
    int64_t in_channels, plane_stride;
    int32_t pick[RGB];
    uint32_t repeat; /* 0x010101, or 1 for a scale that is a power of two */
    float excess, mean[RGB], reciprocal_parts[2][RGB];
};

/* Every pixel of a batch is a whole part of this many bytes. */
enum { PATTERN_PERIOD = 48 };

/* Sources are rows in scratch, with ROW_SLACK bytes after them. */
struct row_kernels {
    void (*narrow)(const struct narrowing *how, void *dst, const float *src, int64_t count);
    void (*normalize)(const struct normalizer *how, float *dst, const void *src, int64_t pixels);
    /* NULL in the scalar tier. */
    void (*split)(const struct splitter *how, uint8_t *dst, const uint8_t *src, int64_t pixels);
    /* Fills at least a cache line, past the caches, from a pattern that goes on for a line beyond
     * its period. Other threads see it all once this returns. NULL where a tier gains nothing. */
    void (*stream)(uint8_t *dst, int64_t bytes, const uint8_t *pattern);
};

#endif

/* The kernels that turn a row of pixels into other values. */
#ifndef QUERN_SIMD_PIXELS_PIXELS_H
#define QUERN_SIMD_PIXELS_PIXELS_H

#include <quern/quern.h>
#include <stdbool.h>

/* f32 to f16 or bf16, ties to even; or to an integer as rint((x - from) / step) + to, saturated. */
struct cast {
    quern_dtype dtype;
    float from, step;
    int32_t to;
};

enum {
    RGB = 3,
    MAX_CHANNELS = 4,
    PERIOD_PIXELS = 16, /* after these, every tier's vectors line up with the channels again */
    MAX_PERIOD = PERIOD_PIXELS * MAX_CHANNELS
};

/* The exact formula is ((float)(x * scale) - mean) / std. The others spare its float64 and its
 * division, and are chosen only once they are seen to give its very bits for every u8. */
enum formula {
    FORMULA_EXACT,
    /* Multiplies by the scale and by 1 / std, each as a float and what that leaves over. */
    FORMULA_FUSED,
    /* Makes three planes from one load. A shuffle that repeats a byte multiplies it by 0x010101
     * for nothing, which is nearly 2^24 / 255. With v = x * repeat, centred = fma(v, excess, v) -
     * mean, in units of a power of two; that is then multiplied by the two parts of 1 / std. */
    FORMULA_PLANAR,
    FORMULAS
};

/* Pixels of 1 to MAX_CHANNELS u8 or f32, to 1, 3 or 4 channels of f32. */
struct normalizer {
    /* From the caller, who gives the arrays one entry for each output channel. */
    quern_dtype dtype;
    int64_t in_channels, out_channels;
    double scale;
    int32_t pick[MAX_PERIOD];
    float mean[MAX_PERIOD], std[MAX_PERIOD];

    /* From quern_prepare_normalizer(), which also extends the arrays to a period. */
    enum formula formula;
    bool in_order; /* pick[i] is i */
    float scale_parts[2], reciprocal_parts[2][MAX_PERIOD];
    struct planar_constants {
        uint32_t repeat; /* 0x010101, or 1 for a scale that is a power of two */
        float excess, mean[RGB], reciprocal_parts[2][RGB];
    } planar;
};

/* Pixels of 2 or 4 channels, end to end, of which the last is alpha. u16 is only composited. */
struct alpha {
    quern_dtype dtype; /* u8, u16 or f32 */
    int64_t channels;
    float opaque;
    float background[RGB];
};

/* (colour * alpha + background * (opaque - alpha)) / opaque, to the nearest; alpha stays. Over
 * black this premultiplies. It reads nothing beyond the pixels, may write their slack, and `dst`
 * may be `src`. */
typedef void composite_fn(const struct alpha *how, uint8_t *dst, const uint8_t *src,
                          int64_t pixels);
/* colour * opaque / alpha. u8 rounds down, and stays where alpha is 0; f32 is 0 there and below. */
typedef void unpremultiply_fn(const struct alpha *how, uint8_t *row, int64_t pixels);

/* Sources are rows in scratch, with ROW_SLACK bytes after them, unless a comment says otherwise. */
struct pixel_kernels {
    /* `dst` may be `src`. */
    void (*cast_from_floats)(const struct cast *how, void *dst, const float *src, int64_t count);
    /* Reads nothing beyond `count`, and may write the slack after them. */
    void (*cast_to_floats)(quern_dtype dtype, float *dst, const uint8_t *src, int64_t count);
    /* Only FORMULA_PLANAR has use for the stride. */
    void (*normalize)(const struct normalizer *how, uint8_t *dst, int64_t plane_stride,
                      const uint8_t *src, int64_t pixels);
    /* For any pixels, and for those of four u8. */
    composite_fn *composite, *composite_rgba;
    unpremultiply_fn *unpremultiply, *unpremultiply_rgba;
    bool has_fast_formulas;
};

static inline composite_fn *composite_for(const struct pixel_kernels *kernels,
                                          const struct alpha *how)
{
    return how->dtype == QUERN_U8 && how->channels == 4 ? kernels->composite_rgba
                                                        : kernels->composite;
}

static inline unpremultiply_fn *unpremultiply_for(const struct pixel_kernels *kernels,
                                                  const struct alpha *how)
{
    return how->dtype == QUERN_U8 && how->channels == 4 ? kernels->unpremultiply_rgba
                                                        : kernels->unpremultiply;
}

/* Chooses the fastest formula that makes pixels. */
void quern_prepare_normalizer(const struct pixel_kernels *kernels, struct normalizer *how);
/* The same for one that makes planes; false if there is none. */
bool quern_prepare_planar_normalizer(const struct pixel_kernels *kernels, struct normalizer *how);

#endif

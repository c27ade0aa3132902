/* The definition of the pixel kernels, which the vector ones must equal bit for bit. */
#include <math.h>

#include "base/dtype.h"
#include "simd/kernels.h"

static void cast_from_floats(const struct cast *how, void *dst, const float *src, int64_t count)
{
    for (int64_t i = 0; i < count; i++) {
        float value = src[i];
        if (!holds_floats(how->dtype))
            value = rintf((value - how->from) / how->step) + (float)how->to;
        quern_store_element(how->dtype, (uint8_t *)dst + i * dtype_bytes(how->dtype), value);
    }
}

static void cast_to_floats(quern_dtype dtype, float *dst, const uint8_t *src, int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        dst[i] = (float)quern_load_element(dtype, src + i * dtype_bytes(dtype));
}

static void normalize(const struct normalizer *how, uint8_t *dst, int64_t plane_stride,
                      const uint8_t *src, int64_t pixels)
{
    (void)plane_stride;
    float *out = (float *)dst;
    for (int64_t x = 0; x < pixels; x++) {
        for (int64_t c = 0; c < how->out_channels; c++) {
            const uint8_t *from =
                src + (x * how->in_channels + how->pick[c]) * dtype_bytes(how->dtype);
            float value = (float)(quern_load_element(how->dtype, from) * how->scale);
            *out++ = (value - how->mean[c]) / how->std[c];
        }
    }
}

ALWAYS_INLINE void composite_as(quern_dtype dtype, struct alpha how, uint8_t *dst,
                                const uint8_t *src, int64_t pixels)
{
    const int64_t last = how.channels - 1;
    const uint32_t opaque = dtype == QUERN_U8 ? UINT8_MAX : UINT16_MAX;
    for (int64_t i = 0; i < pixels * how.channels; i += how.channels) {
        for (int64_t c = 0; c <= last; c++) {
            if (dtype == QUERN_F32) {
                const float *in = (const float *)src + i;
                float share = in[last] / how.opaque;
                ((float *)dst)[i + c] =
                    c == last ? in[c] : in[c] * share + how.background[c] * (1 - share);
                continue;
            }
            uint32_t alpha = dtype == QUERN_U8 ? src[i + last] : ((const uint16_t *)src)[i + last];
            uint32_t level = dtype == QUERN_U8 ? src[i + c] : ((const uint16_t *)src)[i + c];
            if (c < last)
                level =
                    (level * alpha + (uint32_t)how.background[c] * (opaque - alpha) + opaque / 2) /
                    opaque;
            if (dtype == QUERN_U8)
                dst[i + c] = (uint8_t)level;
            else
                ((uint16_t *)dst)[i + c] = (uint16_t)level;
        }
    }
}

static void composite(const struct alpha *how, uint8_t *dst, const uint8_t *src, int64_t pixels)
{
    if (how->dtype == QUERN_F32)
        composite_as(QUERN_F32, *how, dst, src, pixels);
    else if (how->dtype == QUERN_U16)
        composite_as(QUERN_U16, *how, dst, src, pixels);
    else
        composite_as(QUERN_U8, *how, dst, src, pixels);
}

static void unpremultiply(const struct alpha *how, uint8_t *row, int64_t pixels)
{
    const int64_t last = how->channels - 1;
    for (int64_t i = 0; i < pixels * how->channels; i += how->channels) {
        for (int64_t c = 0; c < last && how->dtype == QUERN_F32; c++) {
            float *pixel = (float *)row + i;
            pixel[c] = pixel[last] > 0 ? pixel[c] / pixel[last] * how->opaque : 0;
        }
        for (int64_t c = 0; c < last && how->dtype == QUERN_U8 && row[i + last]; c++)
            row[i + c] = (uint8_t)min64(UINT8_MAX * row[i + c] / row[i + last], UINT8_MAX);
    }
}

void quern_install_pixels_scalar(struct kernels *kernels)
{
    kernels->pixels = (struct pixel_kernels){.cast_from_floats = cast_from_floats,
                                             .cast_to_floats = cast_to_floats,
                                             .normalize = normalize,
                                             .composite = composite,
                                             .composite_rgba = composite,
                                             .unpremultiply = unpremultiply,
                                             .unpremultiply_rgba = unpremultiply};
}

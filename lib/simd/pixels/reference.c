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

static void normalize(const struct normalizer *how, uint8_t *dst, int64_t plane_stride, const uint8_t *src, int64_t pixels)
{
    (void)plane_stride;
    float *out = (float *)dst;
    for (int64_t x = 0; x < pixels; x++) {
        for (int64_t c = 0; c < how->out_channels; c++) {
            const uint8_t *from = src + (x * how->in_channels + how->pick[c]) * dtype_bytes(how->dtype);
            float value = (float)(quern_load_element(how->dtype, from) * how->scale);
            *out++ = (value - how->mean[c]) / how->std[c];
        }
    }
}

void quern_install_pixels_scalar(struct kernels *kernels)
{
    kernels->pixels = (struct pixel_kernels){cast_from_floats, cast_to_floats, .normalize = normalize};
}

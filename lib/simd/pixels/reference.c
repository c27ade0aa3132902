/* The definition of the row kernels, which the vector ones must equal bit for bit. */
#include <math.h>

#include "base/dtype.h"
#include "simd/kernels.h"

static void narrow(const struct narrowing *how, void *dst, const float *src, int64_t count)
{
    int64_t element_size = dtype_bytes(how->dtype);
    for (int64_t i = 0; i < count; i++) {
        float value = src[i];
        if (element_size == 1)
            value = rintf((value - how->from) / how->step) + (float)how->to;
        quern_store_element(how->dtype, (uint8_t *)dst + i * element_size, value);
    }
}

static void normalize(const struct normalizer *how, float *dst, const void *src, int64_t pixels)
{
    int64_t element_size = dtype_bytes(how->dtype);
    for (int64_t x = 0; x < pixels; x++) {
        for (int64_t lane = 0; lane < how->out_channels; lane++) {
            const uint8_t *from =
                (const uint8_t *)src + (x * how->in_channels + how->pick[lane]) * element_size;
            float value = (float)(quern_load_element(how->dtype, from) * how->scale);
            *dst++ = (value - how->mean[lane]) / how->std[lane];
        }
    }
}

void quern_install_rows_scalar(struct kernels *kernels)
{
    kernels->rows = (struct row_kernels){.narrow = narrow, .normalize = normalize};
}

/* The definition of each sum, which every vector kernel must equal bit for bit. */
#include <math.h>

#include "base/dtype.h"
#include "simd/kernels.h"

static float partial_sum(const struct convolution *job, const uint8_t *src, const float *weights,
                         int64_t count, float sum)
{
    for (int64_t j = 0; j < count; j++)
        sum =
            fmaf(weights[j], (float)quern_load_element(job->dtype, src + j * job->tap_stride), sum);
    return sum;
}

static float float_sum(const struct convolution *job, struct window window, const uint8_t *src)
{
    const float *weights = (const float *)job->weights + window.weights;
    float sum = partial_sum(job, src, weights, min64(window.count, PARTIAL_SUM), window.bias);
    float lost = 0;
    for (int64_t j = PARTIAL_SUM; j < window.count; j += PARTIAL_SUM) {
        float part = partial_sum(job, src + j * job->tap_stride, weights + j,
                                 min64(window.count - j, PARTIAL_SUM), lost);
        float total = sum + part;
        lost = part - (total - sum);
        lost = isfinite(lost) ? lost : 0; /* an infinite sum stays infinite */
        sum = total;
    }
    return sum;
}

static void convolve_float(const struct convolution *job)
{
    int64_t element_size = dtype_bytes(job->dtype);
    for (int64_t i = 0; i < job->count; i++) {
        float *out = (float *)(job->dst + i * job->dst_stride);
        for (int64_t e = 0; e < job->elements; e++)
            out[e] =
                float_sum(job, job->windows[i], first_tap(job, job->windows[i]) + e * element_size);
    }
}

static int32_t fixed_weight(enum sum sum, const int16_t *weights, int64_t j)
{
    if (sum != SUM_FIXED22)
        return weights[j];
    const int16_t *pair = weights + j / 2 * 4;
    return ((const int8_t *)(pair + 2))[j % 2] * 65536 + pair[j % 2];
}

static void convolve_fixed(const struct convolution *job, enum sum sum)
{
    for (int64_t i = 0; i < job->count; i++) {
        uint8_t *dst = job->dst + i * job->dst_stride;
        struct window window = job->windows[i];
        const int16_t *weights = (const int16_t *)job->weights + 2 * (size_t)window.weights;
        const uint8_t *src = first_tap(job, window);
        for (int64_t e = 0; e < job->elements; e++) {
            int64_t total = (int64_t)1 << (job->shift - 1);
            for (int64_t j = 0; j < window.count; j++) {
                const uint8_t *run = src + j * job->tap_stride;
                total += (int64_t)fixed_weight(sum, weights, j) *
                         (sum == SUM_FROM_Q6 ? ((const int16_t *)run)[e] : run[e]);
            }
            if (sum == SUM_TO_Q6)
                ((int16_t *)dst)[e] = (int16_t)(total >> job->shift);
            else
                dst[e] = (uint8_t)clamp64(total >> job->shift, 0, UINT8_MAX);
        }
    }
}

static void convolve_fixed16(const struct convolution *job)
{
    convolve_fixed(job, SUM_FIXED16);
}

static void convolve_fixed22(const struct convolution *job)
{
    convolve_fixed(job, SUM_FIXED22);
}

static void convolve_to_q6(const struct convolution *job)
{
    convolve_fixed(job, SUM_TO_Q6);
}

static void convolve_from_q6(const struct convolution *job)
{
    convolve_fixed(job, SUM_FROM_Q6);
}

void quern_install_convolution_scalar(struct kernels *kernels)
{
    kernels->convolution = (struct convolution_kernels){
        .convolve = {[SUM_FLOAT] = convolve_float,
                     [SUM_FIXED16] = convolve_fixed16,
                     [SUM_FIXED22] = convolve_fixed22,
                     [SUM_TO_Q6] = convolve_to_q6,
                     [SUM_FROM_Q6] = convolve_from_q6},
    };
}

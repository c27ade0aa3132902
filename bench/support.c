#include "support.h"

#include <stdio.h>
#include <stdlib.h>

void bench_check(quern_status status)
{
    if (status == QUERN_OK)
        return;
    fprintf(stderr, "quern_bench: %s\n", quern_last_error());
    exit(EXIT_FAILURE);
}

quern_context *bench_context(int threads)
{
    quern_context *context = NULL;
    bench_check(quern_context_create(&(quern_config){.threads = threads}, &context));
    return context;
}

int64_t bench_elements(const quern_tensor *tensor)
{
    return tensor->n * tensor->c * tensor->h * tensor->w;
}

int64_t bench_bytes(const quern_tensor *tensor)
{
    static const int element_bytes[] = {
        [QUERN_U8] = 1,   [QUERN_I8] = 1,  [QUERN_U16] = 2, [QUERN_I16] = 2, [QUERN_F16] = 2,
        [QUERN_BF16] = 2, [QUERN_I32] = 4, [QUERN_F32] = 4, [QUERN_I64] = 8, [QUERN_F64] = 8,
    };
    return bench_elements(tensor) * element_bytes[tensor->dtype];
}

quern_tensor bench_tensor(quern_dtype dtype, quern_layout layout, int64_t n, int64_t c, int64_t h,
                          int64_t w)
{
    quern_tensor tensor = {.dtype = dtype, .layout = layout, .n = n, .c = c, .h = h, .w = w};
    size_t bytes = (size_t)bench_bytes(&tensor);
    if (posix_memalign(&tensor.data, 64, bytes) != 0) {
        fprintf(stderr, "quern_bench: no memory for a tensor of %zu bytes\n", bytes);
        exit(EXIT_FAILURE);
    }
    /* Bytes from 0x20 to 0x3F make ordinary numbers in every dtype: no NaN, no slow subnormal. */
    uint8_t *data = tensor.data;
    for (size_t i = 0; i < bytes; i++)
        data[i] = (uint8_t)(0x20 | ((uint32_t)i * 2654435761U) >> 27);
    return tensor;
}

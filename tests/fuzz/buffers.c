#include "buffers.h"

#include <stdlib.h>
#include <string.h>

/* These loops are not under test, and would otherwise take most of the time. */
#define UNTRACED __attribute__((no_sanitize("coverage", "address", "undefined")))

enum { PATTERN = 0x4D, MAX_BYTES = 1 << 17, MAX_ELEMENTS = 1 << 13 };

int64_t element_bytes(quern_dtype dtype)
{
    static const int64_t bytes[] = {1, 4, 1, 1, 2, 4, 2, 2, 2, 8, 8};
    return bytes[(unsigned)dtype <= QUERN_I64 ? dtype : 0];
}

static int64_t stride_or(int64_t given, int64_t count, int64_t inner)
{
    return given ? given : (int64_t)((uint64_t)count * (uint64_t)inner);
}

struct strides strides_of(const quern_tensor *t)
{
    int64_t element_size = element_bytes(t->dtype);
    bool planar = t->layout == QUERN_NCHW;
    struct strides s;
    s.pixel = planar ? element_size : stride_or(t->pixel_stride, t->c, element_size);
    s.row = stride_or(t->row_stride, t->w, s.pixel);
    s.channel = planar ? stride_or(t->plane_stride, t->h, s.row) : element_size;
    s.image = stride_or(t->image_stride, planar ? t->c : t->h, planar ? s.channel : s.row);
    return s;
}

/* From the first element to the end of the last; 0 where there is to be no memory. */
static size_t span_of(const quern_tensor *t)
{
    struct strides s = strides_of(t);
    const int64_t axes[][2] = {{t->n, s.image}, {t->c, s.channel}, {t->h, s.row}, {t->w, s.pixel}};
    int64_t span = element_bytes(t->dtype);
    int64_t elements = 1;
    for (int i = 0; i < 4; i++) {
        int64_t count = axes[i][0];
        int64_t stride = count == 1 ? 1 : axes[i][1];
        if (count < 1 || count > MAX_ELEMENTS || stride < 1 || stride > MAX_BYTES)
            return 0;
        span += (count - 1) * stride;
        elements *= count;
    }
    return span <= MAX_BYTES && elements <= MAX_ELEMENTS ? (size_t)span : 0;
}

UNTRACED static uint64_t mix(uint64_t hash, uint64_t value)
{
    hash = (hash ^ value) * UINT64_C(0x9E3779B97F4A7C15);
    return hash ^ hash >> 29;
}

UNTRACED void give_memory(quern_tensor *tensor, uint64_t seed)
{
    size_t span = span_of(tensor);
    uint8_t *bytes = tensor->data = span ? malloc(span) : NULL;
    if (bytes)
        memset(bytes, PATTERN, span);
    for (size_t i = 0; bytes && seed && i < span; i++)
        bytes[i] = (uint8_t)(mix(seed << 32, i) >> 40);
}

bool holds_only_pattern(const quern_tensor *tensor)
{
    const uint8_t *bytes = tensor->data;
    return !bytes || (bytes[0] == PATTERN && memcmp(bytes, bytes + 1, span_of(tensor) - 1) == 0);
}

UNTRACED uint64_t hash_memory(const quern_tensor *tensor)
{
    uint64_t hash = 0;
    for (size_t i = tensor->data ? span_of(tensor) : 0; i > 0; i--)
        hash = mix(hash, ((const uint8_t *)tensor->data)[i - 1]);
    return hash;
}

UNTRACED static bool is_nan(quern_dtype dtype, uint64_t bits)
{
    switch (dtype) {
    case QUERN_F16: return (bits & 0x7FFF) > 0x7C00;
    case QUERN_BF16: return (bits & 0x7FFF) > 0x7F80;
    case QUERN_F32: return (bits & 0x7FFFFFFF) > 0x7F800000;
    case QUERN_F64: return (bits & INT64_MAX) > UINT64_C(0x7FF) << 52;
    default: return false;
    }
}

UNTRACED uint64_t take_elements(const quern_tensor *t)
{
    struct strides s = strides_of(t);
    int64_t element_size = element_bytes(t->dtype);
    uint64_t hash = 0;
    for (int64_t i = 0; t->data && i < t->n * t->c * t->h; i++) {
        uint8_t *row = (uint8_t *)t->data + i / t->h / t->c * s.image +
                       i / t->h % t->c * s.channel + i % t->h * s.row;
        for (int64_t x = 0; x < t->w; x++) {
            uint64_t bits = 0;
            for (int64_t k = 0; k < element_size; k++) {
                bits |= (uint64_t)row[x * s.pixel + k] << 8 * k;
                row[x * s.pixel + k] = PATTERN;
            }
            hash = mix(hash + 1, is_nan(t->dtype, bits) ? UINT64_MAX : bits);
        }
    }
    return hash;
}

/* The definition of the fold kernels, which the vector ones must equal bit for bit. */
#include <string.h>

#include "simd/fold/fold.h"
#include "simd/kernels.h"

union lanes {
    float singles[WIDEST_VECTOR / 4];
    double doubles[WIDEST_VECTOR / 8];
};

ALWAYS_INLINE void add_term(quern_dtype dtype, union lanes *sum, const uint8_t *from, int64_t row,
                            struct term term)
{
    for (int64_t i = term.first; i < term.first + term.count; i++) {
        const void *element = from + (row + term.offset + i * dtype_bytes(dtype));
        if (dtype == QUERN_F64)
            sum->doubles[i] += *(const double *)element;
        else if (dtype == QUERN_F32)
            sum->singles[i] += *(const float *)element;
        else
            sum->singles[i] += (float)quern_load_element(dtype, element);
    }
}

ALWAYS_INLINE void sum_row(quern_dtype dtype, uint8_t *to, const uint8_t *from, int64_t start,
                           const struct sums *sums)
{
    const int64_t lanes = WIDEST_VECTOR / sum_bytes(dtype);
    const int64_t size = dtype_bytes(dtype);
    const uint32_t *bounds = sums->row.bounds;
    for (int64_t x = 0; x < sums->row.elements; x += lanes, bounds++) {
        union lanes sum = {0};
        for (int64_t row = 0; row < sums->rows; row++) {
            for (uint32_t t = bounds[0]; t < bounds[1]; t++)
                add_term(dtype, &sum, from, start + row * sums->row_step, sums->row.terms[t]);
        }
        int64_t count = min64(lanes, sums->row.elements - x);
        if (size > 2)
            memcpy(to + x * size, &sum, (size_t)(count * size));
        for (int64_t i = 0; size == 2 && i < count; i++)
            quern_store_element(dtype, to + (x + i) * size, sum.singles[i]);
    }
}

static void sum(uint8_t *to, const uint8_t *from, const struct sums *sums)
{
    for (int64_t i = 0; i < sums->rounds.count; i++) {
        uint8_t *out = to + i * sums->rounds.to_step;
        int64_t start = sums->start + i * sums->rounds.from_step;
        if (sums->dtype == QUERN_F32)
            sum_row(QUERN_F32, out, from, start, sums);
        else
            sum_row(sums->dtype, out, from, start, sums);
    }
}

ALWAYS_INLINE void zip_sized(uint8_t *to, const uint8_t *from, struct zipping shape, int64_t size)
{
    for (int64_t round = 0; round < shape.rounds.count; round++) {
        uint8_t *out = to + round * shape.rounds.to_step;
        const uint8_t *in = from + round * shape.rounds.from_step;
        for (int64_t i = 0; i < shape.count; i++)
            memcpy(out + i * size, in + i % 2 * shape.apart + i / 2 * size, (size_t)size);
    }
}

static void zip(uint8_t *to, const uint8_t *from, const struct zipping *shape)
{
    switch (shape->element_size) {
    case 2: zip_sized(to, from, *shape, 2); break;
    case 4: zip_sized(to, from, *shape, 4); break;
    default: zip_sized(to, from, *shape, 8); break;
    }
}

void quern_install_fold_scalar(struct kernels *kernels)
{
    static const struct fold_kernels fold = {WIDEST_VECTOR, sum, zip};
    kernels->fold = &fold;
}

/* The copies in plain C. */
#include <string.h>

#include "base/util.h"
#include "simd/copy/strided.h"
#include "simd/kernels.h"

enum { WORD = sizeof(uint64_t) };

static void fill(uint8_t *to, int64_t bytes, int64_t rows, int64_t step, uint64_t padding)
{
    for (int64_t row = 0; row < rows; row++) {
        int64_t i = 0;
        for (; i + WORD <= bytes; i += WORD)
            memcpy(to + row * step + i, &padding, WORD);
        memcpy(to + row * step + i, &padding, (size_t)(bytes - i));
    }
}

static void copy_runs(uint8_t *to, const uint8_t *from, const struct runs *runs)
{
    for (int64_t a = 0; a < runs->outer.count; a++) {
        for (int64_t b = 0; b < runs->inner.count; b++) {
            uint8_t *out = to + to_offset(&runs->outer, a, &runs->inner, b);
            const uint8_t *in = from + from_offset(&runs->outer, a, &runs->inner, b);
            for (int64_t i = 0; i < runs->count; i++)
                memcpy(out + i * runs->bytes, in + runs->offsets[i], (size_t)runs->bytes);
        }
    }
}

static void subsample(uint8_t *to, const uint8_t *from, const struct subsampling *shape)
{
    const int64_t size = shape->element_size;
    const int64_t step = (shape->loop - SUBSAMPLE_BY_2 + 2) * size;
    for (int64_t a = 0; a < shape->outer.count; a++) {
        for (int64_t b = 0; b < shape->inner.count; b++)
            quern_copy_pixels(to + to_offset(&shape->outer, a, &shape->inner, b), size,
                              from + from_offset(&shape->outer, a, &shape->inner, b), step,
                              shape->count, size);
    }
}

ALWAYS_INLINE void transpose_sized(uint8_t *to, const uint8_t *from, struct transposition shape,
                                   int64_t element_size)
{
    for (int64_t j = 0; j < shape.columns; j++) {
        for (int64_t i = 0; i < shape.count; i++)
            memcpy(to + j * shape.to_step + i * element_size,
                   from + shape.offsets[i] + j * element_size, (size_t)element_size);
    }
}

static void transpose(uint8_t *to, const uint8_t *from, const struct transposition *shape)
{
    switch (shape->element_size) {
    case 1: transpose_sized(to, from, *shape, 1); break;
    case 2: transpose_sized(to, from, *shape, 2); break;
    case 4: transpose_sized(to, from, *shape, 4); break;
    default: transpose_sized(to, from, *shape, 8); break;
    }
}

static void copy_masked(uint8_t *restrict to, const uint8_t *from, const uint8_t *mask,
                        int64_t bytes, uint64_t padding)
{
    int64_t i = 0;
    for (; i + WORD <= bytes; i += WORD) {
        uint64_t word = 0;
        uint64_t keep = 0;
        memcpy(&word, from + i, WORD);
        memcpy(&keep, mask + i, WORD);
        word = (word & keep) | (padding & ~keep);
        memcpy(to + i, &word, WORD);
    }
    for (; i < bytes; i++)
        to[i] = mask[i] ? from[i] : ((const uint8_t *)&padding)[i % WORD];
}

static void copy_one_shift(uint8_t *to, const uint8_t *from, const uint8_t *mask,
                           const struct shifts *shifts)
{
    if (!mask) {
        memcpy(to, from, (size_t)shifts->bytes);
        return;
    }
    for (int64_t i = 0; i < shifts->bytes; i += shifts->mask_period)
        copy_masked(to + i, from + i, mask, min64(shifts->mask_period, shifts->bytes - i),
                    shifts->padding);
}

static void copy_shifted(uint8_t *to, const uint8_t *from, const struct shifts *shifts)
{
    for (int64_t i = 0; i < shifts->rounds.count; i++) {
        uint8_t *out = to + i * shifts->rounds.to_step;
        const uint8_t *in = from + i * shifts->rounds.from_step;
        for (const struct shift *s = shifts->each; s < shifts->each + shifts->count; s++)
            copy_one_shift(out + s->to, in + s->from, s->mask, shifts);
    }
}

/* Without vectors there is nothing to shuffle and merge: copy_runs() gives the same bytes. */
void quern_install_copy_scalar(struct kernels *kernels)
{
    kernels->copy = (struct copy_kernels){.vector_bytes = 1,
                                          .transposed_bytes = 1,
                                          .fill = fill,
                                          .copy_runs = copy_runs,
                                          .subsample = subsample,
                                          .transpose = transpose,
                                          .copy_shifted = copy_shifted};
}

/* The kernels of a fold: sums of shifted, masked pieces of rows. Steps and offsets are in bytes. */
#ifndef QUERN_SIMD_FOLD_FOLD_H
#define QUERN_SIMD_FOLD_FOLD_H

#include "base/dtype.h"
#include "simd/copy/copy.h"

enum { ROUNDS_AT_ONCE = 4 };

/* Lane `i` of a vector of sums gets element `i` from `offset` on, for `count` lanes from `first`.
 * Only those elements need exist. */
struct term {
    int64_t offset;
    uint32_t first, count;
};

/* What one row of the source adds to a row of sums. Vector `v` has the terms from `bounds[v]` up to
 * `bounds[v + 1]`. */
struct row_terms {
    const struct term *terms;
    const uint32_t *bounds;
    int64_t elements;
    int64_t lowest, highest; /* of the terms' offsets */
};

/* In each round, writes one row of sums. Each starts at 0, and takes its terms in order from the
 * first of `rows`, then from the next. Sums of 16-bit floats are kept in f32 until they are stored.
 * Any of the `readable` bytes of the source may be read. */
struct sums {
    quern_dtype dtype;
    struct row_terms row;
    int64_t start; /* of the first row of the first round */
    int64_t rows, row_step;
    struct repeat rounds;
    int64_t readable;
    int64_t ahead; /* from each read to one that comes soon, and is worth prefetching */
    /* Where the rounds' sums end up. It is prefetched too, or stores would wait for each line. */
    const uint8_t *destination;
    int64_t destination_step;
};

/* In each round, writes `count` elements, taken in turn from two rows that are `apart`. Those are
 * read in whole vectors. */
struct zipping {
    struct repeat rounds;
    int64_t apart, count, element_size;
};

struct fold_kernels {
    int64_t vector_bytes; /* of a vector of sums */
    void (*sum)(uint8_t *to, const uint8_t *from, const struct sums *sums);
    void (*zip)(uint8_t *to, const uint8_t *from, const struct zipping *shape);
};

ALWAYS_INLINE int sum_bytes(quern_dtype dtype)
{
    return dtype == QUERN_F64 ? 8 : 4;
}

#endif

/* The moves that an unfold is made of. Sizes, steps and offsets are in bytes; an `element_size` is
 * 1, 2, 4 or 8 of them, and `padding` repeats with the item's size. */
#ifndef QUERN_SIMD_COPY_COPY_H
#define QUERN_SIMD_COPY_COPY_H

#include <stdbool.h>
#include <stdint.h>

#include "simd/cpu.h"

enum {
    MAX_PICK_STEP = 4, /* in items; wider steps are transpositions */
    MASK_STRETCH = 4 * WIDEST_VECTOR,
    NO_PICK = 0x80
};

/* One loop around a move. */
struct repeat {
    int64_t count, from_step, to_step;
};

static inline int64_t from_offset(const struct repeat *outer, int64_t a, const struct repeat *inner,
                                  int64_t b)
{
    return a * outer->from_step + b * inner->from_step;
}

static inline int64_t to_offset(const struct repeat *outer, int64_t a, const struct repeat *inner,
                                int64_t b)
{
    return a * outer->to_step + b * inner->to_step;
}

/* At each place of two nested loops, lays `count` runs of `bytes` end to end. Every run but the
 * last may be read for up to twice its length. */
struct runs {
    struct repeat outer, inner;
    const int64_t *offsets; /* of each run from the place */
    int64_t count, bytes;
};

/* At each place of two nested loops, packs `count` items that lie `step` items apart, for a step
 * from 2 to MAX_PICK_STEP. It reads `step` times as much as it writes, and at least `step` vectors.
 */
struct picks {
    struct repeat outer, inner;
    int64_t count, step, element_size;
    bool may_spill; /* less than a vector may be written as a whole one */
};

/* Item `i` of output row `j` is item `j` of the input row at `offsets[i]`. Input rows are read for
 * at least LANE_BYTES. */
struct transposition {
    const int64_t *offsets;
    int64_t count;                 /* input rows */
    int64_t columns, element_size; /* of an input row */
    int64_t to_step;
    bool input_order; /* finish input rows first, and not output rows */
};

/* Byte `i` of a vector is byte `picks[i]` of the lane at `offset`, or 0 for NO_PICK. */
struct strand {
    int64_t offset;
    uint8_t picks[WIDEST_VECTOR];
};

/* At each of `places`, ORs `count` strands into one vector, and writes its first `bytes`. */
struct weave {
    struct repeat places;
    const struct strand *strands;
    int64_t count, bytes;
};

struct shift {
    int64_t from, to;
    const uint8_t *mask;          /* NULL keeps every byte */
    int64_t keep_begin, keep_end; /* the part of each row that the mask keeps */
};

/* At each place of a loop, makes `count` copies of `bytes`, with padding wherever the copy's mask
 * is 0 and not 0xFF. A mask's period is at least MASK_STRETCH, it goes on for that much more, and
 * it also ends where the copy does. Up to a vector past the end may be read. */
struct shifts {
    struct repeat places;
    const struct shift *each;
    int64_t count, bytes;
    int64_t row_bytes, mask_period;
    uint64_t padding;
    bool stream; /* write past the caches; other threads see it all once the kernel returns */
};

struct copy_kernels {
    bool streams; /* whether `shifts.stream` makes a difference */
    /* `rows` rows of `bytes`, `step` apart. */
    void (*fill)(uint8_t *to, int64_t bytes, int64_t rows, int64_t step, uint64_t padding);
    void (*copy_runs)(uint8_t *to, const uint8_t *from, const struct runs *runs);
    void (*pick)(uint8_t *to, const uint8_t *from, const struct picks *picks);
    void (*transpose)(uint8_t *to, const uint8_t *from, const struct transposition *shape);
    void (*copy_shifted)(uint8_t *to, const uint8_t *from, const struct shifts *shifts);
    /* NULL for the scalar tier, which has no vector to fill. */
    void (*weave)(uint8_t *to, const uint8_t *from, const struct weave *weave);
};

/* Packs `count` pieces of `bytes` that lie `step` apart, and touches nothing else. */
void quern_gather(uint8_t *to, const uint8_t *from, int64_t count, int64_t step, int64_t bytes);

#endif

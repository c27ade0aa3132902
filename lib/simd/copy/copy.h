/* The copies that an unfold is made of. Sizes, steps and offsets are in bytes; an `element_size` is
 * 1, 2, 4 or 8 of them, and `padding` repeats with that size. */
#ifndef QUERN_SIMD_COPY_COPY_H
#define QUERN_SIMD_COPY_COPY_H

#include <stdbool.h>
#include <stdint.h>

#include "simd/cpu.h"

enum {
    MAX_SUBSAMPLE_STEP = 4, /* in elements; wider steps are transpositions */
    MASK_RUN = 4 * WIDEST_VECTOR,
    NO_BYTE = 0x80
};

/* The loops of the vector kernels. A copy's description names one, which choose.c gave for it. */
enum copy_loop {
    RUNS_OF_1, /* runs of up to 1, 2, 4 and so on bytes, as far as two vectors */
    RUNS_OF_128 = RUNS_OF_1 + 7,
    RUNS_LONG,
    SHIFTS_UNDER_A_VECTOR,
    SHIFTS_SHORT,
    SHIFTS_ALIGNED,
    SHIFTS_STREAMED, /* past the caches; other threads see it all once the kernel returns */
    TRANSPOSE_FEW_ROWS,
    TRANSPOSE_BY_INPUT_ROWS,
    TRANSPOSE_BY_OUTPUT_ROWS,
    SUBSAMPLE_BY_2,
    SUBSAMPLE_BY_3,
    SUBSAMPLE_BY_4,
    SHUFFLE_AND_MERGE,
    COPY_LOOP_COUNT
};

/* One loop around a copy. */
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

/* In each round of two nested loops, lays `count` runs of `bytes` end to end. Every run but the
 * last may be read for up to twice its length. */
struct runs {
    struct repeat outer, inner;
    const int64_t *offsets; /* of each run, from the round's start */
    int64_t count, bytes;
    enum copy_loop loop;
};

/* In each round of two nested loops, packs `count` elements that lie as far apart as `loop` says.
 * It reads that many times as much as it writes, and at least that many vectors. */
struct subsampling {
    struct repeat outer, inner;
    int64_t count, element_size;
    bool may_spill; /* less than a vector may be written as a whole one */
    enum copy_loop loop;
};

/* Element `i` of output row `j` is element `j` of the input row at `offsets[i]`. Input rows are
 * read for at least LANE_BYTES. */
struct transposition {
    const int64_t *offsets;
    int64_t count;                 /* input rows */
    int64_t columns, element_size; /* of an input row */
    int64_t to_step;
    enum copy_loop loop;
};

/* Byte `i` of a vector is byte `control[i]` of the lane at `offset`, or 0 for NO_BYTE. */
struct shuffle_term {
    int64_t offset;
    uint8_t control[WIDEST_VECTOR];
};

/* In each round, ORs `count` terms into one vector, and writes its first `bytes`. */
struct shuffle_merge {
    struct repeat rounds;
    const struct shuffle_term *terms;
    int64_t count, bytes;
};

struct shift {
    int64_t from, to;
    const uint8_t *mask; /* NULL keeps every byte */
};

/* In each round, makes `count` copies of `bytes`, with padding wherever the copy's mask is 0 and
 * not 0xFF. A mask's period is at least MASK_RUN, it goes on for that much more, and it also
 * ends where the copy does. Up to a vector past the end may be read. */
struct shifts {
    struct repeat rounds;
    const struct shift *each;
    int64_t count, bytes;
    int64_t mask_period;
    uint64_t padding;
    enum copy_loop loop;
};

struct copy_kernels {
    /* For the shapes that suit it better; or NULL. */
    const struct copy_kernels *half_width;
    int64_t vector_bytes;     /* 1 for the references, which take any loop of their own kind */
    int64_t transposed_bytes; /* the same for transpose(), which may be a narrower tier's */
    bool streams;             /* whether it has SHIFTS_STREAMED */
    /* `rows` rows of `bytes`, `step` apart. */
    void (*fill)(uint8_t *to, int64_t bytes, int64_t rows, int64_t step, uint64_t padding);
    void (*copy_runs)(uint8_t *to, const uint8_t *from, const struct runs *runs);
    void (*copy_shifted)(uint8_t *to, const uint8_t *from, const struct shifts *shifts);
    void (*subsample)(uint8_t *to, const uint8_t *from, const struct subsampling *shape);
    void (*transpose)(uint8_t *to, const uint8_t *from, const struct transposition *shape);
    void (*shuffle_merge)(uint8_t *to, const uint8_t *from, const struct shuffle_merge *shape);
};

enum copy_loop quern_runs_loop(const struct copy_kernels *kernels, int64_t bytes);
enum copy_loop quern_shifts_loop(const struct copy_kernels *kernels, int64_t bytes, bool stream);
/* `preferred` is TRANSPOSE_BY_INPUT_ROWS or TRANSPOSE_BY_OUTPUT_ROWS. */
enum copy_loop quern_transposition_loop(const struct copy_kernels *kernels,
                                        const struct transposition *shape,
                                        enum copy_loop preferred);

/* For a step of 2 to MAX_SUBSAMPLE_STEP elements. */
static inline enum copy_loop subsampling_loop(int64_t step)
{
    return (enum copy_loop)(SUBSAMPLE_BY_2 + step - 2);
}

const char *quern_copy_loop_name(const struct copy_kernels *kernels, enum copy_loop loop);

#endif

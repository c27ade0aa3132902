/* The copies that reorder elements. */
#include "simd/install.h"
#include "simd/ops/transpose.h"

static const int64_t V = VEC_BYTES;

/* ---- Subsampling ---- */

ALWAYS_INLINE void subsample_rows(uint8_t *to, const uint8_t *from, const struct subsampling *shape,
                                  int64_t step, int element_size)
{
    struct repeat rows = shape->inner;
    int64_t bytes = shape->count * element_size;
    int64_t last = max64(bytes - V, 0);
    if (bytes < V && !shape->may_spill) {
        for (int64_t row = 0; row < rows.count; row++)
            vec_store_first(to + row * rows.to_step,
                            vec_load_every(from + row * rows.from_step, step, element_size), bytes);
        return;
    }
    for (int64_t row = 0; row < rows.count; row++, to += rows.to_step, from += rows.from_step) {
        if (last > 0)
            vec_store(to, vec_load_every(from, step, element_size));
        for (int64_t i = V; i < last; i += V)
            vec_store(to + i, vec_load_every(from + i * step, step, element_size));
        vec_store(to + last, vec_load_every(from + last * step, step, element_size));
    }
}

ALWAYS_INLINE void subsample_stepped(uint8_t *to, const uint8_t *from, struct subsampling shape,
                                     int64_t step, int element_size)
{
    for (int64_t i = 0; i < shape.outer.count; i++)
        subsample_rows(to + i * shape.outer.to_step, from + i * shape.outer.from_step, &shape, step,
                       element_size);
}

ALWAYS_INLINE void subsample_sized(uint8_t *to, const uint8_t *from,
                                   const struct subsampling *shape, int element_size)
{
    switch (shape->loop) {
    case SUBSAMPLE_BY_2: subsample_stepped(to, from, *shape, 2, element_size); break;
    case SUBSAMPLE_BY_3: subsample_stepped(to, from, *shape, 3, element_size); break;
    default: subsample_stepped(to, from, *shape, 4, element_size); break;
    }
}

static void subsample(uint8_t *to, const uint8_t *from, const struct subsampling *shape)
{
    assert(shape->count > 0 && shape->loop >= SUBSAMPLE_BY_2 && shape->loop <= SUBSAMPLE_BY_4);
    switch (shape->element_size) {
    case 1: subsample_sized(to, from, shape, 1); break;
    case 2: subsample_sized(to, from, shape, 2); break;
    case 4: subsample_sized(to, from, shape, 4); break;
    default: subsample_sized(to, from, shape, 8); break;
    }
}

/* ---- Transpositions ---- */

/* Turns a lane of each of a vector's worth of input rows into one vector per column, and stores
 * `bytes` of the first `width`. No shuffle crosses a lane. Rows are transposed in groups of up to
 * four, and then the groups are, which spares registers. */
ALWAYS_INLINE void transpose_block(uint8_t *to, int64_t to_step, const uint8_t *from,
                                   const int64_t *offsets, int64_t width, int64_t bytes,
                                   int element_size)
{
    const int side = LANE_BYTES / element_size;
    const int group = side < 4 ? side : 4;
    const int groups = side / group;
    vec rows[4][4];
#pragma GCC unroll 4
    for (int64_t t = 0; t < groups; t++) {
#pragma GCC unroll 4
        for (int64_t i = 0; i < group; i++)
            rows[t][i] = load_from_offsets(from, offsets + t * group + i, side);
        transpose_lanes(rows[t], group, element_size, group / 2);
    }
#pragma GCC unroll 4
    for (int64_t i = 0; i < group; i++) {
        vec columns[4];
#pragma GCC unroll 4
        for (int64_t t = 0; t < groups; t++)
            columns[t] = rows[t][i];
        transpose_lanes(columns, groups, group * element_size, groups / 2);
#pragma GCC unroll 4
        for (int64_t t = 0; t < groups; t++, to += to_step) {
            if (i * groups + t == width)
                return;
            if (bytes == V)
                vec_store(to, columns[t]);
            else
                vec_store_first(to, columns[t], bytes);
        }
    }
}

/* The last block of each direction is pulled back to overlap the one before. */
ALWAYS_INLINE void transpose_at(uint8_t *to, const uint8_t *from, const struct transposition *shape,
                                int64_t row, int64_t column, int64_t height, int element_size)
{
    int64_t width = min64(shape->columns, LANE_BYTES / element_size);
    row = min64(row, shape->count - height);
    column = min64(column, shape->columns - width);
    transpose_block(to + column * shape->to_step + row * element_size, shape->to_step,
                    from + column * element_size, shape->offsets + row, width,
                    height * element_size, element_size);
}

/* The usual case, with nothing but the blocks in its loop. */
ALWAYS_INLINE void transpose_whole_columns(uint8_t *to, const uint8_t *from,
                                           const struct transposition *shape, int element_size)
{
    const int64_t side = LANE_BYTES / element_size;
    const int64_t last = shape->count - V / element_size;
    for (int64_t row = 0;; row = last) {
        for (; row <= last; row += V / element_size)
            transpose_block(to + row * element_size, shape->to_step, from, shape->offsets + row,
                            side, V, element_size);
        if (row == shape->count)
            return;
    }
}

ALWAYS_INLINE void transpose_sized(uint8_t *to, const uint8_t *from, struct transposition shape,
                                   int element_size)
{
    const int64_t side = LANE_BYTES / element_size;
    const int64_t height = V / element_size;
    assert(shape.count > 0 && (shape.count < height) == (shape.loop == TRANSPOSE_FEW_ROWS));
    if (shape.loop == TRANSPOSE_FEW_ROWS) {
        int64_t repeated_rows[VEC_BYTES];
        for (int64_t i = 0; i < height; i++)
            repeated_rows[i] = shape.offsets[min64(i, shape.count - 1)];
        shape.offsets = repeated_rows;
        for (int64_t column = 0; column < shape.columns; column += side)
            transpose_at(to, from, &shape, 0, column, shape.count, element_size);
    } else if (shape.loop == TRANSPOSE_BY_INPUT_ROWS) {
        for (int64_t row = 0; row < shape.count; row += height) {
            for (int64_t column = 0; column < shape.columns; column += side)
                transpose_at(to, from, &shape, row, column, height, element_size);
        }
    } else {
        assert(shape.loop == TRANSPOSE_BY_OUTPUT_ROWS && shape.columns >= side);
        for (int64_t next = 0; next < shape.columns; next += side) {
            int64_t column = min64(next, shape.columns - side);
            transpose_whole_columns(to + column * shape.to_step, from + column * element_size,
                                    &shape, element_size);
        }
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

/* ---- Shuffle and merge ---- */

/* Neighbouring rounds share the loads of each term. */
ALWAYS_INLINE void merge_terms(vec *merged, const uint8_t *from, const struct shuffle_merge *shape,
                               int rounds)
{
#pragma GCC unroll 4
    for (int i = 0; i < rounds; i++)
        merged[i] = (vec){0};
    for (const struct shuffle_term *s = shape->terms; s < shape->terms + shape->count; s++) {
#pragma GCC unroll 4
        for (int i = 0; i < rounds; i++)
            merged[i] |= vec_shuffle(vec_splat_lane(from + i * shape->rounds.from_step + s->offset),
                                     vec_load(s->control));
    }
}

static void shuffle_merge(uint8_t *to, const uint8_t *from, const struct shuffle_merge *given)
{
    struct shuffle_merge shape = *given;
    struct repeat rounds = shape.rounds;
    assert(shape.bytes > 0 && shape.bytes <= V);
    /* A whole vector may be stored where later rounds overwrite the excess. */
    int64_t spilling = rounds.to_step == shape.bytes ? rounds.count - (V - 1) / shape.bytes : 0;
    int64_t i = 0;
    vec merged[4];
    for (; i + 4 <= spilling; i += 4) {
        merge_terms(merged, from + i * rounds.from_step, &shape, 4);
#pragma GCC unroll 4
        for (int k = 0; k < 4; k++)
            vec_store(to + (i + k) * rounds.to_step, merged[k]);
    }
    for (; i < rounds.count; i++) {
        merge_terms(merged, from + i * rounds.from_step, &shape, 1);
        if (i < spilling || shape.bytes == V)
            vec_store(to + i * rounds.to_step, merged[0]);
        else
            vec_store_first(to + i * rounds.to_step, merged[0], shape.bytes);
    }
}

void TIERED(quern_install_shuffles)(struct kernels *kernels)
{
    kernels->copy.subsample = subsample;
    if (VEC_BYTES < WIDEST_VECTOR) { /* AVX2's is the faster on patches */
        kernels->copy.transpose = transpose;
        kernels->copy.transposed_bytes = VEC_BYTES;
    }
    kernels->copy.shuffle_merge = shuffle_merge;
}

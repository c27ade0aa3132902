/* The moves of unfold that reorder items. */
#include "moves.h"
#include "simd/install.h"

static const int64_t V = VEC_BYTES;

/* ---- Picks ---- */

ALWAYS_INLINE void pick_rows(uint8_t *to, const uint8_t *from, const struct picks *picks,
                             int64_t step, int64_t element_size)
{
    struct repeat rows = picks->inner;
    int64_t bytes = picks->count * element_size;
    int64_t last = max64(bytes - V, 0);
    if (bytes < V && !picks->may_spill) {
        for (int64_t row = 0; row < rows.count; row++)
            move_store_first(to + row * rows.to_step,
                             move_pick(from + row * rows.from_step, step, element_size), bytes);
        return;
    }
    for (int64_t row = 0; row < rows.count; row++, to += rows.to_step, from += rows.from_step) {
        if (last > 0)
            vec_store(to, move_pick(from, step, element_size));
        for (int64_t i = V; i < last; i += V)
            vec_store(to + i, move_pick(from + i * step, step, element_size));
        vec_store(to + last, move_pick(from + last * step, step, element_size));
    }
}

ALWAYS_INLINE void pick_stepped(uint8_t *to, const uint8_t *from, struct picks picks, int64_t step,
                                int64_t element_size)
{
    for (int64_t i = 0; i < picks.outer.count; i++)
        pick_rows(to + i * picks.outer.to_step, from + i * picks.outer.from_step, &picks, step,
                  element_size);
}

ALWAYS_INLINE void pick_sized(uint8_t *to, const uint8_t *from, const struct picks *picks,
                              int64_t element_size)
{
    switch (picks->step) {
    case 2: pick_stepped(to, from, *picks, 2, element_size); break;
    case 3: pick_stepped(to, from, *picks, 3, element_size); break;
    default: pick_stepped(to, from, *picks, 4, element_size); break;
    }
}

static void pick(uint8_t *to, const uint8_t *from, const struct picks *picks)
{
    switch (picks->element_size) {
    case 1: pick_sized(to, from, picks, 1); break;
    case 2: pick_sized(to, from, picks, 2); break;
    case 4: pick_sized(to, from, picks, 4); break;
    default: pick_sized(to, from, picks, 8); break;
    }
}

/* ---- Transpositions ---- */

/* Within each lane, the items of 1, 2 or 4 vectors in turns. */
ALWAYS_INLINE void interleave(vec v[4], int64_t count, int64_t element_size)
{
    if (count == 2) {
        vec low = move_zip_low(v[0], v[1], element_size);
        v[1] = move_zip_high(v[0], v[1], element_size);
        v[0] = low;
    }
    for (int round = 0; count == 4 && round < 2; round++) {
        vec zipped[] = {
            move_zip_low(v[0], v[2], element_size), move_zip_high(v[0], v[2], element_size),
            move_zip_low(v[1], v[3], element_size), move_zip_high(v[1], v[3], element_size)};
        v[0] = zipped[0], v[1] = zipped[1], v[2] = zipped[2], v[3] = zipped[3];
    }
}

/* Turns a lane of each of a vector's worth of input rows into one vector per column, and stores
 * `bytes` of the first `width`. Loads place the lanes, so no shuffle crosses one. Rows are
 * interleaved in teams of up to four, and then the teams are, which spares registers. */
ALWAYS_INLINE void transpose_block(uint8_t *to, int64_t to_step, const uint8_t *from,
                                   const int64_t *offsets, int64_t width, int64_t bytes,
                                   int64_t element_size)
{
    const int64_t side = LANE_BYTES / element_size;
    const int64_t team = min64(side, 4);
    const int64_t teams = side / team;
    vec rows[4][4];
#pragma GCC unroll 4
    for (int64_t t = 0; t < teams; t++) {
#pragma GCC unroll 4
        for (int64_t i = 0; i < team; i++)
            rows[t][i] = move_load_lanes(from, offsets + t * team + i, side);
        interleave(rows[t], team, element_size);
    }
#pragma GCC unroll 4
    for (int64_t i = 0; i < team; i++) {
        vec columns[4];
#pragma GCC unroll 4
        for (int64_t t = 0; t < teams; t++)
            columns[t] = rows[t][i];
        interleave(columns, teams, team * element_size);
#pragma GCC unroll 4
        for (int64_t t = 0; t < teams; t++, to += to_step) {
            if (i * teams + t == width)
                return;
            if (bytes == V)
                vec_store(to, columns[t]);
            else
                move_store_first(to, columns[t], bytes);
        }
    }
}

/* The last block of each direction is pulled back to overlap the one before. */
ALWAYS_INLINE void transpose_at(uint8_t *to, const uint8_t *from, const struct transposition *shape,
                                int64_t row, int64_t column, int64_t height, int64_t element_size)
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
                                           const struct transposition *shape, int64_t element_size)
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
                                   int64_t element_size)
{
    const int64_t side = LANE_BYTES / element_size;
    const int64_t height = V / element_size;
    if (shape.count < height) {
        int64_t repeated_rows[VEC_BYTES];
        for (int64_t i = 0; i < height; i++)
            repeated_rows[i] = shape.offsets[min64(i, shape.count - 1)];
        shape.offsets = repeated_rows;
        for (int64_t column = 0; column < shape.columns; column += side)
            transpose_at(to, from, &shape, 0, column, shape.count, element_size);
    } else if (shape.input_order || shape.columns < side) {
        for (int64_t row = 0; row < shape.count; row += height) {
            for (int64_t column = 0; column < shape.columns; column += side)
                transpose_at(to, from, &shape, row, column, height, element_size);
        }
    } else {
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

/* ---- Weaves ---- */

/* Neighbouring places share the loads of each strand. */
ALWAYS_INLINE void weave_places(vec *woven, const uint8_t *from, const struct weave *shape,
                                int places)
{
#pragma GCC unroll 4
    for (int i = 0; i < places; i++)
        woven[i] = (vec){0};
    for (const struct strand *s = shape->strands; s < shape->strands + shape->count; s++) {
#pragma GCC unroll 4
        for (int i = 0; i < places; i++)
            woven[i] |= move_spread_lane(from + i * shape->places.from_step + s->offset,
                                         vec_load(s->picks));
    }
}

static void weave(uint8_t *to, const uint8_t *from, const struct weave *given)
{
    struct weave shape = *given;
    struct repeat places = shape.places;
    /* A whole vector may be stored where later places overwrite the excess. */
    int64_t spilling = places.to_step == shape.bytes ? places.count - (V - 1) / shape.bytes : 0;
    int64_t i = 0;
    vec woven[4];
    for (; i + 4 <= spilling; i += 4) {
        weave_places(woven, from + i * places.from_step, &shape, 4);
#pragma GCC unroll 4
        for (int k = 0; k < 4; k++)
            vec_store(to + (i + k) * places.to_step, woven[k]);
    }
    for (; i < places.count; i++) {
        weave_places(woven, from + i * places.from_step, &shape, 1);
        if (i < spilling || shape.bytes == V)
            vec_store(to + i * places.to_step, woven[0]);
        else
            move_store_first(to + i * places.to_step, woven[0], shape.bytes);
    }
}

void TIERED(quern_install_shuffles)(struct kernels *kernels)
{
    kernels->copy.pick = pick;
    kernels->copy.transpose = transpose;
    kernels->copy.weave = weave;
}

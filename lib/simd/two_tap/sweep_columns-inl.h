/* Sweeps planes column by column. Short rows would spend their time between row groups, whereas a
 * column keeps its record and its blended taps in registers. */
#ifndef QUERN_SIMD_TWO_TAP_SWEEP_COLUMNS_INL_H
#define QUERN_SIMD_TWO_TAP_SWEEP_COLUMNS_INL_H

#include "simd/copy/strided.h"
#include "simd/two_tap/fetch-inl.h"

enum { COLUMN_ROWS = 64 }; /* at a time, so that they stay in the first cache */

/* Some rows of the loop's `unroll` columns of blocks. */
struct column {
    struct block blocks[MOST_UNROLL];
    const uint8_t *plane;
    const struct tap *rows, *rows_end;
    uint8_t *dst;
    int64_t dst_stride;
};

ALWAYS_INLINE bool by_columns(struct sweep_loop loop)
{
    return loop.walk == WALK_COLUMN || loop.walk == WALK_SPARSE_COLUMN;
}

ALWAYS_INLINE void blend_source_row(struct variant variant, struct sweep_loop loop,
                                    const struct sweep_state *state, const struct column *column,
                                    int64_t y, struct intermediate *blended)
{
    const uint8_t *row = source_row(state, column->plane, y);
    UNROLLED
    for (int i = 0; i < loop.unroll; i++)
        blended[i] = fetch_and_blend(variant, loop.fetch, state, row, &column->blocks[i]);
}

ALWAYS_INLINE void sweep_column(struct variant variant, struct sweep_loop loop,
                                const struct sweep_state *state, const struct column *column)
{
    struct intermediate upper[MOST_UNROLL];
    struct intermediate lower[MOST_UNROLL];
    const struct tap *row = column->rows;
    uint8_t *out = column->dst + column->blocks[0].x;
    do {
        blend_source_row(variant, loop, state, column, row->lo, lower);
        /* Goes on for as long as each row group starts from the lower row of the one before. */
        for (int32_t held = row->lo; row != column->rows_end && row->lo == held;) {
            const struct tap group = *row;
            UNROLLED
            for (int i = 0; i < loop.unroll; i++)
                copy_intermediate(variant, &upper[i], &lower[i]);
            if (group.hi != held)
                blend_source_row(variant, loop, state, column, held = group.hi, lower);
            do {
                const union weight weight = row->weight;
                UNROLLED
                for (int i = 0; i < loop.unroll; i++) {
                    const struct block *block = &column->blocks[i];
                    vec_store(
                        out + (block->x - column->blocks[0].x),
                        in_memory_order(variant, loop.fetch, state,
                                        vertical(variant, &upper[i], &lower[i], &weight, block)));
                }
                out += column->dst_stride;
            } while (++row != column->rows_end && same_taps(row, &group));
        }
    } while (row != column->rows_end);
}

/* Where few source rows serve twice, finding out which costs more than fetching them again. */
ALWAYS_INLINE void sweep_sparse_column(struct variant variant, struct sweep_loop loop,
                                       const struct sweep_state *state, const struct column *column)
{
    uint8_t *out = column->dst + column->blocks[0].x;
    for (const struct tap *row = column->rows; row != column->rows_end;
         row++, out += column->dst_stride) {
        struct intermediate upper;
        struct intermediate lower;
        blend_source_row(variant, loop, state, column, row->lo, &upper);
        blend_source_row(variant, loop, state, column, row->hi, &lower);
        vec_store(out,
                  in_memory_order(variant, loop.fetch, state,
                                  vertical(variant, &upper, &lower, &row->weight, column->blocks)));
    }
}

ALWAYS_INLINE void plane_by_columns(struct variant variant, struct sweep_loop loop,
                                    const struct sweep_state *state, const uint8_t *plane,
                                    uint8_t *dst)
{
    const struct sweep *sweep = &state->sweep;
    struct column column;
    column.plane = plane;
    /* A row shorter than a vector spills into the rows after it, so those are made aside. */
    uint8_t aside[(COLUMN_ROWS + 1) * VEC_BYTES];
    const bool spills = loop.unroll == 1 && state->row_bytes < VEC_BYTES;
    column.dst_stride = spills ? state->row_bytes : sweep->dst_row_stride;
    for (int64_t y = 0; y < sweep->row_count; y += COLUMN_ROWS) {
        const uint8_t *record = state->columns.gather;
        column.rows = sweep->rows + y;
        column.rows_end = sweep->rows + min64(y + COLUMN_ROWS, sweep->row_count);
        column.dst = spills ? aside : dst + y * sweep->dst_row_stride;
        for (int64_t x = 0; x < state->row_bytes;) {
            UNROLLED
            for (int i = 0; i < loop.unroll; i++, x += VEC_BYTES) {
                gathered_block(variant, loop.fetch, state, record,
                               min64(x, last_block(state->row_bytes)), &column.blocks[i]);
                record += layout_of(variant, loop.fetch, state).bytes;
            }
            if (loop.walk == WALK_SPARSE_COLUMN)
                sweep_sparse_column(variant, loop, state, &column);
            else
                sweep_column(variant, loop, state, &column);
        }
        if (spills)
            quern_copy_pixels(dst + y * sweep->dst_row_stride, sweep->dst_row_stride, aside,
                              state->row_bytes, column.rows_end - column.rows, state->row_bytes);
    }
}

ALWAYS_INLINE void sweep_by_columns(struct variant variant, struct sweep_loop loop,
                                    const struct sweep_state *state)
{
    const struct sweep *sweep = &state->sweep;
    for (int64_t i = 0; i < sweep->planes; i++)
        plane_by_columns(variant, loop, state, sweep->src + i * sweep->src_plane_stride,
                         sweep->dst + i * sweep->dst_plane_stride);
}

#endif

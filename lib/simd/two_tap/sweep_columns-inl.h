/* Sweeps a plane column by column. Narrow rows would spend their time between bands, whereas a
 * column keeps its record and its blended taps in registers. */
#ifndef QUERN_SIMD_TWO_TAP_SWEEP_COLUMNS_INL_H
#define QUERN_SIMD_TWO_TAP_SWEEP_COLUMNS_INL_H

#include "simd/copy/strided.h"
#include "simd/two_tap/fetch-inl.h"

enum { NARROW_ROWS = 64 }; /* at a time, so that they stay in the first cache */

/* Some rows of `abreast` columns of blocks. */
struct column {
    struct site sites[MOST_ABREAST];
    const uint8_t *plane;
    const struct tap *rows, *rows_end;
    uint8_t *dst;
    int64_t dst_stride;
};

ALWAYS_INLINE void advance_column(struct variant variant, enum fetch fetch, int abreast,
                                  const struct walk *walk, const struct column *column, int64_t y,
                                  struct mid *lower)
{
    const uint8_t *row = source_row(walk, column->plane, y);
    UNROLLED
    for (int i = 0; i < abreast; i++)
        lower[i] = fetch_across(variant, fetch, walk, row, &column->sites[i]);
}

ALWAYS_INLINE void sweep_column(struct variant variant, enum fetch fetch, int abreast,
                                const struct walk *walk, const struct column *column)
{
    struct mid upper[MOST_ABREAST];
    struct mid lower[MOST_ABREAST];
    const struct tap *row = column->rows;
    uint8_t *out = column->dst + column->sites[0].block.x;
    do {
        advance_column(variant, fetch, abreast, walk, column, row->lo, lower);
        /* Goes on for as long as each band starts from the lower row of the one before. */
        for (int32_t held = row->lo; row != column->rows_end && row->lo == held;) {
            const struct tap band = *row;
            UNROLLED
            for (int i = 0; i < abreast; i++)
                copy_mid(variant, &upper[i], &lower[i]);
            if (band.hi != held)
                advance_column(variant, fetch, abreast, walk, column, held = band.hi, lower);
            do {
                const union weight weight = row->weight;
                UNROLLED
                for (int i = 0; i < abreast; i++) {
                    const struct block *block = &column->sites[i].block;
                    vec_store(out + (block->x - column->sites[0].block.x),
                              vertical(variant, &upper[i], &lower[i], &weight, block));
                }
                out += column->dst_stride;
            } while (++row != column->rows_end && same_taps(row, &band));
        }
    } while (row != column->rows_end);
}

ALWAYS_INLINE bool skips_rows(const struct column *column)
{
    return 3 * (int64_t)(column->rows_end[-1].lo - column->rows->lo) >
           4 * (column->rows_end - 1 - column->rows);
}

/* Where few source rows serve twice, finding out which costs more than fetching them again. */
ALWAYS_INLINE void shrink_column(struct variant variant, enum fetch fetch, const struct walk *walk,
                                 const struct column *column)
{
    const struct site *site = &column->sites[0];
    uint8_t *out = column->dst + site->block.x;
    for (const struct tap *row = column->rows; row != column->rows_end;
         row++, out += column->dst_stride) {
        struct mid upper;
        struct mid lower;
        advance_column(variant, fetch, 1, walk, column, row->lo, &upper);
        advance_column(variant, fetch, 1, walk, column, row->hi, &lower);
        vec_store(out, vertical(variant, &upper, &lower, &row->weight, &site->block));
    }
}

/* `abreast` must divide the number of blocks in a row. */
ALWAYS_INLINE void sweep_by_columns(struct variant variant, enum fetch fetch, int abreast,
                                    const struct walk *walk, const uint8_t *plane, uint8_t *dst)
{
    const struct sweep *sweep = &walk->sweep;
    struct column column;
    column.plane = plane;
    /* A row narrower than a vector spills into the rows after it, so those are made aside. */
    uint8_t aside[(NARROW_ROWS + 1) * VEC_BYTES];
    const bool spills = abreast == 1 && walk->row_bytes < VEC_BYTES;
    column.dst_stride = spills ? walk->row_bytes : sweep->dst_row_stride;
    for (int64_t y = 0; y < sweep->row_count; y += NARROW_ROWS) {
        const uint8_t *record = walk->columns.gather;
        column.rows = sweep->rows + y;
        column.rows_end = sweep->rows + min64(y + NARROW_ROWS, sweep->row_count);
        column.dst = spills ? aside : dst + y * sweep->dst_row_stride;
        for (int64_t x = 0; x < walk->row_bytes;) {
            UNROLLED
            for (int i = 0; i < abreast; i++, x += VEC_BYTES) {
                gathered_site(variant, fetch, walk, record, min64(x, last_block(walk->row_bytes)),
                              &column.sites[i]);
                record += layout_of(variant, fetch, walk).bytes;
            }
            if (abreast == 1 && variant.common && skips_rows(&column))
                shrink_column(variant, fetch, walk, &column);
            else
                sweep_column(variant, fetch, abreast, walk, &column);
        }
        if (spills)
            quern_copy_pixels(dst + y * sweep->dst_row_stride, sweep->dst_row_stride, aside,
                              walk->row_bytes, column.rows_end - column.rows, walk->row_bytes);
    }
}

#endif

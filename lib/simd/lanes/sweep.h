/* The loops of every two-tap kernel, over the family that blend.h describes.
 *
 * Output rows that share their two source rows form a band. One pass along the row makes the whole
 * band, so taps are fetched and blended across once, and stay in registers. */
#ifndef QUERN_SIMD_LANES_SWEEP_H
#define QUERN_SIMD_LANES_SWEEP_H

#include "simd/lanes/blend.h"

/* How taps are fetched: paired, from a constant number of windows, or one of these. */
enum { DEEP = -1, ANY_WINDOWS = 0 };

/* How a band comes by its upper row. */
enum pass {
    LONE,   /* fetches it, for one row of output */
    FRESH,  /* fetches it */
    CACHED, /* takes it from the cache, and leaves the lower row there */
};

enum {
    MAX_BAND = 8,       /* more streams of stores than this would fight over a cache set */
    NARROW_VECTORS = 4, /* rows of no more than this are swept column by column */
    NARROW_ROWS = 64,   /* that many at a time, so that they stay in the first cache */
    /* Stores that hop between rows defeat the hardware's prefetcher, so each looks ahead. */
    STORE_AHEAD = 2048,
    STORE_AHEAD_IN_ROW = 512,
    SHORT_BAND_BYTES = 8192
};

/* A local copy of what the loops read, which stores to the output cannot be thought to change. */
struct walk {
    struct sweep sweep;
    struct tap_columns columns;
    struct blend_constants constants;
    int64_t row_bytes;
    int64_t rows_ahead; /* STORE_AHEAD, rounded up to whole rows */
};

struct two_tap_band {
    const uint8_t *upper, *lower;
    const uint8_t *next_upper, *next_lower; /* to prefetch */
    const struct tap *rows, *rows_end;
    union weight weight; /* of the first row */
    uint8_t *dst;
    int64_t store_ahead;
};

ALWAYS_INLINE struct record_layout layout_of(struct variant variant, int fetch,
                                             const struct walk *walk)
{
    return record_layout(variant.blend, dtype_bytes(variant.dtype),
                         fetch > 0 ? fetch : walk->columns.windows);
}

ALWAYS_INLINE struct block gathered_block(struct variant variant, const struct walk *walk,
                                          const uint8_t *weights, int64_t x)
{
    struct block block = {.x = x, .lanes = walk->columns.lanes, .constants = &walk->constants};
    UNROLLED
    for (ptrdiff_t i = 0; i < weight_vectors(variant.blend, dtype_bytes(variant.dtype)); i++)
        block.weights[i] = vec_load(weights + i * VEC_BYTES);
    return block;
}

ALWAYS_INLINE struct block deep_block(struct variant variant, const struct walk *walk,
                                      const union weight *weight)
{
    struct block block = {.lanes = walk->columns.lanes, .constants = &walk->constants};
    UNROLLED
    for (int i = 0; i < MAX_WEIGHT_VECTORS; i++) {
        switch (column_weight_bytes(variant.blend)) {
        case 2: block.weights[i] = (vec)vec_splat_i16(weight->i16[0]); break;
        case 4: block.weights[i] = (vec)vec_splat_i32(weight->i32); break;
        default: block.weights[i] = (vec)((vec_i64){0} + weight->i64); break;
        }
    }
    arrange_weights(variant.blend, dtype_bytes(variant.dtype), block.weights);
    return block;
}

/* Where one block's taps lie in any row. */
struct spot {
    const uint8_t *record; /* NULL for a deep pixel, whose taps are at these two offsets */
    int64_t left, right;
};

ALWAYS_INLINE struct mid fetch_across(struct variant variant, int fetch, const struct walk *walk,
                                      const uint8_t *row, struct spot spot,
                                      const struct block *block)
{
    int item = dtype_bytes(variant.dtype);
    struct taps taps;
    if (fetch == DEEP)
        taps = (struct taps){{vec_load(row + spot.left), vec_load(row + spot.right)}};
    else
        taps = gather_taps(row, spot.record, layout_of(variant, fetch, walk));
    if (variant.blend != BLEND_NEAREST && (fetch == ANY_WINDOWS ? walk->columns.paired : fetch > 0))
        taps = wants_pairs(variant) ? taps : split_taps(taps, item);
    else
        taps = wants_pairs(variant) ? pair_taps(taps, item) : taps;
    return across(variant, taps, block);
}

/* The vectors of a `struct mid` that a variant uses: one for each vector of weights. */
ALWAYS_INLINE ptrdiff_t mid_vectors(struct variant variant)
{
    return clamp64(weight_vectors(variant.blend, dtype_bytes(variant.dtype)), 1,
                   sizeof(struct mid) / VEC_BYTES);
}

/* Vector by vector, as GCC copies a whole struct through the stack. */
ALWAYS_INLINE void copy_mid(struct variant variant, void *to, const void *from)
{
    const ptrdiff_t count = mid_vectors(variant);
    UNROLLED
    for (ptrdiff_t i = 0; i < count; i++)
        vec_store((vec *)to + i, vec_load((const vec *)from + i));
}

ALWAYS_INLINE void make_block(struct variant variant, int fetch, enum pass pass,
                              const struct walk *walk, const struct two_tap_band *band,
                              struct spot spot, const struct block *block, vec *cached)
{
    struct mid upper;
    if (pass == CACHED)
        copy_mid(variant, &upper, cached);
    else
        upper = fetch_across(variant, fetch, walk, band->upper, spot, block);
    struct mid lower = fetch_across(variant, fetch, walk, band->lower, spot, block);
    if (pass == CACHED)
        copy_mid(variant, cached, &lower);
    uint8_t *out = band->dst + block->x;
    const struct tap *row = band->rows;
    do {
        if (pass != LONE)
            __builtin_prefetch(out + band->store_ahead, 1);
        vec_store(
            out, down(variant, &upper, &lower, pass == LONE ? &band->weight : &row->weight, block));
        out += walk->sweep.dst_row_stride;
    } while (pass != LONE && ++row != band->rows_end);
}

/* The hardware's prefetcher starts anew on each source row, and rows are short. */
ALWAYS_INLINE void prefetch_taps(int fetch, enum pass pass, const struct two_tap_band *band,
                                 const uint8_t *record, struct record_layout layout)
{
    const int count = fetch == 1 ? 1 : 2;
    UNROLLED
    for (int i = 0; i < count; i++) {
        uint32_t at = record_offsets(record, layout, 0)[i * (layout.groups / 2)];
        if (pass == LONE)
            __builtin_prefetch(band->next_upper + at);
        __builtin_prefetch(band->next_lower + at);
    }
}

ALWAYS_INLINE void gather_band(struct variant variant, int fetch, enum pass pass,
                               const struct walk *walk, const struct two_tap_band *band)
{
    struct record_layout layout = layout_of(variant, fetch, walk);
    const uint8_t *record = walk->columns.gather;
    vec *cached = walk->sweep.cache->blended;
    /* The outer loop goes round again only for a last block that is pulled back. */
    for (int64_t x = 0, last = walk->row_bytes - VEC_BYTES;; x = last) {
        do {
            prefetch_taps(fetch, pass, band, record, layout);
            struct block block = gathered_block(variant, walk, record + layout.weights, x);
            make_block(variant, fetch, pass, walk, band, (struct spot){.record = record}, &block,
                       cached);
            cached += mid_vectors(variant);
            record += layout.bytes;
        } while ((x += VEC_BYTES) <= last);
        if (x == walk->row_bytes)
            return;
    }
}

ALWAYS_INLINE void deep_band(struct variant variant, enum pass pass, const struct walk *walk,
                             const struct two_tap_band *band)
{
    const int64_t pixel_bytes = walk->columns.lanes * dtype_bytes(variant.dtype);
    const struct tap *tap = walk->columns.taps;
    vec *cached = walk->sweep.cache->blended;
    for (int64_t x = 0; x < walk->row_bytes; x += pixel_bytes, tap++) {
        struct block block = deep_block(variant, walk, &tap->weight);
        int64_t left = tap->lo * walk->columns.pixel_stride;
        int64_t right = tap->hi * walk->columns.pixel_stride;
        for (int64_t at = 0, last = pixel_bytes - VEC_BYTES;; at = last) {
            do {
                block.x = x + at;
                make_block(variant, DEEP, pass, walk, band,
                           (struct spot){.left = left + at, .right = right + at}, &block, cached);
                cached += mid_vectors(variant);
            } while ((at += VEC_BYTES) <= last);
            if (at == pixel_bytes)
                break;
        }
    }
}

ALWAYS_INLINE void make_band(struct variant variant, int fetch, enum pass pass,
                             const struct walk *walk, const struct two_tap_band *band)
{
    if (fetch == DEEP)
        deep_band(variant, pass, walk, band);
    else
        gather_band(variant, fetch, pass, walk, band);
}

ALWAYS_INLINE const uint8_t *source_row(const struct walk *walk, const uint8_t *plane, int64_t y)
{
    return plane + (y & walk->sweep.row_mask) * walk->sweep.src_row_stride;
}

ALWAYS_INLINE struct two_tap_band band_at(enum pass pass, const struct walk *walk,
                                          const uint8_t *plane, const struct tap *row, uint8_t *dst)
{
    const struct tap *end = walk->sweep.rows + walk->sweep.row_count;
    const struct tap *next = row + 1;
    while (pass != LONE && next != end && next - row < MAX_BAND && same_taps(next, row))
        next++;
    int64_t bytes = (next - row) * walk->sweep.dst_row_stride;
    return (struct two_tap_band){
        .upper = source_row(walk, plane, row->lo),
        .lower = source_row(walk, plane, row->hi),
        .next_upper = source_row(walk, plane, next->lo),
        .next_lower = source_row(walk, plane, next->hi),
        .rows = row,
        .rows_end = next,
        .weight = row->weight,
        .dst = dst,
        .store_ahead =
            bytes > SHORT_BAND_BYTES ? STORE_AHEAD_IN_ROW : max64(bytes, walk->rows_ahead),
    };
}

ALWAYS_INLINE void sweep_bands(struct variant variant, int fetch, enum pass pass,
                               const struct walk *walk, const uint8_t *plane, uint8_t *dst)
{
    const struct tap *row = walk->sweep.rows;
    int64_t cached_row = walk->sweep.cache->row;
    while (row != walk->sweep.rows + walk->sweep.row_count) {
        struct two_tap_band band = band_at(pass, walk, plane, row, dst);
        /* To fill the cache, the upper row takes a turn as the lower; the next pass overwrites
         * the one row that this makes. */
        bool fills = pass == CACHED && cached_row != row->lo;
        if (fills) {
            band.lower = band.upper;
            band.rows_end = row + 1;
        }
        make_band(variant, fetch, pass, walk, &band);
        cached_row = fills ? row->lo : row->hi;
        if (!fills) {
            dst += (band.rows_end - row) * walk->sweep.dst_row_stride;
            row = band.rows_end;
        }
    }
    walk->sweep.cache->row = pass == CACHED ? cached_row : NO_ROW;
}

ALWAYS_INLINE void sweep_by_rows(struct variant variant, int fetch, const struct walk *walk,
                                 const uint8_t *plane, uint8_t *dst)
{
    /* Nearest has nothing to cache, and deep floats blend faster than they load a cached row. */
    if (variant.blend == BLEND_NEAREST || (fetch == DEEP && variant.dtype == QUERN_F32))
        sweep_bands(variant, fetch, FRESH, walk, plane, dst);
    else if (walk->sweep.enlarges)
        sweep_bands(variant, fetch, CACHED, walk, plane, dst);
    else
        sweep_bands(variant, fetch, LONE, walk, plane, dst);
}

/* Goes down one block's column. A whole vector may be stored anywhere before `spill_end`. */
ALWAYS_INLINE void sweep_column(struct variant variant, int fetch, const struct walk *walk,
                                const uint8_t *plane, const struct tap *row, const struct tap *end,
                                struct spot spot, const struct block *block, uint8_t *restrict out,
                                uintptr_t spill_end)
{
    struct mid lower =
        fetch_across(variant, fetch, walk, source_row(walk, plane, row->lo), spot, block);
    int32_t lower_row = row->lo;
    do {
        int32_t upper_row = row->lo;
        struct mid upper = lower;
        if (upper_row != lower_row)
            upper = lower =
                fetch_across(variant, fetch, walk, source_row(walk, plane, upper_row), spot, block);
        lower_row = row->hi;
        if (upper_row != lower_row)
            lower =
                fetch_across(variant, fetch, walk, source_row(walk, plane, lower_row), spot, block);
        const struct tap *first = row;
        do {
            vec result = down(variant, &upper, &lower, &row->weight, block);
            if (__builtin_expect((uintptr_t)out < spill_end, 1))
                vec_store(out, result);
            else
                vec_store_first(out, result, walk->row_bytes);
            out += walk->sweep.dst_row_stride;
        } while (++row != end && same_taps(row, first));
    } while (row != end);
}

/* Narrow rows would spend their time between bands; a column keeps its record in registers. */
ALWAYS_INLINE void sweep_by_columns(struct variant variant, int fetch, const struct walk *walk,
                                    const uint8_t *plane, uint8_t *dst)
{
    const struct sweep *sweep = &walk->sweep;
    struct record_layout layout = layout_of(variant, fetch, walk);
    /* A row narrower than a vector may spill into the rows that are written after it. */
    uintptr_t spill_end = UINTPTR_MAX;
    if (walk->row_bytes < VEC_BYTES)
        spill_end = sweep->dst_row_stride != walk->row_bytes
                        ? 0
                        : (uintptr_t)(dst + sweep->row_count * walk->row_bytes) - (VEC_BYTES - 1);
    for (int64_t y = 0; y < sweep->row_count; y += NARROW_ROWS) {
        const struct tap *end = sweep->rows + min64(y + NARROW_ROWS, sweep->row_count);
        const uint8_t *record = walk->columns.gather;
        for (int64_t x = 0; x < walk->row_bytes; x += VEC_BYTES, record += layout.bytes) {
            struct block block = gathered_block(variant, walk, record + layout.weights,
                                                min64(x, last_block(walk->row_bytes)));
            sweep_column(variant, fetch, walk, plane, sweep->rows + y, end,
                         (struct spot){.record = record}, &block,
                         dst + y * sweep->dst_row_stride + block.x, spill_end);
        }
    }
}

ALWAYS_INLINE void sweep_planes(struct variant variant, int fetch, bool narrow,
                                const struct sweep *sweep)
{
    const struct tap_columns *columns = sweep->columns;
    const struct walk walk = {*sweep, *columns, *sweep->constants,
                              columns->count * columns->lanes * columns->item,
                              narrow ? 0 : round_up(STORE_AHEAD, sweep->dst_row_stride)};
    for (int64_t i = 0; i < walk.sweep.planes; i++) {
        const uint8_t *plane = walk.sweep.src + i * walk.sweep.src_plane_stride;
        uint8_t *dst = walk.sweep.dst + i * walk.sweep.dst_plane_stride;
        if (narrow) {
            sweep_by_columns(variant, fetch, &walk, plane, dst);
            continue;
        }
        if (i)
            walk.sweep.cache->row = NO_ROW;
        sweep_by_rows(variant, fetch, &walk, plane, dst);
    }
}

ALWAYS_INLINE void sweep_variant(struct variant variant, const struct sweep *sweep)
{
    _Static_assert(sizeof(struct mid) <= 4 * sizeof(vec), "two_tap_cache_bytes() allows no more");
    const struct tap_columns *columns = sweep->columns;
    bool narrow =
        columns->count * columns->lanes * columns->item <= (int64_t)NARROW_VECTORS * VEC_BYTES;
    bool usual = variant.common && (columns->paired || variant.blend == BLEND_NEAREST);
    if (!columns->gather)
        sweep_planes(variant, DEEP, false, sweep);
    else if (narrow && usual && columns->windows == 1)
        sweep_planes(variant, 1, true, sweep);
    else if (narrow)
        sweep_planes(variant, ANY_WINDOWS, true, sweep);
    else if (usual && columns->windows == 1)
        sweep_planes(variant, 1, false, sweep);
    else if (usual && columns->windows == 2)
        sweep_planes(variant, 2, false, sweep);
    else
        sweep_planes(variant, ANY_WINDOWS, false, sweep);
}

#define DEFINE_SWEEP(name, ...)                                                                    \
    static void name(const struct sweep *sweep)                                                    \
    {                                                                                              \
        sweep_variant((struct variant){__VA_ARGS__}, sweep);                                       \
    }

#endif

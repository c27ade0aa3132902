/* The loops of every two-tap kernel, over the family that blend.h describes.
 *
 * Output rows that share their two source rows form a band. One pass along the row makes the whole
 * band, so taps are fetched and blended across once, and stay in registers. */
#ifndef QUERN_SIMD_LANES_SWEEP_H
#define QUERN_SIMD_LANES_SWEEP_H

#include "simd/lanes/blend.h"

/* How taps are fetched: a constant number of windows, or one of these. */
enum { DEEP = -1, ANY_WINDOWS = 0 };

enum {
    MAX_BAND = 8,       /* more streams of stores than this would fight over a cache set */
    NARROW_VECTORS = 4, /* rows of no more than this are swept column by column */
    NARROW_ROWS = 64,   /* that many at a time, so that they stay in the first cache */
};

/* A local copy of what the loops read, which stores to the output cannot be thought to change. */
struct walk {
    struct sweep sweep;
    struct tap_columns columns;
    struct blend_constants constants;
    int64_t row_bytes;
};

struct two_tap_band {
    const uint8_t *upper, *lower;
    const uint8_t *next_upper, *next_lower; /* to prefetch */
    const struct tap *rows;
    int64_t count;
    uint8_t *dst;
    bool reuse; /* the cache holds the upper row */
    bool keep;  /* the lower row is worth caching */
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
    int32_t word = 0;
    memcpy(&word, weight, sizeof word);
    UNROLLED
    for (int i = 0; i < MAX_WEIGHT_VECTORS; i++) {
        switch (column_weight_bytes(variant.blend)) {
        case 2: block.weights[i] = (vec)vec_splat_i16(weight->i16[0]); break;
        case 4: block.weights[i] = (vec)vec_splat_i32(word); break;
        default: block.weights[i] = (vec)((vec_i64){0} + weight->i64); break;
        }
    }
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
    bool paired = fetch != DEEP && variant.blend != BLEND_NEAREST && walk->columns.paired;
    if (__builtin_expect(fetch != DEEP && paired, 1))
        taps = wants_pairs(variant) ? taps : split_taps(taps, item);
    else
        taps = wants_pairs(variant) ? pair_taps(taps, item) : taps;
    return across(variant, taps, block);
}

/* `lone` promises a band of one row that has no use for the cache. */
ALWAYS_INLINE void make_block(struct variant variant, int fetch, bool lone, const struct walk *walk,
                              const struct two_tap_band *band, struct spot spot,
                              const struct block *block, struct mid *cached)
{
    struct mid upper;
    if (!lone && band->reuse)
        upper = *cached;
    else
        upper = fetch_across(variant, fetch, walk, band->upper, spot, block);
    struct mid lower = fetch_across(variant, fetch, walk, band->lower, spot, block);
    if (!lone && band->keep)
        *cached = lower;
    uint8_t *out = band->dst + block->x;
    const struct tap *row = band->rows;
    do {
        vec_store(out, down(variant, &upper, &lower, &row->weight, block));
        out += walk->sweep.dst_row_stride;
    } while (!lone && ++row != band->rows + band->count);
}

ALWAYS_INLINE void gather_band(struct variant variant, int fetch, bool lone,
                               const struct walk *walk, const struct two_tap_band *band,
                               struct mid *cached)
{
    struct record_layout layout = layout_of(variant, fetch, walk);
    const uint8_t *record = walk->columns.gather;
    const int prefetches = fetch == 1 ? 1 : 2;
    int64_t last = walk->row_bytes - VEC_BYTES;
    for (int64_t x = 0; x < walk->row_bytes; x += VEC_BYTES, record += layout.bytes, cached++) {
        /* The hardware's prefetcher starts anew on each row, and rows are short. */
        UNROLLED
        for (int i = 0; i < prefetches; i++) {
            uint32_t at = record_offsets(record, layout, 0)[i * (layout.groups / 2)];
            if (lone)
                __builtin_prefetch(band->next_upper + at);
            __builtin_prefetch(band->next_lower + at);
        }
        struct block block = gathered_block(variant, walk, record + layout.weights, min64(x, last));
        make_block(variant, fetch, lone, walk, band, (struct spot){.record = record}, &block,
                   cached);
    }
}

ALWAYS_INLINE void deep_band(struct variant variant, bool lone, const struct walk *walk,
                             const struct two_tap_band *band, struct mid *cached)
{
    int64_t pixel_bytes = walk->columns.lanes * dtype_bytes(variant.dtype);
    const struct tap *tap = walk->columns.taps;
    for (int64_t x = 0; x < walk->row_bytes; x += pixel_bytes, tap++) {
        struct block block = deep_block(variant, walk, &tap->weight);
        int64_t left = tap->lo * walk->columns.pixel_stride;
        int64_t right = tap->hi * walk->columns.pixel_stride;
        for (int64_t next = 0; next < pixel_bytes; next += VEC_BYTES, cached++) {
            int64_t at = min64(next, pixel_bytes - VEC_BYTES);
            block.x = x + at;
            make_block(variant, DEEP, lone, walk, band,
                       (struct spot){.left = left + at, .right = right + at}, &block, cached);
        }
    }
}

ALWAYS_INLINE const uint8_t *source_row(const struct walk *walk, const uint8_t *plane, int64_t y)
{
    return plane + (y & walk->sweep.row_mask) * walk->sweep.src_row_stride;
}

/* Nearest has nothing to cache, and deep floats blend across faster than they load a cached row. */
ALWAYS_INLINE bool caches_rows(struct variant variant, int fetch)
{
    return variant.blend != BLEND_NEAREST && !(fetch == DEEP && variant.dtype == QUERN_F32);
}

ALWAYS_INLINE struct two_tap_band band_at(struct variant variant, int fetch,
                                          const struct walk *walk, const uint8_t *plane,
                                          const struct tap *row, int64_t cached_row)
{
    const struct tap *end = walk->sweep.rows + walk->sweep.row_count;
    const struct tap *next = row + 1;
    while (next != end && next - row < MAX_BAND && same_taps(next, row))
        next++;
    return (struct two_tap_band){
        .upper = source_row(walk, plane, row->lo),
        .lower = source_row(walk, plane, row->hi),
        .next_upper = source_row(walk, plane, next->lo),
        .next_lower = source_row(walk, plane, next->hi),
        .rows = row,
        .count = next - row,
        .reuse = caches_rows(variant, fetch) && cached_row == row->lo,
        .keep = caches_rows(variant, fetch) && next->lo == row->hi,
    };
}

ALWAYS_INLINE void sweep_by_rows(struct variant variant, int fetch, const struct walk *walk,
                                 const uint8_t *plane, uint8_t *dst)
{
    struct row_cache *cache = walk->sweep.cache;
    for (int64_t y = 0; y < walk->sweep.row_count;) {
        struct two_tap_band band =
            band_at(variant, fetch, walk, plane, walk->sweep.rows + y, cache->row);
        band.dst = dst + y * walk->sweep.dst_row_stride;
        bool lone = variant.common && band.count == 1 && !band.reuse && !band.keep;
        if (fetch == DEEP)
            deep_band(variant, false, walk, &band, cache->blended);
        else if (lone)
            gather_band(variant, fetch, true, walk, &band, cache->blended);
        else
            gather_band(variant, fetch, false, walk, &band, cache->blended);
        cache->row = band.keep ? band.rows->hi : NO_ROW;
        y += band.count;
    }
}

/* Goes down one block's column. A whole vector may be stored anywhere before `spill_end`. */
ALWAYS_INLINE void sweep_column(struct variant variant, int fetch, const struct walk *walk,
                                const uint8_t *plane, const struct tap *row, const struct tap *end,
                                struct spot spot, const struct block *block, uint8_t *out,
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
                              columns->count * columns->lanes * columns->item};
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
    if (!columns->gather)
        sweep_planes(variant, DEEP, false, sweep);
    else if (narrow && variant.common && columns->windows == 1)
        sweep_planes(variant, 1, true, sweep);
    else if (narrow)
        sweep_planes(variant, ANY_WINDOWS, true, sweep);
    else if (variant.common && columns->windows == 1)
        sweep_planes(variant, 1, false, sweep);
    else if (variant.common && columns->windows == 2)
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

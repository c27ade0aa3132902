/* Sweeps a plane row by row. Output rows that share their two source rows form a band. One
 * pass along the row makes the whole band, so taps are blended across once and stay in registers.
 */
#ifndef QUERN_SIMD_TWO_TAP_SWEEP_ROWS_INL_H
#define QUERN_SIMD_TWO_TAP_SWEEP_ROWS_INL_H

#include "simd/two_tap/fetch-inl.h"

/* What one pass along a row does. */
enum pass {
    LONE,   /* fetches both rows, for one row of output */
    FRESH,  /* fetches both rows, for a whole band */
    CACHED, /* takes the upper row from the cache and leaves the lower there, for a whole band */
};

enum {
    MAX_BAND = 8, /* more streams of stores than this would fight over a cache set */
    /* Stores that hop between rows defeat the hardware's prefetcher, so each looks ahead: to the
     * next band if this one is short, else along its row. */
    SHORT_BAND_BYTES = 8192,
    STORE_AHEAD_IN_ROW = 512
};

struct two_tap_band {
    const uint8_t *upper, *lower;
    const uint8_t *next_upper, *next_lower; /* to prefetch */
    const struct tap *rows, *rows_end;
    union weight weight; /* of the first row */
    uint8_t *dst;
    int64_t store_ahead;
};

/* Three floats leave a fourth in their lane, which the next pixel overwrites. */
ALWAYS_INLINE void store_block(enum fetch fetch, uint8_t *to, vec block)
{
    uint8_t *lanes[VEC_LANES];
    UNROLLED
    for (ptrdiff_t i = 0; i < VEC_LANES; i++)
        lanes[i] = to + i * block_bytes(fetch) / VEC_LANES;
    if (fetch == RGB_LANES)
        vec_store_lanes(lanes, block);
    else
        vec_store(to, block);
}

/* `abreast` blocks, which lie side by side. */
ALWAYS_INLINE void make_blocks(struct variant variant, enum fetch fetch, enum pass pass,
                               int abreast, const struct walk *walk,
                               const struct two_tap_band *band, const struct site *sites,
                               vec *cached)
{
    struct mid upper[MOST_ABREAST];
    struct mid lower[MOST_ABREAST];
    uint8_t *out = band->dst + sites->block.x;
    /* Measured to pay only where stores come slowly, between gathers and blends. */
    const bool looks_ahead = pass == CACHED && fetch != DEEP;
    UNROLLED
    for (ptrdiff_t i = 0; i < abreast; i++) {
        if (pass == CACHED)
            copy_mid(variant, &upper[i], cached + i * mid_vectors(variant));
        else
            upper[i] = fetch_across(variant, fetch, walk, band->upper, &sites[i]);
        lower[i] = fetch_across(variant, fetch, walk, band->lower, &sites[i]);
        if (pass == CACHED)
            copy_mid(variant, cached + i * mid_vectors(variant), &lower[i]);
    }
    for (const struct tap *row = band->rows;; out += walk->sweep.dst_row_stride) {
        const union weight *weight = pass == LONE ? &band->weight : &row->weight;
        vec results[MOST_ABREAST];
        UNROLLED
        for (ptrdiff_t i = 0; i < abreast; i++)
            results[i] = vertical(variant, &upper[i], &lower[i], weight, &sites[i].block);
        UNROLLED
        for (ptrdiff_t i = 0; i < abreast; i++) {
            store_block(fetch, out + i * block_bytes(fetch), results[i]);
            if (looks_ahead && i * VEC_BYTES % CACHE_LINE == 0)
                __builtin_prefetch(out + i * VEC_BYTES + band->store_ahead, 1);
        }
        if (pass == LONE || ++row == band->rows_end)
            break;
    }
}

/* Shrinking skips rows, and the hardware's prefetcher starts anew on each. */
ALWAYS_INLINE void prefetch_taps(enum fetch fetch, const struct two_tap_band *band,
                                 const uint8_t *record, struct record_layout layout)
{
    const int count = constant_windows(fetch) == 1 ? 1 : 2;
    /* The offset of a window near the middle of the block. */
    const ptrdiff_t middle = layout.groups > 1 ? layout.groups / 2 : layout.windows - 1;
    UNROLLED
    for (int i = 0; i < count; i++) {
        uint32_t at = record_offsets(record, layout, 0)[i * middle];
        __builtin_prefetch(band->next_upper + at);
        if (layout.vectors == 2)
            __builtin_prefetch(band->next_lower + at);
    }
}

/* Where a pass has got to. */
struct cursor {
    int64_t x;
    const uint8_t *record;
    vec *cached;
};

ALWAYS_INLINE void gather_blocks(struct variant variant, enum fetch fetch, enum pass pass,
                                 int abreast, const struct walk *walk,
                                 const struct two_tap_band *band, struct cursor *at)
{
    struct record_layout layout = layout_of(variant, fetch, walk);
    struct site sites[MOST_ABREAST];
    if (pass == LONE)
        prefetch_taps(fetch, band, at->record, layout);
    UNROLLED
    for (int i = 0; i < abreast; i++, at->x += VEC_BYTES, at->record += layout.bytes)
        gathered_site(variant, fetch, walk, at->record, at->x, &sites[i]);
    make_blocks(variant, fetch, pass, abreast, walk, band, sites, at->cached);
    at->cached += abreast * mid_vectors(variant);
}

ALWAYS_INLINE void gather_band(struct variant variant, enum fetch fetch, enum pass pass,
                               const struct walk *walk, const struct two_tap_band *band,
                               struct cursor at)
{
    const int64_t last = walk->row_bytes - VEC_BYTES;
    while (constant_windows(fetch) && pass != LONE && mid_vectors(variant) <= 2 &&
           at.x <= last - VEC_BYTES)
        gather_blocks(variant, fetch, pass, 2, walk, band, &at);
    /* The outer loop goes round again only for a last block that is pulled back. */
    while (at.x != walk->row_bytes) {
        at.x = min64(at.x, last);
        do
            gather_blocks(variant, fetch, pass, 1, walk, band, &at);
        while (at.x <= last);
    }
}

/* Two blocks abreast. Returns where the gathered end of the row begins. */
ALWAYS_INLINE struct cursor lane_band(struct variant variant, enum fetch fetch, enum pass pass,
                                      const struct walk *walk, const struct two_tap_band *band,
                                      struct cursor at)
{
    const struct tap *end = walk->columns.lane_taps + walk->columns.lane_pixels;
    for (const struct tap *taps = walk->columns.lane_taps; taps != end; at.cached += 2) {
        struct site sites[MOST_ABREAST];
        UNROLLED
        for (int i = 0; i < 2; i++, taps += VEC_LANES, at.x += block_bytes(fetch)) {
            if (pass == LONE) {
                __builtin_prefetch(band->next_upper + taps->lo);
                __builtin_prefetch(band->next_lower + taps->lo);
            }
            lane_site(walk, taps, at.x, &sites[i]);
        }
        make_blocks(variant, fetch, pass, 2, walk, band, sites, at.cached);
    }
    return at;
}

ALWAYS_INLINE void deep_band(struct variant variant, enum pass pass, int abreast,
                             const struct walk *walk, const struct two_tap_band *band)
{
    const int64_t pixel_bytes = walk->columns.channels * dtype_bytes(variant.dtype);
    const int64_t step = (int64_t)abreast * VEC_BYTES;
    const struct tap *taps = walk->columns.taps;
    vec *cached = walk->sweep.cache->blended;
    for (int64_t x = 0; x < walk->row_bytes; x += pixel_bytes) {
        const struct tap tap = *taps++;
        for (int64_t at = 0, last = pixel_bytes - step;; at = last) {
            do {
                struct site sites[MOST_ABREAST];
                UNROLLED
                for (ptrdiff_t i = 0; i < abreast; i++)
                    deep_site(variant, walk, tap, x, at + i * VEC_BYTES, &sites[i]);
                make_blocks(variant, DEEP, pass, abreast, walk, band, sites, cached);
                cached += abreast * mid_vectors(variant);
            } while ((at += step) <= last);
            if (at == pixel_bytes)
                break;
        }
    }
}

ALWAYS_INLINE void make_band(struct variant variant, enum fetch fetch, enum pass pass,
                             const struct walk *walk, const struct two_tap_band *band)
{
    /* Blocks abreast must fit the registers, and a pixel must hold them without much overlap. */
    int64_t pixel_bytes = walk->columns.channels * dtype_bytes(variant.dtype);
    bool fit = variant.common && pass != LONE && mid_vectors(variant) <= 2 &&
               variant.blend < BLEND_CORNERS_TFLITE;
    bool held = pixel_bytes == 2 * VEC_BYTES || pixel_bytes > 3 * VEC_BYTES;
    struct cursor start = {0, walk->columns.gather, walk->sweep.cache->blended};
    if (by_lanes(fetch))
        gather_band(variant, ANY_WINDOWS, pass, walk, band,
                    lane_band(variant, fetch, pass, walk, band, start));
    else if (fetch != DEEP)
        gather_band(variant, fetch, pass, walk, band, start);
    else if (fit && pass == FRESH && pixel_bytes % (4 * VEC_BYTES) == 0)
        deep_band(variant, pass, 4, walk, band);
    else if (fit && held)
        deep_band(variant, pass, 2, walk, band);
    else
        deep_band(variant, pass, 1, walk, band);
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
        .store_ahead = bytes > SHORT_BAND_BYTES ? STORE_AHEAD_IN_ROW : 2 * bytes,
    };
}

ALWAYS_INLINE void sweep_bands(struct variant variant, enum fetch fetch, enum pass pass,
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
    walk->sweep.cache->row = cached_row;
}

ALWAYS_INLINE struct variant as_lone(struct variant variant)
{
    variant.lone = true;
    return variant;
}

ALWAYS_INLINE void sweep_by_rows(struct variant variant, enum fetch fetch, const struct walk *walk,
                                 const uint8_t *plane, uint8_t *dst)
{
    /* Nearest has nothing to cache, and deep floats blend faster than they load a cached row. */
    const bool caches =
        variant.blend != BLEND_NEAREST && !(fetch == DEEP && variant.dtype == QUERN_F32);
    /* Only LONE prefetches, which deep pixels have no use for; only the others go abreast. */
    if (fetch == SHARED || walk->sweep.enlarges || (fetch == DEEP && !caches))
        sweep_bands(variant, fetch, caches ? CACHED : FRESH, walk, plane, dst);
    else
        sweep_bands(as_lone(variant), fetch, LONE, walk, plane, dst);
}

#endif

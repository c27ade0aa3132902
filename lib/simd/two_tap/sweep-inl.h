/* Makes a two-tap kernel of the family that blend.h describes, with a loop for each kind of row. */
#ifndef QUERN_SIMD_TWO_TAP_SWEEP_INL_H
#define QUERN_SIMD_TWO_TAP_SWEEP_INL_H

#include "simd/two_tap/sweep_columns-inl.h"
#include "simd/two_tap/sweep_rows-inl.h"

/* `columns` is how many go abreast, or 0 to go by rows. */
ALWAYS_INLINE void sweep_planes(struct variant variant, enum fetch fetch, int columns,
                                const struct sweep *sweep, int64_t row_bytes)
{
    const struct walk walk = {*sweep, *sweep->columns, *sweep->constants, row_bytes};
    for (int64_t i = 0; i < walk.sweep.planes; i++) {
        const uint8_t *plane = walk.sweep.src + i * walk.sweep.src_plane_stride;
        uint8_t *dst = walk.sweep.dst + i * walk.sweep.dst_plane_stride;
        if (columns) {
            sweep_by_columns(variant, fetch, columns, &walk, plane, dst);
            continue;
        }
        if (i)
            walk.sweep.cache->row = NO_ROW;
        sweep_by_rows(variant, fetch, &walk, plane, dst);
    }
}

ALWAYS_INLINE void sweep_narrow(struct variant variant, enum fetch fetch, const struct sweep *sweep,
                                int64_t bytes)
{
    bool even = (bytes + VEC_BYTES - 1) / VEC_BYTES % 2 == 0;
    if ((fetch == SHARED || variant.blend == BLEND_NEAREST) && mid_vectors(variant) == 1 && even)
        sweep_planes(variant, fetch, 2, sweep, bytes);
    else
        sweep_planes(variant, fetch, 1, sweep, bytes);
}

/* Pixels of over half a lane come split. Only Quern's own blends pay for more loops with that. */
ALWAYS_INLINE bool has_split_loops(struct variant variant)
{
    return variant.common && usually_paired(variant.blend, dtype_bytes(variant.dtype)) &&
           (variant.blend == BLEND_Q6 || variant.blend == BLEND_DYADIC_UP ||
            variant.dtype == QUERN_F32);
}

/* `windows` is 0 unless the taps come in the usual order. */
ALWAYS_INLINE void sweep_wide(struct variant variant, int windows, const struct sweep *sweep,
                              int64_t bytes)
{
    const int split_windows =
        has_split_loops(variant) && !sweep->columns->paired ? sweep->columns->windows : 0;
    if (windows == 1)
        sweep_planes(variant, ONE_WINDOW, 0, sweep, bytes);
    else if (windows == 2)
        sweep_planes(variant, TWO_WINDOWS, 0, sweep, bytes);
    else if (split_windows == 1)
        sweep_planes(variant, ONE_SPLIT, 0, sweep, bytes);
    else if (split_windows == 2)
        sweep_planes(variant, TWO_SPLIT, 0, sweep, bytes);
    else
        sweep_planes(variant, ANY_WINDOWS, 0, sweep, bytes);
}

ALWAYS_INLINE void sweep_variant(struct variant variant, const struct sweep *sweep)
{
    _Static_assert(sizeof(struct mid) <= 4 * sizeof(vec), "two_tap_cache_bytes() allows no more");
    const struct tap_columns *columns = sweep->columns;
    const int64_t bytes = columns->count * columns->channels * columns->element_size;
    const bool narrow =
        bytes <= (int64_t)(sweep->enlarges ? NARROW_ENLARGING : NARROW_SHRINKING) * VEC_BYTES;
    const bool shared = variant.common && variant.blend != BLEND_NEAREST && columns->shared;
    const bool usual = columns->paired == usually_paired(variant.blend, dtype_bytes(variant.dtype));
    const int windows = variant.common && usual ? columns->windows : 0;
    const bool lanes =
        may_fetch_by_lanes(variant.blend, dtype_bytes(variant.dtype)) && columns->lane_pixels;
    if (!columns->gather)
        sweep_planes(variant, DEEP, 0, sweep, bytes);
    else if (lanes && columns->channels == RGB)
        sweep_planes(variant, RGB_LANES, 0, sweep, bytes);
    else if (lanes)
        sweep_planes(variant, RGBA_LANES, 0, sweep, bytes);
    else if (narrow && shared)
        sweep_narrow(variant, SHARED, sweep, bytes);
    else if (narrow && windows == 1)
        sweep_narrow(variant, ONE_WINDOW, sweep, bytes);
    else if (narrow)
        sweep_planes(variant, ANY_WINDOWS, 1, sweep, bytes);
    else if (shared && sweep->enlarges)
        sweep_planes(variant, SHARED, 0, sweep, bytes);
    else
        sweep_wide(variant, windows, sweep, bytes);
}

#define DEFINE_SWEEP(name, ...)                                                                    \
    static void name(const struct sweep *sweep)                                                    \
    {                                                                                              \
        sweep_variant((struct variant){__VA_ARGS__, .lone = false}, sweep);                        \
    }

#endif

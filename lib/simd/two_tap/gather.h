/* Gathers the taps of one block of outputs, a vector's worth, from a source row.
 *
 * Where a pixel is narrower than a vector, each vector of taps is picked out of a few short slices
 * of the row. gather.c cuts the row into slices once, and keeps one record per block: a control
 * vector for each slice, the block's weights, and the slices' offsets. That serves any channel
 * count, pixel stride and ratio, and never reads outside the row. */
#ifndef QUERN_SIMD_TWO_TAP_GATHER_H
#define QUERN_SIMD_TWO_TAP_GATHER_H

#include "simd/ops/weighing.h"

struct record_layout {
    int slices;  /* per vector of taps */
    int vectors; /* of taps: 1 for nearest, else 2 */
    int element_size;
    int groups;  /* in a vector, each with its own offsets */
    bool shared; /* known to be, so that the second vector's offsets need not be read */
    int64_t weights, offsets, bytes;
};

ALWAYS_INLINE int weight_vectors(enum blend blend, int element_size)
{
    return column_weight_bytes(blend) / element_size;
}

/* Where a slice serves a whole vector, only the blends of bytes gain from pairs. */
ALWAYS_INLINE bool usually_paired(enum blend blend, int element_size)
{
    return blend != BLEND_NEAREST &&
           (element_size == 1 || vec_picking(element_size).group == LANE_BYTES);
}

/* Pairs halve what a lane spans. A slice that serves several lanes gains from that only if the
 * block's outputs are dealt over the lanes, as by vec_deal(), and collected before they are stored.
 * A tail mask is read in the order of memory, and a shared slice spans the whole block anyway. */
ALWAYS_INLINE bool deals_pairs(enum blend blend, int element_size)
{
    return element_size == 1 && vec_picking(1).group > LANE_BYTES && !has_tail_rule(blend);
}

ALWAYS_INLINE struct record_layout record_layout(enum blend blend, int element_size, int slices)
{
    struct record_layout layout = {.slices = slices,
                                   .vectors = blend == BLEND_NEAREST ? 1 : 2,
                                   .element_size = element_size,
                                   .groups = VEC_BYTES / vec_picking(element_size).group};
    int64_t picks = (int64_t)layout.vectors * slices;
    layout.weights = picks * VEC_BYTES;
    layout.offsets = layout.weights + (int64_t)weight_vectors(blend, element_size) * VEC_BYTES;
    layout.bytes = layout.offsets + ((picks * layout.groups * 4 + VEC_BYTES - 1) & -VEC_BYTES);
    return layout;
}

/* Where both vectors of taps come out of one slice, either order is free. */
ALWAYS_INLINE bool shared_taps_are_paired(int element_size)
{
    return element_size < 4;
}

/* Blocks start a vector apart, but the last is pulled back to end with the row. */
ALWAYS_INLINE int64_t last_block(int64_t row_bytes)
{
    return max64(row_bytes - VEC_BYTES, 0);
}

ALWAYS_INLINE const uint32_t *record_offsets(const uint8_t *record, struct record_layout layout,
                                             int vector)
{
    return (const uint32_t *)(record + layout.offsets) +
           (ptrdiff_t)vector * layout.slices * layout.groups;
}

ALWAYS_INLINE void pick_taps(struct taps *taps, const uint8_t *row, const uint8_t *record,
                             const vec *controls, struct record_layout layout, ptrdiff_t slice,
                             bool first)
{
    UNROLLED
    for (int i = 0; i < layout.vectors; i++) {
        taps->v[i] = vec_pick(
            row, record_offsets(record, layout, layout.shared ? 0 : i) + slice * layout.groups,
            controls[(ptrdiff_t)i * layout.slices + slice], layout.element_size,
            first ? NULL : &taps->v[i]);
    }
}

/* `controls` are the record's own, or a copy of them. */
ALWAYS_INLINE struct taps gather_taps(const uint8_t *row, const uint8_t *record,
                                      const vec *controls, struct record_layout layout)
{
    struct taps taps = {0};
    pick_taps(&taps, row, record, controls, layout, 0, true);
    for (ptrdiff_t k = 1; k < layout.slices; k++)
        pick_taps(&taps, row, record, controls, layout, k, false);
    return taps;
}

ALWAYS_INLINE struct taps pair_taps(struct taps apart, int element_size)
{
    return (struct taps){{vec_zip(apart.v[0], apart.v[1], element_size, false),
                          vec_zip(apart.v[0], apart.v[1], element_size, true)}};
}

ALWAYS_INLINE struct taps unpair_taps(struct taps paired, int element_size)
{
    if (element_size == 4)
        return (struct taps){{vec_unzip32(paired.v[0], paired.v[1], false),
                              vec_unzip32(paired.v[0], paired.v[1], true)}};
    return unpair_short_taps(paired, element_size);
}

#endif

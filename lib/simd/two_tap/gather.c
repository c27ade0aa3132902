/* Builds the records that gather.h reads. */
#include "simd/two_tap/gather.h"

#include "simd/install.h"

#define TAKEN UINT32_MAX

/* For each byte of one block, where its left and its right tap lie in the source row. */
struct sources {
    uint32_t source[2][VEC_BYTES];
    union weight weights[VEC_BYTES]; /* per element */
};

/* A row shorter than a vector repeats its last pixel. */
ALWAYS_INLINE void locate_block(const struct tap_columns *columns, uint32_t x, int element_size,
                                struct sources *block)
{
    const uint32_t pixel_bytes = (uint32_t)(columns->channels * element_size);
    const uint32_t stride = (uint32_t)columns->pixel_stride;
    const struct tap *last = columns->taps + columns->count - 1;
    const struct tap *tap = columns->taps + x / pixel_bytes;
    uint32_t within = x % pixel_bytes;
    for (int e = 0; e < VEC_BYTES / element_size; e++) {
        for (int i = 0; i < element_size; i++) {
            block->source[0][e * element_size + i] =
                (uint32_t)tap->lo * stride + within + (uint32_t)i;
            block->source[1][e * element_size + i] =
                (uint32_t)tap->hi * stride + within + (uint32_t)i;
        }
        block->weights[e] = tap->weight;
        within += (uint32_t)element_size;
        if (within == pixel_bytes) {
            within = 0;
            tap += tap != last;
        }
    }
}

/* For bytes. */
static void deal_sources(struct sources *block)
{
    enum { PART = LANE_BYTES / 2 };
    const struct sources in_order = *block;
    for (ptrdiff_t part = 0; part < VEC_BYTES / PART; part++) {
        const ptrdiff_t from = (part % 2 * VEC_LANES + part / 2) * PART;
        memcpy(block->source[0] + part * PART, in_order.source[0] + from, PART * sizeof(uint32_t));
        memcpy(block->source[1] + part * PART, in_order.source[1] + from, PART * sizeof(uint32_t));
        memcpy(block->weights + part * PART, in_order.weights + from, PART * sizeof(union weight));
    }
}

/* The same order as vec_zip() gives. */
ALWAYS_INLINE void pair_sources(const struct sources *block, int element_size, int vector,
                                uint32_t *paired)
{
    for (int lane = 0; lane < VEC_BYTES; lane += LANE_BYTES) {
        UNROLLED
        for (int i = 0; i < LANE_BYTES; i++) {
            int from = lane + vector * LANE_BYTES / 2 + i / (2 * element_size) * element_size +
                       i % element_size;
            paired[lane + i] = block->source[i / element_size % 2][from];
        }
    }
}

ALWAYS_INLINE uint32_t first_wanted(struct picking how, const uint32_t *wanted, uint32_t at_most)
{
    for (int i = 0; i < how.group; i++)
        at_most = wanted[i] < at_most ? wanted[i] : at_most;
    return at_most;
}

/* Opens a slice at the first byte that is still wanted, and takes all that it shows. */
ALWAYS_INLINE uint32_t cut_slice(struct picking how, uint32_t *restrict wanted, uint32_t last_start,
                                 uint8_t *restrict control)
{
    uint32_t start = first_wanted(how, wanted, last_start);
    for (int i = 0; i < how.group; i++) {
        uint32_t at = wanted[i] - start;
        bool shown = at < (uint32_t)how.slice;
        control[i] = (uint8_t)(shown ? at / how.unit + how.mark : 0x80U - how.mark);
        wanted[i] = shown ? TAKEN : wanted[i];
    }
    return start;
}

/* False if the layout has too few slices. */
ALWAYS_INLINE bool cut_vector(uint32_t *wanted, const uint32_t *last_starts,
                              struct record_layout layout, int vector, uint8_t *record)
{
    const struct picking how = vec_picking(layout.element_size);
    uint32_t *offsets = (uint32_t *)record_offsets(record, layout, vector);
    uint8_t *control = record + (ptrdiff_t)vector * layout.slices * VEC_BYTES;
    for (int k = 0; k < layout.slices; k++) {
        for (int at = 0; at < VEC_BYTES; at += how.group, control += how.group)
            *offsets++ = cut_slice(how, wanted + at, last_starts[at / how.group], control);
    }
    uint32_t left = TAKEN;
    for (int i = 0; i < VEC_BYTES; i++)
        left &= wanted[i];
    return left == TAKEN;
}

/* In lane order, as the samples will be once they are as wide as their weights. */
ALWAYS_INLINE void spread_weights(const struct sources *block, int element_size, int size,
                                  uint8_t *to)
{
    for (int part = 0; part < size / element_size; part++) {
        for (int lane = 0; lane < VEC_LANES; lane++) {
            const union weight *from =
                block->weights + lane * LANE_BYTES / element_size + part * LANE_BYTES / size;
            for (int i = 0; i < LANE_BYTES / size; i++, to += size)
                memcpy(to, from + i, (size_t)size);
        }
    }
}

ALWAYS_INLINE bool build_record(const struct tap_columns *columns, int element_size, int64_t x,
                                struct record_layout layout, uint8_t *record)
{
    struct sources block;
    locate_block(columns, (uint32_t)x, element_size, &block);
    if (deals_pairs(columns->blend, element_size) && columns->paired && !columns->shared)
        deal_sources(&block);
    const struct picking how = vec_picking(element_size);
    uint32_t last_starts[VEC_LANES];
    for (ptrdiff_t group = 0; group < layout.groups; group++) {
        uint32_t last = (uint32_t)max64(columns->row_span - how.slice, 0);
        /* A shared slice starts at the group's first left tap. */
        last_starts[group] =
            columns->shared ? first_wanted(how, block.source[0] + group * how.group, last) : last;
    }
    for (int vector = 0; vector < layout.vectors; vector++) {
        uint32_t paired[VEC_BYTES];
        if (columns->paired)
            pair_sources(&block, element_size, vector, paired);
        if (!cut_vector(columns->paired ? paired : block.source[vector], last_starts, layout,
                        vector, record))
            return false;
    }
    switch (column_weight_bytes(columns->blend)) {
    case 2: spread_weights(&block, element_size, 2, record + layout.weights); break;
    case 4: spread_weights(&block, element_size, 4, record + layout.weights); break;
    case 8: spread_weights(&block, element_size, 8, record + layout.weights); break;
    default: break;
    }
    arrange_weights(columns->blend, element_size, (vec *)(record + layout.weights));
    return true;
}

ALWAYS_INLINE bool build_records(const struct tap_columns *columns, int element_size,
                                 uint8_t *record)
{
    struct record_layout layout = record_layout(columns->blend, element_size, columns->slices);
    int64_t bytes = row_bytes_of(columns);
    for (int64_t x = columns->lane_pixels * columns->channels * element_size; x < bytes;
         x += VEC_BYTES, record += layout.bytes) {
        if (!build_record(columns, element_size, min64(x, last_block(bytes)), layout, record))
            return false;
    }
    return true;
}

static bool try_layout(struct tap_columns *columns, bool paired, uint8_t *table)
{
    columns->paired = paired;
    switch (columns->element_size) {
    case 1: return build_records(columns, 1, table);
    case 2: return build_records(columns, 2, table);
    default: return build_records(columns, 4, table);
    }
}

/* Takes the fewest slices that serve every block. Too few usually fail in the first block. */
static void build_gather(struct tap_columns *columns, uint8_t *table)
{
    columns->gather = table;
    bool has_pairs = usually_paired(columns->blend, (int)columns->element_size);
    columns->slices = 1;
    columns->shared = columns->blend != BLEND_NEAREST;
    if (columns->shared &&
        try_layout(columns, shared_taps_are_paired((int)columns->element_size), table))
        return;
    columns->shared = false;
    while (!(has_pairs && try_layout(columns, true, table)) && !try_layout(columns, false, table))
        columns->slices++;
}

static int64_t gather_bytes(const struct tap_columns *columns)
{
    /* Unpaired taps never need more than a slice for each pixel that a group touches. */
    int64_t elements = vec_picking((int)columns->element_size).group / columns->element_size;
    int64_t slices = (elements + columns->channels - 2) / columns->channels + 1;
    int64_t record_bytes =
        record_layout(columns->blend, (int)columns->element_size, (int)slices).bytes;
    return ceil_div(row_bytes_of(columns), VEC_BYTES) * record_bytes;
}

void TIERED(quern_install_gather)(struct kernels *kernels)
{
    for (int element_size = 1; element_size <= MAX_GATHERED_ELEMENT; element_size *= 2)
        kernels->two_tap.slice_bytes[element_size] = vec_picking(element_size).slice;
    kernels->two_tap.vector_bytes = VEC_BYTES;
    kernels->two_tap.gather_bytes = gather_bytes;
    kernels->two_tap.build_gather = build_gather;
}

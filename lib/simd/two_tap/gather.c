/* Builds the records that gather.h reads. */
#include "simd/two_tap/gather.h"

#include "simd/install.h"

#define TAKEN UINT32_MAX

/* For each byte of one block, where its left and its right tap lie in the source row. */
struct sources {
    uint32_t source[2][VEC_BYTES];
    union weight weights[VEC_BYTES]; /* per element */
};

static int64_t row_bytes(const struct tap_columns *columns)
{
    return columns->count * columns->channels * columns->element_size;
}

/* A pixel that barely exceeds a vector would waste most of a second one. Picking its bytes is the
 * cheaper only where the same source pixels serve several outputs. */
static bool is_deep(const struct tap_columns *columns)
{
    int64_t excess = columns->channels * columns->element_size - VEC_BYTES;
    bool wasteful =
        excess > 0 && excess <= VEC_BYTES / 4 && columns->element_size == 1 && columns->enlarges;
    return excess >= 0 && !wasteful;
}

/* Pixels of three floats take two stores a vector, which only a shrinking row can afford. */
static bool suits_lanes(const struct tap_columns *columns)
{
    return may_fetch_by_lanes(columns->blend, (int)columns->element_size) &&
           row_bytes(columns) > (int64_t)NARROW_ENLARGING * VEC_BYTES &&
           (columns->channels == 4 || (columns->channels == 3 && !columns->enlarges));
}

/* Stops before a lane would be read from beyond the source's row, or stored beyond the result's. */
static void place_lanes(struct tap_columns *columns, struct tap *in_bytes)
{
    int64_t count = columns->count - (columns->channels * columns->element_size < LANE_BYTES);
    while (count &&
           columns->taps[count - 1].hi * columns->pixel_stride + LANE_BYTES > columns->row_span)
        count--;
    columns->lane_taps = in_bytes;
    columns->lane_pixels = count - count % (2 * (int64_t)VEC_LANES); /* two blocks go abreast */
    for (int64_t k = 0; k < columns->lane_pixels; k++) {
        in_bytes[k] = columns->taps[k];
        in_bytes[k].lo = (int32_t)(in_bytes[k].lo * columns->pixel_stride);
        in_bytes[k].hi = (int32_t)(in_bytes[k].hi * columns->pixel_stride);
    }
}

static int64_t lane_table_bytes(const struct tap_columns *columns)
{
    return suits_lanes(columns) ? round_up(columns->count * (int64_t)sizeof(struct tap), VEC_BYTES)
                                : 0;
}

/* A row narrower than a vector repeats its last pixel. */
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

/* Opens a window at the first byte that is still wanted, and takes all that it shows. */
ALWAYS_INLINE uint32_t cut_window(struct picking how, uint32_t *restrict wanted,
                                  uint32_t last_start, uint8_t *restrict control)
{
    uint32_t start = first_wanted(how, wanted, last_start);
    for (int i = 0; i < how.group; i++) {
        uint32_t at = wanted[i] - start;
        bool shown = at < (uint32_t)how.window;
        control[i] = (uint8_t)(shown ? at / how.unit + how.mark : 0x80U - how.mark);
        wanted[i] = shown ? TAKEN : wanted[i];
    }
    return start;
}

/* False if the layout has too few windows. */
ALWAYS_INLINE bool cut_vector(uint32_t *wanted, const uint32_t *last_starts,
                              struct record_layout layout, int vector, uint8_t *record)
{
    const struct picking how = vec_picking(layout.element_size);
    uint32_t *offsets = (uint32_t *)record_offsets(record, layout, vector);
    uint8_t *control = record + (ptrdiff_t)vector * layout.windows * VEC_BYTES;
    for (int k = 0; k < layout.windows; k++) {
        for (int at = 0; at < VEC_BYTES; at += how.group, control += how.group)
            *offsets++ = cut_window(how, wanted + at, last_starts[at / how.group], control);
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
    const struct picking how = vec_picking(element_size);
    uint32_t last_starts[VEC_LANES];
    for (ptrdiff_t group = 0; group < layout.groups; group++) {
        uint32_t last = (uint32_t)max64(columns->row_span - how.window, 0);
        /* A shared window starts at the group's first left tap. */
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
    struct record_layout layout = record_layout(columns->blend, element_size, columns->windows);
    int64_t bytes = row_bytes(columns);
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

/* Takes the fewest windows that serve every block. Too few usually fail in the first block. */
static void prepare(struct tap_columns *columns, void *table)
{
    if (is_deep(columns))
        return;
    if (suits_lanes(columns))
        place_lanes(columns, table);
    table = (uint8_t *)table + lane_table_bytes(columns);
    columns->gather = table;
    bool has_pairs = usually_paired(columns->blend, (int)columns->element_size);
    columns->windows = 1;
    columns->shared = columns->blend != BLEND_NEAREST;
    if (columns->shared &&
        try_layout(columns, shared_taps_are_paired((int)columns->element_size), table))
        return;
    columns->shared = false;
    while (!(has_pairs && try_layout(columns, true, table)) && !try_layout(columns, false, table))
        columns->windows++;
}

static int64_t table_bytes(const struct tap_columns *columns)
{
    if (is_deep(columns))
        return 0;
    if (columns->row_span > INT32_MAX)
        return -1;
    /* Split taps never need more than a window for each pixel that a group touches. */
    int64_t elements = vec_picking((int)columns->element_size).group / columns->element_size;
    int64_t windows = (elements + columns->channels - 2) / columns->channels + 1;
    int64_t record_bytes =
        record_layout(columns->blend, (int)columns->element_size, (int)windows).bytes;
    return lane_table_bytes(columns) + ceil_div(row_bytes(columns), VEC_BYTES) * record_bytes;
}

void TIERED(quern_install_gather)(struct kernels *kernels)
{
    for (int element_size = 1; element_size <= MAX_PICKED_ELEMENT; element_size *= 2)
        kernels->two_tap.window_bytes[element_size] = vec_picking(element_size).window;
    kernels->two_tap.table_bytes = table_bytes;
    kernels->two_tap.prepare = prepare;
}

/* Builds the records that gather.h reads. */
#include "simd/two_tap/gather.h"

#include "simd/install.h"

enum {
    RUN_ELEMENTS = 512, /* are located at a time, and stay in the first cache */
    MOST_PARTS = 4      /* vectors of 32-bit offsets, for a vector of taps */
};

/* ---- Locating elements ---- */

/* For each element of a run of pixels, where its two taps lie in the source row, and its weight. */
struct elements {
    int64_t first, end; /* counted along the row */
    /* A run ends with a whole pixel, which is stored in whole vectors. */
    _Alignas(VEC_BYTES) uint32_t taps[RUN_ELEMENTS + 4 * VEC_BYTES][2];
    _Alignas(VEC_BYTES) uint8_t weights[(RUN_ELEMENTS + 4 * VEC_BYTES) * sizeof(union weight)];
};

ALWAYS_INLINE vec splat_weight(union weight weight, int size)
{
    if (size == 8)
        return (vec)((vec_i64){0} + weight.i64);
    return size == 4 ? (vec)vec_splat_i32(weight.i32) : (vec)vec_splat_i16(weight.i16[0]);
}

/* Both offsets are under 2^31, so one product makes the two. */
ALWAYS_INLINE uint64_t tap_offsets(const struct tap *tap, int64_t pixel_stride)
{
    uint64_t pixels = 0;
    memcpy(&pixels, tap, sizeof pixels);
    return pixels * (uint64_t)pixel_stride;
}

ALWAYS_INLINE void locate_pixels(const struct tap_columns *columns, const struct tap *taps,
                                 int64_t count, int weight_size, struct elements *run)
{
    enum { PAIRS = VEC_BYTES / 8 };
    const int64_t channels = columns->channels;
    const int64_t stride = columns->pixel_stride;
    const uint64_t next = (uint64_t)columns->element_size * 0x100000001;
    vec_u64 within;
    for (int i = 0; i < PAIRS; i++)
        within[i] = next * (uint64_t)i;
    for (int64_t k = 0; k < count; k++) {
        const vec weights = splat_weight(taps[k].weight, weight_size);
        vec_u64 offsets = within + tap_offsets(&taps[k], stride);
        int64_t e = k * channels;
        do {
            vec_store(run->taps[e], (vec)offsets);
            if (weight_size)
                vec_store(run->weights + e * weight_size, weights);
            offsets += next * PAIRS;
        } while ((e += PAIRS) < (k + 1) * channels);
    }
}

/* The same for pixels of one element, in a form that the compiler vectorizes. */
ALWAYS_INLINE void locate_samples(const struct tap *restrict taps, int64_t count, uint32_t stride,
                                  int weight_size, struct elements *restrict run)
{
    for (int64_t k = 0; k < count; k++) {
        run->taps[k][0] = (uint32_t)taps[k].lo * stride;
        run->taps[k][1] = (uint32_t)taps[k].hi * stride;
    }
    for (int64_t k = 0; k < count && weight_size; k++)
        memcpy(run->weights + k * weight_size, &taps[k].weight, (size_t)weight_size);
}

ALWAYS_INLINE void locate_weighted(const struct tap_columns *columns, const struct tap *taps,
                                   int64_t count, int weight_size, struct elements *run)
{
    if (columns->channels == 1)
        locate_samples(taps, count, (uint32_t)columns->pixel_stride, weight_size, run);
    else
        locate_pixels(columns, taps, count, weight_size, run);
}

/* Starts the run at the pixel that holds `element`. */
static void locate(const struct tap_columns *columns, int64_t element, struct elements *run)
{
    const int64_t pixel = element / columns->channels;
    const int64_t count = min64(RUN_ELEMENTS / columns->channels + 1, columns->count - pixel);
    const struct tap *taps = columns->taps + pixel;
    const int size = column_weight_bytes(columns->blend);
    switch (size) {
    case 0: locate_weighted(columns, taps, count, 0, run); break;
    case 2: locate_weighted(columns, taps, count, 2, run); break;
    case 4: locate_weighted(columns, taps, count, 4, run); break;
    default: locate_weighted(columns, taps, count, 8, run); break;
    }
    run->first = pixel * columns->channels;
    run->end = run->first + count * columns->channels;
    /* A row shorter than a vector repeats its last pixel. */
    for (; run->end * columns->element_size < VEC_BYTES; run->end++) {
        const int64_t like = run->end - columns->channels;
        memcpy(run->taps[run->end], run->taps[like], sizeof *run->taps);
        for (int i = 0; i < size; i++)
            run->weights[run->end * size + i] = run->weights[like * size + i];
    }
}

/* ---- Cutting slices ---- */

/* The offsets that a vector of taps still wants, in lane order. One that is taken is UINT32_MAX. */
struct wanted {
    vec_u32 part[MOST_PARTS];
};

/* Held, or GCC takes the vectors apart. */
ALWAYS_INLINE vec_u32 lesser(vec_u32 a, vec_u32 b)
{
    a = (vec_u32)vec_held((vec)a);
    b = (vec_u32)vec_held((vec)b);
    vec_u32 least;
    for (int i = 0; i < VEC_FLOATS; i++)
        least[i] = a[i] < b[i] ? a[i] : b[i];
    return (vec_u32)vec_held((vec)least);
}

/* Byte i of each lane is (i & kept) ^ flipped. The compiler folds it. */
ALWAYS_INLINE vec byte_indices(int kept, int flipped)
{
    vec_u64 indices;
    UNROLLED
    for (int i = 0; i < VEC_BYTES / 8; i++)
        indices[i] = i % 2 ? 0x0F0E0D0C0B0A0908 : 0x0706050403020100;
    return ((vec)indices & (uint8_t)kept) ^ (uint8_t)flipped;
}

/* The least offset of each group, in all of the group's elements. */
ALWAYS_INLINE vec_u32 first_wanted(const struct wanted *wanted, int element_size, vec_u32 at_most)
{
    vec_u32 least = at_most;
    UNROLLED
    for (int i = 0; i < MOST_PARTS / element_size; i++)
        least = lesser(least, wanted->part[i]);
    least = lesser(least, (vec_u32)vec_shuffle((vec)least, byte_indices(15, 8)));
    least = lesser(least, (vec_u32)vec_shuffle((vec)least, byte_indices(15, 4)));
    if (vec_picking(element_size).group == LANE_BYTES)
        return least;
    uint32_t first = least[0];
    UNROLLED
    for (int lane = 1; lane < VEC_LANES; lane++)
        first = least[4 * lane] < first ? least[4 * lane] : first;
    return (vec_u32){0} + first;
}

/* Gives each byte of an element the small number that the parts hold for it. */
ALWAYS_INLINE vec spread_to_bytes(const vec_i32 *parts, int element_size)
{
    if (element_size == 1)
        return vec_pack_u8(vec_pack_i16(parts[0], parts[1]), vec_pack_i16(parts[2], parts[3]));
    const vec elements = element_size == 2 ? (vec)vec_pack_i16(parts[0], parts[1]) : (vec)parts[0];
    return vec_shuffle(elements, byte_indices(-element_size, 0));
}

/* Takes all that the slices at `starts` show, and returns the control that picks it. */
ALWAYS_INLINE vec cut_slice(struct wanted *wanted, int element_size, vec_u32 starts)
{
    const struct picking how = vec_picking(element_size);
    const int32_t none = 0x80 - how.mark;
    vec_i32 picks[MOST_PARTS];
    UNROLLED
    for (int i = 0; i < MOST_PARTS / element_size; i++) {
        const vec_u32 at = wanted->part[i] - starts;
        const vec_i32 shown = (at & -(uint32_t)how.slice) == 0;
        wanted->part[i] |= (vec_u32)shown;
        /* Unsigned, because an offset that is not shown may be anything. */
        const vec_u32 pick = at / (uint32_t)how.unit + (uint32_t)(how.mark - none);
        picks[i] = ((vec_i32)pick & shown) + none;
    }
    const vec firsts = spread_to_bytes(picks, element_size);
    return firsts | (byte_indices(element_size / how.unit - 1, 0) & (vec)(firsts != (uint8_t)none));
}

/* Opens each slice at the first byte that is still wanted. An element of the result is negative if
 * the layout has slices enough for it. */
ALWAYS_INLINE vec_u32 cut_vector(struct wanted wanted, vec_u32 last_starts,
                                 struct record_layout layout, int vector, uint8_t *record)
{
    uint32_t *offsets = (uint32_t *)record_offsets(record, layout, vector);
    uint8_t *control = record + (ptrdiff_t)vector * layout.slices * VEC_BYTES;
    for (int k = 0; k < layout.slices; k++, control += VEC_BYTES) {
        const vec_u32 starts =
            layout.shared ? last_starts : first_wanted(&wanted, layout.element_size, last_starts);
        vec_store(control, cut_slice(&wanted, layout.element_size, starts));
        UNROLLED
        for (int group = 0; group < layout.groups; group++)
            *offsets++ = starts[4 * group];
    }
    UNROLLED
    for (int i = 1; i < MOST_PARTS / layout.element_size; i++)
        wanted.part[0] &= wanted.part[i];
    return wanted.part[0];
}

ALWAYS_INLINE bool all_negative(vec_u32 v)
{
    uint64_t all = UINT64_MAX;
    for (int i = 0; i < VEC_BYTES / 8; i++)
        all &= ((vec_u64)v)[i];
    return (all >> 32 & all) >> 31;
}

/* ---- Records ---- */

/* The order of a block's taps. */
struct order {
    bool paired, dealt;
};

/* From an array of `size` bytes for each element of a block: in each lane, the entries of that
 * lane's elements from its `first` on. */
ALWAYS_INLINE vec load_entries(const uint8_t *block, ptrdiff_t size, int element_size, bool dealt,
                               int first)
{
    enum { HALF = LANE_BYTES / 2 };
    const uint8_t *lanes[VEC_LANES];
    UNROLLED
    for (int lane = 0; lane < VEC_LANES; lane++)
        lanes[lane] =
            block + size * (dealt ? (first / HALF * VEC_LANES + lane) * HALF + first % HALF
                                  : lane * LANE_BYTES / element_size + first);
    return vec_load_lanes(lanes);
}

/* One vector of a block's taps: its left or right ones, or a half of its pairs. */
ALWAYS_INLINE struct wanted wanted_by(const void *taps, int element_size, struct order order,
                                      int vector)
{
    const int parts = MOST_PARTS / element_size;
    struct wanted wanted = {0};
    UNROLLED
    for (int i = 0; i < parts; i++) {
        if (order.paired)
            wanted.part[i] =
                (vec_u32)load_entries(taps, 8, element_size, order.dealt, 2 * (vector * parts + i));
        else
            wanted.part[i] =
                (vec_u32)vec_unzip32(load_entries(taps, 8, element_size, false, 4 * i),
                                     load_entries(taps, 8, element_size, false, 4 * i + 2), vector);
    }
    return wanted;
}

/* False if the layout has too few slices. */
ALWAYS_INLINE bool cut_block(const void *taps, struct record_layout layout, struct order order,
                             vec_u32 last_starts, uint8_t *record)
{
    const int element_size = layout.element_size;
    if (layout.shared) { /* It starts at the group's first left tap. */
        const struct wanted left = wanted_by(taps, element_size, (struct order){0}, 0);
        last_starts = first_wanted(&left, element_size, last_starts);
    }
    vec_u32 taken =
        cut_vector(wanted_by(taps, element_size, order, 0), last_starts, layout, 0, record);
    if (layout.vectors == 2)
        taken &=
            cut_vector(wanted_by(taps, element_size, order, 1), last_starts, layout, 1, record);
    return all_negative(taken);
}

/* In lane order, as the samples will be once they are as wide as their weights. */
ALWAYS_INLINE void spread_weights(const uint8_t *weights, enum blend blend, int element_size,
                                  bool dealt, uint8_t *to)
{
    const int size = column_weight_bytes(blend);
    const int step = size == 2 ? 8 : size == 4 ? 4 : 2;
    for (ptrdiff_t part = 0; part < size / element_size; part++)
        vec_store(to + part * VEC_BYTES,
                  load_entries(weights, size, element_size, dealt, (int)part * step));
    arrange_weights(blend, element_size, (vec *)to);
}

ALWAYS_INLINE bool build_records(const struct tap_columns *shared, int element_size,
                                 struct elements *run, uint8_t *record)
{
    const struct tap_columns columns = *shared;
    const int64_t block = VEC_BYTES / element_size;
    const int64_t first = columns.lane_pixels * columns.channels;
    const int64_t end = columns.count * columns.channels;
    const struct order order = {columns.paired, deals_pairs(columns.blend, element_size) &&
                                                    columns.paired && !columns.shared};
    const vec_u32 last_starts =
        (vec_u32){0} + (uint32_t)max64(columns.row_span - vec_picking(element_size).slice, 0);
    struct record_layout layout = record_layout(columns.blend, element_size, columns.slices);
    layout.shared = columns.shared;
    for (int64_t x = first; x < end; x += block, record += layout.bytes) {
        const int64_t element = min64(x, last_block(end * element_size) / element_size);
        if (element < run->first || element + block > run->end)
            locate(shared, element, run);
        const int64_t at = element - run->first;
        if (!cut_block(run->taps[at], layout, order, last_starts, record))
            return false;
        spread_weights(run->weights + at * column_weight_bytes(columns.blend), columns.blend,
                       element_size, order.dealt, record + layout.weights);
    }
    return true;
}

static bool try_layout(struct tap_columns *columns, bool paired, struct elements *run,
                       uint8_t *table)
{
    columns->paired = paired;
    switch (columns->element_size) {
    case 1: return build_records(columns, 1, run, table);
    case 2: return build_records(columns, 2, run, table);
    default: return build_records(columns, 4, run, table);
    }
}

/* Nearest has no weights, so where larger elements are picked alike, fewer give the same records.
 */
static void join_bytes(struct tap_columns *columns)
{
    const struct picking bytes = vec_picking(1);
    const int64_t sizes = pixel_bytes_of(columns) | columns->pixel_stride;
    const int size = sizes % 4 == 0 ? 4 : 2;
    if (columns->element_size == 1 && sizes % size == 0 && vec_picking(size).unit == 1 &&
        vec_picking(size).group == bytes.group && vec_picking(size).slice == bytes.slice) {
        columns->element_size = size;
        columns->channels /= size;
    }
}

/* Takes the fewest slices that serve every block. Too few usually fail in the first block. */
static void find_layout(struct tap_columns *columns, struct elements *run, uint8_t *table)
{
    run->first = run->end = 0;
    bool has_pairs = usually_paired(columns->blend, (int)columns->element_size);
    columns->slices = 1;
    columns->shared = columns->blend != BLEND_NEAREST;
    if (columns->shared &&
        try_layout(columns, shared_taps_are_paired((int)columns->element_size), run, table))
        return;
    columns->shared = false;
    while (!(has_pairs && try_layout(columns, true, run, table)) &&
           !try_layout(columns, false, run, table))
        columns->slices++;
}

/* The table starts with room for a run, which a small stack would lack. */
static void build_gather(struct tap_columns *columns, uint8_t *table)
{
    uint8_t *records = table + sizeof(struct elements);
    struct tap_columns built = *columns;
    if (built.blend == BLEND_NEAREST)
        join_bytes(&built);
    find_layout(&built, (struct elements *)table, records);
    columns->gather = records;
    columns->slices = built.slices;
    columns->paired = built.paired;
    columns->shared = built.shared;
}

static int64_t gather_bytes(const struct tap_columns *columns)
{
    /* Unpaired taps never need more than a slice for each pixel that a group touches. */
    int64_t elements = vec_picking((int)columns->element_size).group / columns->element_size;
    int64_t slices = (elements + columns->channels - 2) / columns->channels + 1;
    int64_t record_bytes =
        record_layout(columns->blend, (int)columns->element_size, (int)slices).bytes;
    return (int64_t)sizeof(struct elements) +
           ceil_div(row_bytes_of(columns), VEC_BYTES) * record_bytes;
}

void TIERED(quern_install_gather)(struct kernels *kernels)
{
    for (int element_size = 1; element_size <= MAX_GATHERED_ELEMENT; element_size *= 2)
        kernels->two_tap.slice_bytes[element_size] = vec_picking(element_size).slice;
    kernels->two_tap.vector_bytes = VEC_BYTES;
    kernels->two_tap.gather_bytes = gather_bytes;
    kernels->two_tap.build_gather = build_gather;
}

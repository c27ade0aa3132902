/* Rounds each output's weights, and lays them out as convolution.h has it. */
#include <stdatomic.h>
#include <string.h>

#include "filter/windows.h"

enum {
    FIXED22_BITS = 22,
    FROM_Q6_BITS = 16, /* more could overflow an int32, where a filter overshoots twice */
    CHUNK_WEIGHTS = 1024,
    LEAST_LANES = 4,
    MARGIN = 3 /* taps of weight 0 on each side of a window, to fill a pair or a quad */
};

/* ---- Chunks of windows ---- */

struct chunk {
    struct exact_windows windows;
    int most_lanes;
    void *rounded; /* floats; or int32s, with MARGIN rows of zeros before and after */
};

static int64_t room_for_taps(const struct window_table *table)
{
    return max64(table->most_taps, MOST_PLAIN_TAPS);
}

static int most_lanes(const struct window_table *table)
{
    return (int)clamp64(CHUNK_WEIGHTS / room_for_taps(table) & -LEAST_LANES, 1, MOST_LANES);
}

static void start_chunk(const struct window_table *table, struct chunk *chunk)
{
    chunk->most_lanes = most_lanes(table);
    chunk->windows.in.weights = table->exact;
    chunk->rounded = table->rounded;
}

/* Works out windows from `i` on, and returns how many. */
static int next_chunk(const struct axis_filter *filter, int64_t i, int64_t end, struct chunk *chunk)
{
    chunk->windows.in.lanes = (int32_t)min64(end - i, chunk->most_lanes);
    quern_windows_of(filter, i, &chunk->windows);
    return chunk->windows.in.lanes;
}

static int64_t weight_count(const struct window_lanes *windows)
{
    return (int64_t)windows->taps * windows->lanes;
}

/* ---- Layouts. Each stores as many taps for every lane, which keeps its loop predictable. What a
 * shorter window does not need is overwritten by the next. ---- */

ALWAYS_INLINE void store_floats(const float *weights, ptrdiff_t lanes, int32_t taps, float *to)
{
    for (ptrdiff_t j = 0; j < taps; j++)
        to[j] = weights[j * lanes];
}

ALWAYS_INLINE void store_pairs(bool long_weights, const int32_t *weights, ptrdiff_t lanes,
                               int32_t taps, int16_t *words)
{
    for (int32_t j = 0; j < taps; j += 2, weights += 2 * lanes) {
        const int32_t first = weights[0];
        const int32_t second = weights[lanes];
        *words++ = (int16_t)first;
        *words++ = (int16_t)second;
        if (long_weights) {
            const int8_t highs[] = {(int8_t)((first + 32768) >> 16),
                                    (int8_t)((second + 32768) >> 16)};
            memcpy(words++, highs, sizeof highs);
            memcpy(words++, highs, sizeof highs);
        }
    }
}

/* Adding 128 to each digit makes them plain bytes of the number. */
ALWAYS_INLINE void store_quads(ptrdiff_t digits, const int32_t *weights, ptrdiff_t lanes,
                               int32_t taps, uint8_t *to)
{
    for (ptrdiff_t j = 0; j < ((taps + 3) & -4); j++) {
        const uint32_t bytes = (0x808080U - (uint32_t)weights[j * lanes]) ^ 0x808080U;
        uint8_t *digit = to + (j & -4) * digits + (j & 3);
        digit[0] = (uint8_t)bytes;
        digit[4] = (uint8_t)(bytes >> 8);
        if (digits > 2)
            digit[8] = (uint8_t)(bytes >> 16);
    }
}

/* One pair in the middle is never counted. */
static int32_t count_small_pairs(const int16_t *words, int64_t pairs)
{
    int64_t small = 0;
    while (2 * small + 2 < pairs && !words[4 * small + 2] && !words[4 * (pairs - small) - 2])
        small++;
    return (int32_t)small;
}

enum layout { FLOATS, SHORT_PAIRS, LONG_PAIRS, QUADS };

/* Puts a chunk's rounded weights at `used` in the table, and returns where they end. Both count in
 * units of 4 bytes. */
ALWAYS_INLINE int64_t enter_lanes(enum layout layout, const struct chunk *chunk,
                                  const struct window_table *table, struct window *entry,
                                  int64_t used)
{
    const struct window_lanes *in = &chunk->windows.in;
    const ptrdiff_t lanes = in->lanes;
    const int32_t mask = (int32_t)table->group - 1;
    const int32_t taps = in->taps + mask;
    const int digits = quad_digits(table->sum);
    const void *rounded = chunk->rounded;
    int32_t *weights = table->weights;
    for (ptrdiff_t k = 0; k < lanes; k++, entry++) {
        const int32_t filler = in->first[k] & mask;
        const int32_t count = in->count[k] + filler;
        const int32_t *fixed = (const int32_t *)rounded + (MARGIN - filler) * lanes + k;
        void *to = weights + used;
        *entry = (struct window){in->first[k] - filler, count, .weights = (uint32_t)used};
        if (layout == FLOATS) {
            store_floats((const float *)rounded + k, lanes, taps, to);
            entry->bias = -0.0F;
            used += count;
        } else if (layout == QUADS) {
            store_quads(digits, fixed, lanes, count, to);
            used += (count + 3) / 4 * digits;
        } else {
            store_pairs(layout == LONG_PAIRS, fixed, lanes, taps, to);
            if (layout == LONG_PAIRS)
                entry->small_pairs = count_small_pairs(to, (count + 1) >> 1);
            used += ((count + 1) >> 1) * (layout == LONG_PAIRS ? 2 : 1);
        }
    }
    return used;
}

static int64_t enter_floats(const struct axis_filter *filter, const struct chunk *chunk,
                            double border, const struct window_table *table, struct window *entries,
                            int64_t used)
{
    const struct exact_windows *windows = &chunk->windows;
    filter->kernels->to_floats(windows->in.weights, weight_count(&windows->in), chunk->rounded);
    used = enter_lanes(FLOATS, chunk, table, entries, used);
    for (uint32_t lanes = windows->reach_border; lanes; lanes &= lanes - 1) {
        const int k = __builtin_ctz(lanes);
        entries[k].bias = (float)(windows->border_weight[k] * border);
    }
    return used;
}

static int64_t enter_fixed(const struct axis_filter *filter, const struct chunk *chunk,
                           const struct window_table *table, struct window *entries, int64_t used)
{
    const struct window_lanes *in = &chunk->windows.in;
    const size_t margin = MARGIN * (size_t)in->lanes;
    int32_t *fixed = (int32_t *)chunk->rounded + margin;
    memset(fixed - margin, 0, margin * sizeof *fixed);
    filter->kernels->to_fixed(in->weights, weight_count(in), table->shift, fixed);
    memset(fixed + weight_count(in), 0, margin * sizeof *fixed);
    if (table->group == 4)
        return enter_lanes(QUADS, chunk, table, entries, used);
    return table->sum == SUM_FIXED22 ? enter_lanes(LONG_PAIRS, chunk, table, entries, used)
                                     : enter_lanes(SHORT_PAIRS, chunk, table, entries, used);
}

/* ---- 16-bit weights have as many fraction bits as the largest on the whole axis allows ---- */

static bool has_short_weights(enum sum sum)
{
    return sum != SUM_FLOAT && sum != SUM_FIXED22;
}

static double largest_of(const struct axis_filter *filter, const struct exact_windows *windows,
                         double largest)
{
    const double weight = filter->kernels->largest(windows->in.weights, weight_count(&windows->in));
    largest = windows->largest_sum > largest ? windows->largest_sum : largest;
    return weight > largest ? weight : largest;
}

/* An enlarged axis has a weight of 1 at its first output, unless that lies inside the image. No
 * framework goes by the largest there, and looking would cost a crop the time of the whole. */
static double assumed_largest(const struct axis_filter *filter)
{
    return filter->step < 1 && filter->axis->offset != 0 ? 1 : 0;
}

/* No weight reaches 2, so the first 1 settles it. */
static double largest_among(const struct axis_filter *filter, int64_t begin, int64_t end,
                            struct chunk *chunk, double largest)
{
    for (int64_t i = begin; i < end && largest < 1;) {
        i += next_chunk(filter, i, end, chunk);
        largest = largest_of(filter, &chunk->windows, largest);
    }
    return largest;
}

static int bits_for(enum sum sum, double largest)
{
    int bits = 0;
    while (bits < (sum == SUM_FROM_Q6 ? FROM_Q6_BITS : FIXED22_BITS) &&
           0.5 + largest * (2 << bits) < 1 << 15)
        bits++;
    return bits;
}

/* The cells of a result look through the axis together, a stretch at a time. Their word has a bit
 * for each stretch that is done, one for each answer that a stretch gave, and a count of turns.
 * Nobody waits: a stretch that another thread has not finished is looked through again. */
static int surveyed_bits(const struct axis_filter *filter, enum sum sum, struct chunk *chunk,
                         _Atomic uint64_t *survey)
{
    enum { STRETCHES = 32, ANSWERS = 32, TURNS = 56 };
    const int64_t m = filter->axis->m;
    const int64_t length = round_up(ceil_div(m, STRETCHES), chunk->most_lanes);
    const uint32_t all = (uint32_t)((UINT64_C(1) << ceil_div(m, length)) - 1);
    const double first = largest_among(filter, 0, 1, chunk, assumed_largest(filter));
    if (first >= 1)
        return bits_for(sum, first);
    uint64_t seen = atomic_load(survey);
    while ((uint32_t)seen != all) {
        const uint64_t turn = atomic_fetch_add(survey, UINT64_C(1) << TURNS) >> TURNS;
        const uint32_t left = all & ~(uint32_t)seen;
        const uint32_t later = left & UINT32_MAX << turn % STRETCHES;
        const int stretch = __builtin_ctz(later ? later : left);
        const double largest =
            largest_among(filter, stretch * length, min64((stretch + 1) * length, m), chunk, 0);
        const uint64_t answer = UINT64_C(1) << (ANSWERS + bits_for(sum, largest));
        const uint64_t found = UINT64_C(1) << stretch | answer;
        seen = atomic_fetch_or(survey, found) | found;
    }
    return __builtin_ctzll(seen >> ANSWERS);
}

/* ---- The table ---- */

void quern_reserve_windows(const struct interpolation *interpolation, const struct axis *axis,
                           struct arena *arena, struct window_table *table)
{
    struct axis_filter filter = quern_filter_on(interpolation, axis);
    table->most_taps = edge_at(window_width(&filter) + 2, (double)axis->n) + table->group - 1;
    /* A window that starts beyond the image has a single tap. */
    double inside = (double)axis->n / filter.widening + filter.traits->diameter;
    int64_t wide = filter.widening > 1 ? min64(axis->count, (int64_t)inside + 1) : axis->count;
    const int64_t taps = room_for_taps(table);
    const int64_t overwritten = taps <= CHUNK_WEIGHTS ? taps + MARGIN : MARGIN;
    table->windows = arena_take(arena, axis->count, sizeof *table->windows);
    table->weights = arena_take(arena, wide * table->most_taps + 3 * axis->count + overwritten, 4);
    table->exact = arena_take(arena, taps * most_lanes(table), sizeof *table->exact);
    table->rounded = arena_take(arena, (taps + MARGIN + MARGIN) * most_lanes(table), 4);
}

int64_t quern_windows_cost(const struct interpolation *interpolation, const struct axis *axis,
                           const struct window_table *table)
{
    const int64_t per_tap = interpolation->params.filter == QUERN_LANCZOS3 ? 14 : 6;
    return 300 + axis->count * (8 + per_tap * table->most_taps);
}

/* Returns the largest weight, where that counts. */
static double enter_windows(const struct axis_filter *filter, double border,
                            const struct window_table *table, struct chunk *chunk, double largest)
{
    const struct axis *axis = filter->axis;
    int64_t used = 0;
    for (int64_t k = 0; k < axis->count; k += chunk->windows.in.lanes) {
        next_chunk(filter, axis->first + k, axis->first + axis->count, chunk);
        if (has_short_weights(table->sum) && largest < 1)
            largest = largest_of(filter, &chunk->windows, largest);
        used = table->sum == SUM_FLOAT
                   ? enter_floats(filter, chunk, border, table, &table->windows[k], used)
                   : enter_fixed(filter, chunk, table, &table->windows[k], used);
    }
    return largest;
}

void quern_fill_windows(const struct interpolation *interpolation, const struct axis *axis,
                        double border, struct window_table *table)
{
    const struct axis_filter filter = quern_filter_on(interpolation, axis);
    struct chunk chunk;
    start_chunk(table, &chunk);
    if (!has_short_weights(table->sum) || interpolation->surveys) {
        table->shift = has_short_weights(table->sum)
                           ? surveyed_bits(&filter, table->sum, &chunk,
                                           &interpolation->surveys[axis->vertical])
                           : FIXED22_BITS;
        enter_windows(&filter, border, table, &chunk, 1);
        return;
    }
    /* The first few windows nearly always tell the bits, which spares working out all twice. */
    const int64_t sampled = max64(axis->first, min64(axis->m, 4));
    double largest = largest_among(&filter, 0, sampled, &chunk, assumed_largest(&filter));
    largest = largest_among(&filter, axis->first + axis->count, axis->m, &chunk, largest);
    table->shift = bits_for(table->sum, largest);
    const int bits = bits_for(table->sum, enter_windows(&filter, border, table, &chunk, largest));
    if (bits != table->shift) {
        table->shift = bits;
        enter_windows(&filter, border, table, &chunk, 1);
    }
}

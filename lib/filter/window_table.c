/* Rounds each output's weights, and lays them out as convolution.h has it. */
#include "filter/windows.h"

enum {
    FIXED22_BITS = 22,
    FROM_Q6_BITS = 16 /* more could overflow an int32, where a filter overshoots twice */
};

/* ---- Weights. Each layout returns the room that it took, in units of 4 bytes. ---- */

/* Taps beyond the window are there to fill a pair or a quad. */
static int32_t fixed_weight(const struct exact_window *window, int64_t j, int shift)
{
    if (j < 0 || j >= window->count)
        return 0;
    return (int32_t)(window->weights[j] * (1 << shift) + copysign(0.5, window->weights[j]));
}

static int64_t store_floats(const struct exact_window *window, float *to)
{
    for (int64_t j = 0; j < window->count; j++)
        to[j] = (float)window->weights[j];
    return window->count;
}

static int64_t store_pairs(enum sum sum, int shift, const struct exact_window *window, int64_t from,
                           int16_t *to)
{
    int16_t *words = to;
    for (int64_t j = from; j < window->count; j += 2) {
        int32_t first = fixed_weight(window, j, shift);
        int32_t second = fixed_weight(window, j + 1, shift);
        *words++ = (int16_t)first;
        *words++ = (int16_t)second;
        if (sum == SUM_FIXED22) {
            int8_t *highs = (int8_t *)words;
            highs[0] = highs[2] = (int8_t)((first + 32768) >> 16);
            highs[1] = highs[3] = (int8_t)((second + 32768) >> 16);
            words += 2;
        }
    }
    return (words - to) / 2;
}

/* Adding 128 to each digit makes them plain bytes of the number. */
static int64_t store_quads(enum sum sum, int shift, const struct exact_window *window, int64_t from,
                           uint8_t *to)
{
    const ptrdiff_t digits = quad_digits(sum);
    const int64_t taps = round_up(window->count - from, 4);
    for (int64_t j = 0; j < taps; j++) {
        const uint32_t bytes =
            (0x808080U - (uint32_t)fixed_weight(window, from + j, shift)) ^ 0x808080U;
        uint8_t *digit = to + (j & -4) * digits + (j & 3);
        digit[0] = (uint8_t)bytes;
        digit[4] = (uint8_t)(bytes >> 8);
        if (digits > 2)
            digit[8] = (uint8_t)(bytes >> 16);
    }
    return taps / 4 * digits;
}

/* One pair in the middle is never counted. */
static int32_t count_small_pairs(const int16_t *words, int64_t pairs)
{
    int64_t small = 0;
    while (2 * small + 2 < pairs && !words[4 * small + 2] && !words[4 * (pairs - small) - 2])
        small++;
    return (int32_t)small;
}

/* Puts the weights at `start` in the table, and returns the room that they took. */
static int64_t enter_window(const struct exact_window *window, double border,
                            const struct window_table *table, struct window *entry, int64_t start)
{
    const int64_t filler = window->first & (table->group - 1);
    void *weights = (int32_t *)table->weights + start;
    *entry = (struct window){.first = (int32_t)(window->first - filler),
                             .count = (int32_t)(window->count + filler),
                             .weights = (uint32_t)start};
    if (table->sum == SUM_FLOAT) {
        entry->bias = window->reaches_border ? (float)(window->border_weight * border) : -0.0F;
        return store_floats(window, weights);
    }
    if (table->group == 4)
        return store_quads(table->sum, table->shift, window, -filler, weights);
    int64_t room = store_pairs(table->sum, table->shift, window, -filler, weights);
    if (table->sum == SUM_FIXED22)
        entry->small_pairs = count_small_pairs(weights, (entry->count + 1) / 2);
    return room;
}

/* ---- 16-bit weights have as many fraction bits as the largest on the whole axis allows ---- */

static bool has_short_weights(enum sum sum)
{
    return sum != SUM_FLOAT && sum != SUM_FIXED22;
}

static double largest_of(const struct exact_window *window, double largest)
{
    largest = window->largest_sum > largest ? window->largest_sum : largest;
    for (int64_t j = 0; j < window->count; j++)
        largest = window->weights[j] > largest ? window->weights[j] : largest;
    return largest;
}

/* No weight reaches 2, so the first 1 settles it, and an axis that is enlarged has one at its first
 * output. */
static double largest_among(const struct axis_filter *filter, int64_t begin, int64_t end,
                            double *weights, double largest)
{
    for (int64_t i = begin; i < end && largest < 1; i++) {
        const struct exact_window window = quern_window_of(filter, i, weights);
        largest = largest_of(&window, largest);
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

/* ---- The table ---- */

void quern_reserve_windows(const struct interpolation *interpolation, const struct axis *axis,
                           struct arena *arena, struct window_table *table)
{
    struct axis_filter filter = quern_filter_on(interpolation, axis);
    table->most_taps =
        edge_at(axis, filter.traits->diameter * filter.widening + 2) + table->group - 1;
    /* A window that starts beyond the image has a single tap. */
    double inside = (double)axis->n / filter.widening + filter.traits->diameter;
    int64_t wide = filter.widening > 1 ? min64(axis->count, (int64_t)inside + 1) : axis->count;
    table->windows = arena_take(arena, axis->count, sizeof *table->windows);
    table->weights = arena_take(arena, wide * table->most_taps + 3 * axis->count, 4);
    table->exact = arena_take(arena, table->most_taps, sizeof *table->exact);
}

/* Returns the largest weight, where that counts. */
static double enter_windows(const struct axis_filter *filter, double border,
                            struct window_table *table, double largest)
{
    int64_t used = 0;
    for (int64_t k = 0; k < filter->axis->count; k++) {
        struct exact_window window = quern_window_of(filter, filter->axis->first + k, table->exact);
        if (has_short_weights(table->sum))
            largest = largest_of(&window, largest);
        used += enter_window(&window, border, table, &table->windows[k], used);
    }
    return largest;
}

void quern_fill_windows(const struct interpolation *interpolation, const struct axis *axis,
                        double border, struct window_table *table)
{
    const struct axis_filter filter = quern_filter_on(interpolation, axis);
    if (!has_short_weights(table->sum)) {
        table->shift = FIXED22_BITS;
        enter_windows(&filter, border, table, 0);
        return;
    }
    /* The first few windows nearly always tell the bits, which spares working out all twice. */
    const int64_t sampled = max64(axis->first, min64(axis->m, 4));
    double largest = largest_among(&filter, 0, sampled, table->exact, 0);
    largest = largest_among(&filter, axis->first + axis->count, axis->m, table->exact, largest);
    table->shift = bits_for(table->sum, largest);
    const int bits = bits_for(table->sum, enter_windows(&filter, border, table, largest));
    if (bits != table->shift) {
        table->shift = bits;
        enter_windows(&filter, border, table, 0);
    }
}

#include "filter/windows.h"

#include <math.h>

/* A filter laid over one axis. */
struct filter {
    const struct axis *axis;
    quern_filter shape;
    bool antialias;
    enum sum sum;
    int radius_halves;  /* the kernel's radius, times two */
    struct ratio ratio; /* Quern's own positions */
    double step;        /* source pixels per output pixel */
    bool unchanged;
    double stretch; /* how much antialiasing widens the kernel */
};

/* One output's weights, before they are rounded. */
struct exact_window {
    int64_t first, count;
    double *weights;
    bool reaches_border;
    double border_weight;
    double largest; /* of the weights, and of the sums on the way to an edge pixel's */
};

static struct filter filter_on(const struct interpolation *interpolation, const struct axis *axis)
{
    static const int radius_halves[] = {
        [QUERN_BOX] = 1, [QUERN_BILINEAR] = 2, [QUERN_BICUBIC] = 4, [QUERN_LANCZOS3] = 6};
    struct filter filter = {.axis = axis,
                            .shape = interpolation->params.filter,
                            .antialias = interpolation->params.antialias,
                            .sum = interpolation->arithmetic->sum,
                            .radius_halves = radius_halves[interpolation->params.filter],
                            .ratio = quern_exact_ratio(axis)};
    filter.step = filter.ratio.step / filter.ratio.unit;
    /* PyTorch's antialiasing skips an axis that keeps its size, whatever the factor. */
    bool skips = filter.antialias && interpolation->params.compat == QUERN_COMPAT_PYTORCH;
    filter.unchanged = axis->n == axis->m && (filter.step == 1 || skips);
    filter.stretch = !filter.unchanged && filter.antialias && filter.step > 1 ? filter.step : 1;
    return filter;
}

/* ---- Kernels, each with the operations in the order that Pillow and PyTorch have them ---- */

static double cubic(double r, double a)
{
    if (r < 1)
        return ((a + 2) * r - (a + 3)) * r * r + 1;
    return r < 2 ? ((a * r - 5 * a) * r + 8 * a) * r - 4 * a : 0;
}

static double sinc(double x)
{
    return x == 0 ? 1 : sin(x * M_PI) / (x * M_PI);
}

static inline double kernel_at(const struct filter *filter, double x)
{
    switch (filter->shape) {
    case QUERN_BOX: return x > -0.5 && x <= 0.5;
    case QUERN_BICUBIC: return cubic(fabs(x), filter->antialias ? -0.5 : -0.75);
    case QUERN_LANCZOS3: return x >= -3 && x < 3 ? sinc(x) * sinc(x / 3) : 0;
    default: return fabs(x) < 1 ? 1 - fabs(x) : 0;
    }
}

/* ---- One output's window ---- */

static void single_tap(struct exact_window *window, int64_t index)
{
    window->first = index;
    window->count = 1;
    window->weights[0] = 1;
}

static void renormalize(struct exact_window *window, double total)
{
    for (int64_t j = 0; j < window->count && total != 0; j++)
        window->weights[j] /= total;
}

/* Rounds down, and stops at the ends of the axis. */
static int64_t edge_at(const struct filter *filter, double position)
{
    if (position <= 0)
        return 0;
    return position < (double)filter->axis->n ? (int64_t)position : filter->axis->n;
}

static void pillow_window(const struct filter *filter, int64_t i, struct exact_window *window)
{
    double reach = filter->radius_halves * 0.5 * filter->stretch;
    double squeeze = 1 / filter->stretch;
    double middle = ((double)i + 0.5) * filter->step;
    double total = 0;
    window->first = edge_at(filter, middle - reach + 0.5);
    window->count = edge_at(filter, middle + reach + 0.5) - window->first;
    for (int64_t j = 0; j < window->count; j++) {
        window->weights[j] =
            kernel_at(filter, ((double)(window->first + j) - middle + 0.5) * squeeze);
        total += window->weights[j];
    }
    renormalize(window, total);
}

/* The first tap beyond one end of output i's window: `halves` of the kernel's units from its
 * middle. `above` is a whole number even with a scale factor, so only the division can round. */
static int64_t exact_edge(const struct filter *filter, int64_t i, int halves)
{
    struct ratio ratio = filter->ratio;
    bool shrinks = ratio.step > ratio.unit;
    double above = (double)(2 * i + 1 + (shrinks ? halves : 0)) * (ratio.step / 2);
    double pixels = 0.5 * (1 + (shrinks ? 0 : halves));
    return edge_at(filter, snap_to_pixel(filter->axis, above / ratio.unit + pixels));
}

/* Pillow's window in whole numbers, so that no rounding decides which side of a box a tap is on. */
static void exact_window(const struct filter *filter, int64_t i, struct exact_window *window)
{
    struct ratio ratio = filter->ratio;
    double width = ratio.step > ratio.unit ? ratio.step : ratio.unit;
    double middle = (double)i * ratio.step + ratio.start;
    /* Sizes that disagree with a scale factor can put an output so far beyond the last pixel that
     * its weights would vanish or cancel. */
    if (exact_edge(filter, i, -1) == filter->axis->n) {
        single_tap(window, filter->axis->n - 1);
        return;
    }
    double total = 0;
    window->first = exact_edge(filter, i, -filter->radius_halves);
    window->count = exact_edge(filter, i, filter->radius_halves) - window->first;
    for (int64_t j = 0; j < window->count; j++) {
        double distance = ((double)(window->first + j) * ratio.unit - middle) / width;
        window->weights[j] = filter->shape == QUERN_BOX ? 1 : kernel_at(filter, distance);
        total += window->weights[j];
    }
    renormalize(window, total);
}

/* Two or four taps around `whole`. One outside the image counts for the edge, or the border. */
static void fixed_window(const struct filter *filter, int64_t whole, double t,
                         struct exact_window *window)
{
    const struct axis *axis = filter->axis;
    int radius = filter->radius_halves / 2;
    window->first = clamp64(whole + 1 - radius, 0, axis->n - 1);
    window->count = clamp64(whole + radius, 0, axis->n - 1) - window->first + 1;
    for (int64_t j = 0; j < window->count; j++)
        window->weights[j] = 0;
    for (int j = 1 - radius; j <= radius; j++) {
        int64_t inside = clamp64(whole + j, 0, axis->n - 1);
        double weight = kernel_at(filter, j - t);
        if (axis->constant_border && inside != whole + j) {
            window->reaches_border = true;
            window->border_weight += weight;
        } else {
            double sum = window->weights[inside - window->first] += weight;
            window->largest = sum > window->largest ? sum : window->largest;
        }
    }
}

static void pytorch_window(const struct filter *filter, int64_t i, struct exact_window *window)
{
    double p = filter->axis->coords == QUERN_ALIGN_CORNERS ? filter->step * (double)i
                                                           : filter->step * ((double)i + 0.5) - 0.5;
    p = filter->shape == QUERN_BILINEAR && p < 0 ? 0 : p;
    int64_t whole = p < 0 ? -1 : min64((int64_t)(float)p, filter->axis->n - 1);
    double t = p - (double)whole;
    fixed_window(filter, whole, t < 0 ? 0 : t < 1 ? t : 1, window);
}

static struct exact_window window_of(const struct filter *filter, int64_t i, double *weights)
{
    struct exact_window window = {.weights = weights};
    if (filter->unchanged) {
        single_tap(&window, i);
    } else if (filter->antialias) {
        (filter->sum == SUM_FLOAT ? exact_window : pillow_window)(filter, i, &window);
    } else if (filter->sum == SUM_FLOAT) {
        double t = 0;
        int64_t whole = exact_position(filter->axis, filter->ratio, i, 3, &t);
        fixed_window(filter, whole, t, &window);
    } else {
        pytorch_window(filter, i, &window);
    }
    return window;
}

/* ---- The table ---- */

/* PyTorch gives weights as many bits as leave the largest on the whole axis in an int16. No weight
 * reaches 2, so the first 1 settles it, and an axis that is enlarged has one at its first output.
 */
static int pytorch_shift(const struct filter *filter, double *weights)
{
    double largest = 0;
    for (int64_t i = 0; i < filter->axis->m && largest < 1; i++) {
        struct exact_window window = window_of(filter, i, weights);
        largest = window.largest > largest ? window.largest : largest;
        for (int64_t j = 0; j < window.count; j++)
            largest = weights[j] > largest ? weights[j] : largest;
    }
    int shift = 0;
    while (shift < 22 && 0.5 + largest * (2 << shift) < 1 << 15)
        shift++;
    return shift;
}

/* Taps -1 and `count` are there to fill a pair. */
static int32_t fixed_weight(const struct exact_window *window, int64_t j, int shift)
{
    if (j < 0 || j == window->count)
        return 0;
    return (int32_t)(window->weights[j] * (1 << shift) + copysign(0.5, window->weights[j]));
}

/* These two return the room that the weights took, in units of 4 bytes. */
static int64_t store_floats(const struct exact_window *window, float *to)
{
    for (int64_t j = 0; j < window->count; j++)
        to[j] = (float)window->weights[j];
    return window->count;
}

static int64_t store_fixed(enum sum sum, int shift, const struct exact_window *window, int64_t from,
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

/* One pair in the middle is never counted. */
static int32_t count_light_pairs(const int16_t *words, int64_t pairs)
{
    int64_t light = 0;
    while (2 * light + 2 < pairs && !words[4 * light + 2] && !words[4 * (pairs - light) - 2])
        light++;
    return (int32_t)light;
}

/* Puts the weights at `place` in the table, and returns the room that they took. */
static int64_t enter_window(enum sum sum, const struct exact_window *window, double border,
                            const struct window_table *table, struct window *entry, int64_t place)
{
    const int64_t filler = table->paired ? window->first % 2 : 0;
    void *weights = (int32_t *)table->weights + place;
    *entry = (struct window){.first = (int32_t)(window->first - filler),
                             .count = (int32_t)(window->count + filler),
                             .weights = (uint32_t)place};
    if (sum == SUM_FLOAT) {
        entry->bias = window->reaches_border ? (float)(window->border_weight * border) : -0.0F;
        return store_floats(window, weights);
    }
    int64_t room = store_fixed(sum, table->shift, window, -filler, weights);
    if (sum == SUM_FIXED22)
        entry->light_pairs = count_light_pairs(weights, (entry->count + 1) / 2);
    return room;
}

void quern_reserve_windows(const struct interpolation *interpolation, const struct axis *axis,
                           struct arena *arena, struct window_table *table)
{
    struct filter filter = filter_on(interpolation, axis);
    table->most_taps = edge_at(&filter, filter.radius_halves * filter.stretch + 2) + table->paired;
    /* A window that starts beyond the image has a single tap. */
    double inside = (double)axis->n / filter.stretch + filter.radius_halves;
    int64_t wide = filter.stretch > 1 ? min64(axis->count, (int64_t)inside + 1) : axis->count;
    table->windows = arena_take(arena, axis->count, sizeof *table->windows);
    table->weights = arena_take(arena, wide * table->most_taps + 2 * axis->count, 4);
    table->exact = arena_take(arena, table->most_taps, sizeof *table->exact);
}

void quern_fill_windows(const struct interpolation *interpolation, const struct axis *axis,
                        double border, struct window_table *table)
{
    const struct filter filter = filter_on(interpolation, axis);
    table->shift = filter.sum == SUM_FIXED16 ? pytorch_shift(&filter, table->exact) : 22;
    int64_t used = 0;
    for (int64_t k = 0; k < axis->count; k++) {
        struct exact_window window = window_of(&filter, axis->first + k, table->exact);
        used += enter_window(filter.sum, &window, border, table, &table->windows[k], used);
    }
}

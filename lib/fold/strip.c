/* A strip's table: what a row of windows adds to each vector of sums, in the order of the taps.
 *
 * A run is contiguous both in the source and among the sums, and gives a term to each vector that
 * it meets. */
#include <string.h>

#include "fold/fold.h"

struct builder {
    const struct folder *plan;
    struct strip *strip;
    struct term *terms; /* NULL while they are counted */
    uint32_t *ends;     /* of each vector's terms so far */
};

/* The run's elements go to sums [at, at + count), which may start and end outside the row. */
static void add_run(const struct builder *builder, int64_t offset, int64_t at, int64_t count)
{
    struct row_terms *row = &builder->strip->row;
    const int64_t lanes = builder->plan->lanes;
    const int lane_bits = __builtin_ctzll((uint64_t)lanes);
    const int64_t end = min64(at + count, row->elements);
    for (int64_t i = max64(at, 0); i < end;) {
        int64_t vector = i >> lane_bits;
        int64_t first = i - vector * lanes;
        struct term term = {offset + (vector * lanes - at) * builder->plan->src.element_size,
                            (uint32_t)first, (uint32_t)min64(lanes - first, end - i)};
        uint32_t place = builder->ends[vector]++;
        if (builder->terms)
            builder->terms[place] = term;
        row->lowest = min64(row->lowest, term.offset);
        row->highest = max64(row->highest, term.offset);
        i += term.count;
    }
}

/* A run is one tap of one channel, through all the windows. */
static void add_runs_of_phases(const struct builder *builder)
{
    const struct folder *plan = builder->plan;
    const struct strip *strip = builder->strip;
    const struct window_axis *axis = &plan->x.windows;
    for (int64_t tap = 0; tap < axis->kernel; tap++) {
        struct interval inside = inside_interval(tap_position(axis, 0, tap) - strip->x,
                                                 axis->stride, axis->windows, strip->width);
        if (inside.begin >= inside.end)
            continue;
        int64_t x = tap_position(axis, inside.begin, tap) - strip->x;
        int64_t offset = tap * plan->x.tap_stride + inside.begin * plan->x.window_stride;
        int64_t at = x % axis->stride * plan->dst.channels * strip->pitch + x / axis->stride;
        for (int64_t c = 0; c < plan->dst.channels; c++)
            add_run(builder, offset + c * plan->channel_stride, at + c * strip->pitch,
                    inside.end - inside.begin);
    }
}

/* Those that reach into a strip. */
static struct interval windows_over(const struct window_axis *axis, int64_t x, int64_t width)
{
    int64_t before = x + axis->pad - window_span(axis, 1);
    return (struct interval){before < 0 ? 0 : before / axis->stride + 1,
                             min64((x + width - 1 + axis->pad) / axis->stride + 1, axis->windows)};
}

/* A run is a window's row, or one pixel of it if it is dilated. Of the windows that cover a pixel,
 * the last does so with the first tap. */
static void add_runs_of_windows(const struct builder *builder)
{
    const struct folder *plan = builder->plan;
    const struct strip *strip = builder->strip;
    const struct window_axis *axis = &plan->x.windows;
    struct interval windows = windows_over(axis, strip->x, strip->width);
    for (int64_t window = windows.end - 1; window >= windows.begin; window--) {
        int64_t left = tap_position(axis, window, 0) - strip->x;
        struct interval taps = inside_interval(left, axis->dilation, axis->kernel, strip->width);
        int64_t pixels = axis->dilation == 1 ? taps.end - taps.begin : 1;
        for (int64_t tap = taps.begin; tap < taps.end; tap += pixels)
            add_run(builder, window * plan->x.window_stride + tap * plan->x.tap_stride,
                    (left + tap * axis->dilation) * plan->dst.channels,
                    pixels * plan->dst.channels);
    }
}

static int64_t most_terms_of_windows(const struct folder *plan, int64_t x, int64_t width)
{
    const struct window_axis *axis = &plan->x.windows;
    struct interval windows = windows_over(axis, x, width);
    int64_t taps = min64(axis->kernel, ceil_div(width, axis->dilation));
    int64_t pixels = axis->dilation == 1 ? taps : 1;
    int64_t per_run = ceil_div(pixels * plan->dst.channels - 1, plan->lanes) + 1;
    return saturating_mul(max64(windows.end - windows.begin, 0),
                          saturating_mul(taps / pixels, per_run));
}

struct strip quern_fold_strip(const struct folder *plan, int64_t x, int64_t width, int64_t repeats)
{
    const struct window_axis *axis = &plan->x.windows;
    const int64_t channels = plan->dst.channels;
    struct strip strip = {.x = x, .width = width, .repeats = repeats, .phases = 1};
    int64_t length = width * channels;
    if (plan->driver == FOLD_PHASES) {
        strip.phases = min64(axis->stride, width) * channels;
        length = ceil_div(width, axis->stride);
    }
    strip.pitch = round_up(length, plan->lanes);
    strip.row.elements = strip.phases > 1 ? saturating_mul(strip.phases, strip.pitch) : length;
    strip.vectors = ceil_div(strip.row.elements, plan->lanes);
    strip.most_terms = plan->driver == FOLD_PHASES
                           ? saturating_mul(axis->kernel * channels, strip.pitch / plan->lanes)
                           : most_terms_of_windows(plan, x, width);
    return strip;
}

/* A counting sort by vector, which keeps the order of the runs. */
static void sort_terms(const struct folder *plan, struct strip *strip, struct term *terms,
                       uint32_t *bounds)
{
    void (*add_runs)(const struct builder *) =
        plan->driver == FOLD_PHASES ? add_runs_of_phases : add_runs_of_windows;
    memset(bounds, 0, (size_t)(strip->vectors + 2) * sizeof *bounds);
    add_runs(&(struct builder){plan, strip, NULL, bounds + 2});
    for (int64_t i = 2; i <= strip->vectors; i++)
        bounds[i] += bounds[i - 1];
    add_runs(&(struct builder){plan, strip, terms, bounds + 1});
}

void quern_fold_build_strip(const struct folder *plan, struct strip *strip, struct arena *tables)
{
    struct term *terms = arena_take(tables, strip->most_terms, sizeof *terms);
    uint32_t *bounds = arena_take(tables, strip->vectors + 2, sizeof *bounds);
    int64_t *offsets = arena_take(tables, strip->phases, sizeof *offsets);
    if (!tables->memory)
        return;
    sort_terms(plan, strip, terms, bounds);
    for (int64_t i = 0; i < strip->phases; i++)
        offsets[i] = i * strip->pitch * plan->dst.element_size;
    strip->row.terms = terms;
    strip->row.bounds = bounds;
    strip->phase_offsets = offsets;
}

/* Feeds a two-tap kernel. Usually it reads and writes the caller's memory, many planes at a call;
 * scratch stands in for a source that is staged, and for a sink that is not direct. */
#include <string.h>

#include "resample/resampler.h"

static void stage_row(const struct resampler *resampler, const uint8_t *image, int64_t plane,
                      int64_t y, uint8_t *to)
{
    const struct two_tap_state *state = &resampler->two_tap;
    const struct segment segment = {plane, y, state->first_input, state->inputs};
    if (resampler->source.staged)
        quern_source_stage(&resampler->source, image, segment, to);
    else /* It lacks only some readable bytes after it. */
        memcpy(to, stored_pixels(&resampler->source, image, segment),
               (size_t)state->columns.row_span);
}

/* The two source rows of some outputs are copied to the slots of their parity. */
static void sweep_staged(const struct resampler *resampler, const struct row_range *range,
                         int64_t plane, struct sweep sweep)
{
    const struct two_tap_state *state = &resampler->two_tap;
    const struct tap *end = sweep.rows + sweep.row_count;
    uint8_t *slots = range->scratch + state->staged;
    int64_t held[2] = {NO_ROW, NO_ROW};
    sweep.src = slots;
    sweep.src_row_stride = state->staged_stride;
    sweep.row_mask = 1;
    while (sweep.rows != end) {
        for (int64_t y = sweep.rows->lo; y <= sweep.rows->hi; y++) {
            if (held[y & 1] != y)
                stage_row(resampler, range->image, plane, y,
                          slots + (y & 1) * state->staged_stride);
            held[y & 1] = y;
        }
        sweep.row_count = 1;
        while (sweep.rows + sweep.row_count != end &&
               same_taps(sweep.rows, sweep.rows + sweep.row_count))
            sweep.row_count++;
        state->columns.sweep(&sweep);
        sweep.rows += sweep.row_count;
        sweep.dst += sweep.row_count * sweep.dst_row_stride;
    }
}

/* How many of the range's planes the kernel may read where they lie. */
static int64_t direct_planes(const struct resampler *resampler, const struct row_range *range)
{
    const struct view *src = &resampler->source.stored;
    const struct tap_columns *columns = &resampler->two_tap.columns;
    if (resampler->source.staged)
        return 0;
    if (columns->row_span >= columns->least_read)
        return range->planes;
    int64_t room =
        range->readable_end - range->image - (src->h - 1) * src->row_stride - columns->least_read;
    int64_t planes = range->planes;
    while (planes && (range->plane + planes - 1) * src->plane_stride > room)
        planes--;
    return planes;
}

static struct sweep sweep_of(const struct resampler *resampler, const struct row_range *range,
                             int64_t plane, int64_t planes)
{
    const struct two_tap_state *state = &resampler->two_tap;
    const struct view *stored = &resampler->source.stored;
    const uint8_t *src = range->image + plane * stored->plane_stride;
    struct carry *carry = (struct carry *)range->scratch;
    if (carry->plane != src)
        carry->cache = (struct row_cache){range->scratch + state->cache, NO_ROW};
    carry->plane = src + (planes - 1) * stored->plane_stride;
    return (struct sweep){
        .columns = &state->columns,
        .constants = &state->blending.constants,
        .rows = state->rows + range->begin,
        .row_count = range->end - range->begin,
        .planes = planes,
        .src = src,
        .row_mask = -1,
        .src_row_stride = stored->row_stride,
        .src_plane_stride = stored->plane_stride,
        .dst = writes_directly(resampler, range->sink)
                   ? sink_pixels(range->sink, plane, range->begin, 0)
                   : NULL,
        .dst_row_stride = range->sink->addressing->row_stride,
        .dst_plane_stride = range->sink->addressing->plane_stride,
        .cache = &carry->cache,
    };
}

static void sweep_plane(const struct resampler *resampler, const struct row_range *range,
                        int64_t plane, bool reads_directly)
{
    const struct two_tap_state *state = &resampler->two_tap;
    const bool tiled = !writes_directly(resampler, range->sink);
    struct sweep sweep = sweep_of(resampler, range, plane, 1);
    /* Channels are counted from this plane's. */
    struct blend_constants constants = state->blending.constants;
    constants.first_tail = max64(constants.first_tail - plane, 0);
    sweep.constants = &constants;
    for (int64_t y = range->begin; y < range->end; y += sweep.row_count) {
        if (tiled) {
            sweep.rows = state->rows + y;
            sweep.row_count = min64(range->end - y, state->tile_rows);
            sweep.dst = range->scratch + state->tile;
            sweep.dst_row_stride = state->tile_stride;
        }
        if (reads_directly)
            state->columns.sweep(&sweep);
        else
            sweep_staged(resampler, range, plane, sweep);
        for (int64_t i = 0; tiled && i < sweep.row_count; i++)
            quern_resampler_deliver(resampler, range->sink,
                                    (struct segment){plane, y + i, 0, resampler->geometry.x.count},
                                    sweep.dst + i * state->tile_stride);
    }
}

void quern_two_tap_run(const struct resampler *resampler, const struct row_range *range)
{
    const struct tap_columns *columns = &resampler->two_tap.columns;
    int64_t direct = direct_planes(resampler, range);
    int64_t done = 0;
    if (direct && writes_directly(resampler, range->sink) && !has_tail_rule(columns->blend)) {
        struct sweep sweep = sweep_of(resampler, range, range->plane, direct);
        columns->sweep(&sweep);
        done = direct;
    }
    for (; done < range->planes; done++)
        sweep_plane(resampler, range, range->plane + done, done < direct);
}

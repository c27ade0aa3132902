/* Feeds a two-tap kernel. Usually it reads and writes the caller's memory, many planes at a call;
 * scratch stands in for a source that needs a border or padding, and for a sink. */
#include <string.h>

#include "base/dtype.h"
#include "resample/resampler.h"
#include "simd/copy/strided.h"

static void fill_border(const struct resampler *resampler, uint8_t *to, int64_t pixels)
{
    int64_t element_size = resampler->src.element_size;
    int64_t bytes = pixels * resampler->src.channels * element_size;
    quern_store_element(resampler->src.dtype, to, resampler->interpolation.params.border_value);
    for (int64_t done = element_size; done < bytes; done *= 2)
        memcpy(to + done, to, (size_t)min64(done, bytes - done));
}

static void stage_row(const struct resampler *resampler, const uint8_t *plane, int64_t y,
                      uint8_t *to)
{
    const struct view *src = &resampler->src;
    int64_t pixel_bytes = src->channels * src->element_size;
    if (!resampler->two_tap.bordered) {
        memcpy(to, plane + y * src->row_stride, (size_t)resampler->two_tap.columns.row_span);
    } else if (y < 0 || y >= src->h) {
        fill_border(resampler, to, src->w + 2);
    } else {
        fill_border(resampler, to, 1);
        quern_copy_pixels(to + pixel_bytes, pixel_bytes, plane + y * src->row_stride,
                          src->pixel_stride, src->w, pixel_bytes);
        fill_border(resampler, to + (src->w + 1) * pixel_bytes, 1);
    }
}

/* Each row group's two rows are copied to the slots of their parity. */
static void sweep_staged(const struct resampler *resampler, struct sweep sweep, uint8_t *scratch)
{
    const struct two_tap_driver *driver = &resampler->two_tap;
    const uint8_t *plane = sweep.src;
    const struct tap *end = sweep.rows + sweep.row_count;
    int64_t held[2] = {NO_ROW, NO_ROW};
    sweep.src = scratch + driver->staged;
    sweep.src_row_stride = driver->staged_stride;
    sweep.row_mask = 1;
    while (sweep.rows != end) {
        for (int64_t y = sweep.rows->lo; y <= sweep.rows->hi; y++) {
            if (held[y & 1] != y)
                stage_row(resampler, plane, y,
                          scratch + driver->staged + (y & 1) * driver->staged_stride);
            held[y & 1] = y;
        }
        sweep.row_count = 1;
        while (sweep.rows + sweep.row_count != end &&
               same_taps(sweep.rows, sweep.rows + sweep.row_count))
            sweep.row_count++;
        driver->columns.sweep(&sweep);
        sweep.rows += sweep.row_count;
        sweep.dst += sweep.row_count * sweep.dst_row_stride;
    }
}

/* How many of the stint's planes the kernel may read where they lie. */
static int64_t planes_in_place(const struct resampler *resampler, const struct stint *stint)
{
    const struct view *src = &resampler->src;
    const struct two_tap_driver *driver = &resampler->two_tap;
    if (driver->bordered)
        return 0;
    int64_t least_read = driver->columns.least_read;
    if (driver->columns.row_span >= least_read)
        return stint->planes;
    int64_t room = stint->readable_end - stint->image - (src->h - 1) * src->row_stride - least_read;
    int64_t planes = stint->planes;
    while (planes && (stint->plane + planes - 1) * src->plane_stride > room)
        planes--;
    return planes;
}

static struct sweep sweep_of(const struct resampler *resampler, const struct stint *stint,
                             int64_t plane, int64_t planes)
{
    const struct two_tap_driver *driver = &resampler->two_tap;
    const uint8_t *src = stint->image + plane * resampler->src.plane_stride;
    struct carry *carry = (struct carry *)stint->scratch;
    if (carry->plane != src)
        carry->cache = (struct row_cache){stint->scratch + driver->cache, NO_ROW};
    carry->plane = src + (planes - 1) * resampler->src.plane_stride;
    return (struct sweep){
        .columns = &driver->columns,
        .constants = &driver->constants,
        .rows = driver->rows + stint->begin,
        .row_count = stint->end - stint->begin,
        .planes = planes,
        .src = src,
        .row_mask = -1,
        .src_row_stride = resampler->src.row_stride,
        .src_plane_stride = resampler->src.plane_stride,
        .dst = stint->sink->write ? NULL : sink_row(stint->sink, plane, stint->begin),
        .dst_row_stride = stint->sink->row_stride,
        .dst_plane_stride = stint->sink->plane_stride,
        .cache = &carry->cache,
    };
}

static void sweep_plane(const struct resampler *resampler, const struct stint *stint, int64_t plane,
                        bool in_place)
{
    const struct two_tap_driver *driver = &resampler->two_tap;
    const struct sink *sink = stint->sink;
    struct sweep sweep = sweep_of(resampler, stint, plane, 1);
    /* The tail is counted from this plane's channel. */
    struct blend_constants constants = driver->constants;
    constants.first_tail = max64(constants.first_tail - plane, 0);
    sweep.constants = &constants;
    for (int64_t y = stint->begin; y < stint->end; y += sweep.row_count) {
        if (sink->write) {
            sweep.rows = driver->rows + y;
            sweep.row_count = min64(stint->end - y, driver->tile_rows);
            sweep.dst = stint->scratch + driver->tile;
            sweep.dst_row_stride = driver->tile_stride;
        }
        if (in_place)
            driver->columns.sweep(&sweep);
        else
            sweep_staged(resampler, sweep, stint->scratch);
        for (int64_t i = 0; sink->write && i < sweep.row_count; i++)
            sink->write(sink, (struct segment){plane, y + i, 0, resampler->x.count},
                        sweep.dst + i * driver->tile_stride);
    }
}

void quern_two_tap_run(const struct resampler *resampler, const struct stint *stint)
{
    int64_t in_place = planes_in_place(resampler, stint);
    int64_t done = 0;
    if (in_place && !stint->sink->write && !has_tail_rule(resampler->two_tap.columns.blend)) {
        struct sweep sweep = sweep_of(resampler, stint, stint->plane, in_place);
        resampler->two_tap.columns.sweep(&sweep);
        done = in_place;
    }
    for (; done < stint->planes; done++)
        sweep_plane(resampler, stint, stint->plane + done, done < in_place);
}

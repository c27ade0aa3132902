#include "row_writer.h"

#include <stdlib.h>
#include <string.h>

#include "orientation.h"
#include "turn_rgb.h"

/* A quarter turn writes this many pixels at once to each row of the image. Shorter runs would keep
 * the strip in cache, and lose more by waiting for the image's memory at the start of each. */
enum { TURNED_ROWS = 1024, CACHE_LINE = 64 };

bool quern_open_rows(struct row_writer *rows, const quern_tensor *image, int orientation,
                     bool all_rows)
{
    int64_t pixel = image->c * (image->dtype == QUERN_U16 ? 2 : 1);
    int64_t stride = image->row_stride ? image->row_stride : image->w * pixel;
    bool transposed = is_transposed(orientation);
    bool from_right = orientation == 2 || orientation == 3 || orientation == 6 || orientation == 7;
    bool from_bottom = orientation == 3 || orientation == 4 || orientation >= 7;
    int64_t horizontal = from_right ? -pixel : pixel, vertical = from_bottom ? -stride : stride;
    *rows = (struct row_writer){
        .h = transposed ? image->w : image->h,
        .w = transposed ? image->h : image->w,
        .pixel_bytes = pixel,
        .corner = (uint8_t *)image->data + (from_right ? (image->w - 1) * pixel : 0) +
                  (from_bottom ? (image->h - 1) * stride : 0),
        .x_step = transposed ? vertical : horizontal,
        .y_step = transposed ? horizontal : vertical,
        .stride = stride,
    };
    if (orientation == 1)
        return true;
    int64_t wanted = transposed ? TURNED_ROWS : 1;
    rows->strip_rows = all_rows || rows->h < wanted ? rows->h : wanted;
    /* Spare bytes, for wide loads to read. Long rows take an odd number of cache lines, so that
     * a column does not crowd into a few of the cache's sets. */
    rows->stride = rows->w * pixel + TURN_RGB_SPARE_BYTES;
    if (rows->stride > CACHE_LINE)
        rows->stride = ((rows->stride + CACHE_LINE - 1) / CACHE_LINE | 1) * CACHE_LINE;
    rows->strip = malloc((size_t)(rows->strip_rows * rows->stride));
    return rows->strip;
}

/* Gathers `count` pixels, `step` apart, into a run. Each of 3 bytes is moved as 4, and the next
 * overwrites the surplus. */
static inline __attribute__((always_inline)) void
copy_pixels(uint8_t *to, const uint8_t *from, int64_t step, int64_t count, size_t bytes)
{
#pragma GCC unroll 8
    for (int64_t i = 0; i < count - 1; i++)
        memcpy(to + i * (int64_t)bytes, from + i * step, bytes == 3 ? 4 : bytes);
    memcpy(to + (count - 1) * (int64_t)bytes, from + (count - 1) * step, bytes);
}

/* Stored pixels that become neighbours in a row of the image, from the left. */
struct run {
    uint8_t *to;
    const uint8_t *from;
    int64_t step, count; /* the step is between the stored pixels */
};

/* `to_step` is negative if the pixels, in the order given, go leftwards. */
static struct run run_of(uint8_t *to, int64_t to_step, const uint8_t *from, int64_t step,
                         int64_t count)
{
    if (to_step > 0)
        return (struct run){to, from, step, count};
    return (struct run){to + (count - 1) * to_step, from + (count - 1) * step, -step, count};
}

/* Copies all but the first `done` pixels; there is at least one more. */
static void finish_run(struct run run, int64_t done, int64_t pixel_bytes)
{
    uint8_t *to = run.to + done * pixel_bytes;
    const uint8_t *from = run.from + done * run.step;
    int64_t count = run.count - done;
    switch (pixel_bytes) {
    case 1: copy_pixels(to, from, run.step, count, 1); break;
    case 2: copy_pixels(to, from, run.step, count, 2); break;
    case 3: copy_pixels(to, from, run.step, count, 3); break;
    case 4: copy_pixels(to, from, run.step, count, 4); break;
    case 6: copy_pixels(to, from, run.step, count, 6); break;
    default: copy_pixels(to, from, run.step, count, 8); break;
    }
}

static void prefetch(const uint8_t *start, int64_t bytes)
{
    for (int64_t i = 0; i < bytes; i += CACHE_LINE)
        __builtin_prefetch(start + i, 1);
}

/* Stored rows `first` to `first + count` become columns. */
static void copy_columns(const struct row_writer *rows, int64_t first, int64_t count)
{
    enum { PREFETCH_RUNS = 4 };
    int64_t pixel = rows->pixel_bytes, done = 0;
    const struct run start = run_of(rows->corner + first * rows->y_step, rows->y_step,
                                    row_address(rows, first), rows->stride, count);
    for (int64_t x = 0; x < rows->w; x++) {
        struct run run = {start.to + x * rows->x_step, start.from + x * pixel, start.step, count};
        /* Each run lies in another page, where the hardware would not look ahead. */
        if (x + PREFETCH_RUNS < rows->w)
            prefetch(run.to + PREFETCH_RUNS * rows->x_step, count * pixel);
        if (x % TURN_RGB_RUNS == 0)
            done = pixel == 3 && x + TURN_RGB_RUNS <= rows->w
                       ? quern_transpose_rgb(run.to, rows->x_step, run.from, run.step, count)
                       : 0;
        finish_run(run, done, pixel);
    }
}

/* Stored row `y` stays a row. The next one's memory is fetched along the way. */
static void copy_row(const struct row_writer *rows, int64_t y)
{
    enum { RUN = 256 };
    int64_t pixel = rows->pixel_bytes;
    for (int64_t x = 0; x < rows->w; x += RUN) {
        struct run run =
            run_of(rows->corner + y * rows->y_step + x * rows->x_step, rows->x_step,
                   row_address(rows, y) + x * pixel, pixel, rows->w - x < RUN ? rows->w - x : RUN);
        if (y + 1 < rows->h)
            prefetch(run.to + rows->y_step, run.count * pixel);
        finish_run(run, run.step == -3 ? quern_mirror_rgb(run.to, run.from, run.count) : 0, pixel);
    }
}

void quern_finish_row(const struct row_writer *rows, int64_t y)
{
    if (!rows->strip)
        return;
    if (llabs(rows->x_step) == rows->pixel_bytes)
        copy_row(rows, y);
    else if ((y + 1) % TURNED_ROWS == 0 || y + 1 == rows->h)
        copy_columns(rows, y - y % TURNED_ROWS, y % TURNED_ROWS + 1);
}

void quern_close_rows(struct row_writer *rows)
{
    free(rows->strip);
}

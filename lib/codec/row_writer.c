#include "row_writer.h"

#include <stdlib.h>
#include <string.h>

#include "orientation.h"

/* A quarter turn writes this many pixels at once to each row of the image. */
enum { TURNED_ROWS = 128, CACHE_LINE = 64 };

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
    /* A spare byte, for copy_pixels to read. Long rows take an odd number of cache lines, so that
     * a column does not crowd into a few of the cache's sets. */
    rows->stride = rows->w * pixel + 1;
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

/* Copies stored pixels that become neighbours in a row of the image, rightwards or leftwards. */
static void copy_run(uint8_t *to, int64_t to_step, const uint8_t *from, int64_t step, int64_t count)
{
    if (to_step < 0) {
        to += (count - 1) * to_step;
        from += (count - 1) * step;
        step = -step;
    }
    switch (llabs(to_step)) {
    case 1: copy_pixels(to, from, step, count, 1); break;
    case 2: copy_pixels(to, from, step, count, 2); break;
    case 3: copy_pixels(to, from, step, count, 3); break;
    case 4: copy_pixels(to, from, step, count, 4); break;
    case 6: copy_pixels(to, from, step, count, 6); break;
    default: copy_pixels(to, from, step, count, 8); break;
    }
}

/* Stored rows `first` to `first + count` become columns. */
static void copy_columns(const struct row_writer *rows, int64_t first, int64_t count)
{
    enum { PREFETCH_ROWS = 6 };
    uint8_t *to = rows->corner + first * rows->y_step;
    const uint8_t *from = row_address(rows, first);
    int64_t leftmost = rows->y_step < 0 ? (count - 1) * rows->y_step : 0;
    for (int64_t x = 0; x < rows->w; x++) {
        /* Each run lies in another page, where the hardware would not look ahead. */
        for (int64_t i = 0; x + PREFETCH_ROWS < rows->w && i < count * rows->pixel_bytes;
             i += CACHE_LINE)
            __builtin_prefetch(to + (x + PREFETCH_ROWS) * rows->x_step + leftmost + i, 1);
        copy_run(to + x * rows->x_step, rows->y_step, from + x * rows->pixel_bytes, rows->stride,
                 count);
    }
}

/* Stored row `y` stays a row. The next one's memory is fetched along the way. */
static void copy_row(const struct row_writer *rows, int64_t y)
{
    enum { RUN = 64 };
    uint8_t *to = rows->corner + y * rows->y_step;
    const uint8_t *from = row_address(rows, y);
    for (int64_t x = 0; x < rows->w; x += RUN) {
        int64_t count = rows->w - x < RUN ? rows->w - x : RUN;
        for (int64_t i = 0; y + 1 < rows->h && i < count; i += RUN / 4)
            __builtin_prefetch(to + rows->y_step + (x + i) * rows->x_step, 1);
        copy_run(to + x * rows->x_step, rows->x_step, from + x * rows->pixel_bytes,
                 rows->pixel_bytes, count);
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

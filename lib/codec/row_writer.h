/* Takes a picture's rows in the order that its file stores them, and leaves them upright in the
 * caller's image. Rows that need turning pass through a strip. */
#ifndef QUERN_CODEC_ROW_WRITER_H
#define QUERN_CODEC_ROW_WRITER_H

#include <quern/quern.h>
#include <stdbool.h>

struct row_writer {
    int64_t h, w, pixel_bytes; /* as stored */
    uint8_t *corner;           /* of the image, where the first stored pixel goes */
    int64_t x_step, y_step;    /* in the image, from one stored pixel or row to the next */
    uint8_t *strip;            /* NULL = rows are decoded in place */
    int64_t strip_rows;
    int64_t stride; /* between the addresses of rows */
};

/* With `all_rows`, every row has an address of its own. False if memory ran out. */
bool quern_open_rows(struct row_writer *rows, const quern_tensor *image, int orientation,
                     bool all_rows);
/* Rows are finished from the first to the last. */
void quern_finish_row(const struct row_writer *rows, int64_t y);
/* Safe on a zeroed writer. */
void quern_close_rows(struct row_writer *rows);

/* Where stored row `y` is to be decoded. */
static inline uint8_t *row_address(const struct row_writer *rows, int64_t y)
{
    return rows->strip ? rows->strip + y % rows->strip_rows * rows->stride
                       : rows->corner + y * rows->stride;
}

#endif

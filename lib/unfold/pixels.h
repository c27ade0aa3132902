/* The driver for NHWC destinations, where each window is one output pixel.
 *
 * One table of offsets describes every window, either in the source itself or in a tile of it that
 * is *staged*: copied to scratch with its padding. */
#ifndef QUERN_UNFOLD_PIXELS_H
#define QUERN_UNFOLD_PIXELS_H

#include "unfold/unfold.h"

enum { MAX_STRANDS = 16 };

enum method {
    BY_RUNS,        /* a window's pieces are long enough to copy one by one */
    BY_TRANSPOSING, /* they are short, and many */
    BY_WEAVING      /* whole windows fit a vector */
};

struct pixels_plan {
    struct unfold_plan common;
    enum method method;
    int64_t task;         /* bytes that lie together in both a window and the output */
    int64_t plane_pieces; /* per window */

    bool staged;
    int64_t tile_planes, tile_rows, tile_columns; /* source planes; output rows and columns */
    int64_t row_skip; /* only every so many source rows are read, and staged */
    int64_t plane_step, row_step, pixel_step, window_step; /* bytes, where windows are read */

    /* To be transposed, neighbouring windows must be a piece apart. If they are `splits` pieces
     * apart, the tile is dealt into that many parts. */
    int64_t splits, split_bytes;

    int64_t place_windows;            /* neighbours that the offsets, or the strands, cover */
    int64_t burst_windows;            /* streamed at once; 0 if the output cannot be streamed */
    int64_t tile_bytes, burst_offset; /* scratch holds the tile, its parts and a burst */

    int64_t strand_count;
    struct strand strands[MAX_STRANDS];
    int64_t offsets[];
};

static inline int64_t staged_rows(const struct pixels_plan *plan, int64_t rows)
{
    return (window_span(&plan->common.windows.y, rows) - 1) / plan->row_skip + 1;
}

/* A row of work is a row of output pixels. */
void quern_unfold_run_pixels(const void *context, const struct task_range *range);

#endif

/* The driver for NHWC destinations, where each window is one output pixel.
 *
 * One table of offsets describes every window, either in the source itself or in a tile of it that
 * is staged: copied to scratch with its padding. */
#ifndef QUERN_UNFOLD_PIXELS_H
#define QUERN_UNFOLD_PIXELS_H

#include "simd/copy/copy.h"

enum window_copy {
    BY_RUNS,        /* a window's runs are long enough to copy one by one */
    BY_TRANSPOSING, /* they are short, and many */
    BY_SHUFFLING    /* whole windows fit a vector */
};

struct pixels_driver {
    enum window_copy copy;
    enum copy_loop runs_loop;
    int64_t run_bytes;  /* what one offset stands for: bytes that lie together on both sides */
    int64_t plane_runs; /* per window */

    bool staged;
    int64_t tile_planes, tile_rows, tile_columns; /* source planes; output rows and columns */
    int64_t row_skip; /* only every so many source rows are read, and staged */
    int64_t plane_step, row_step, pixel_step, window_step; /* bytes, where windows are read */

    /* To be transposed, neighbouring windows must be a run apart. If they are `phases` runs apart,
     * the tile is subsampled into that many phase planes. */
    int64_t phases, phase_bytes;

    int64_t round_windows; /* neighbours that the offsets, or the terms, cover */
    int64_t tile_bytes;    /* scratch holds the tile, and then its phase planes */

    int64_t term_count;
    struct shuffle_term *terms;
    int64_t *offsets;
};

#endif

/* The driver for NCHW destinations, where each tap of each channel has an output plane.
 *
 * Taps whose positions differ by whole strides read the same pixels, shifted. Those pixels are
 * packed once into a phase plane, whose rows are as long as the output's. A band of an output plane
 * is then one flat copy from a phase plane, under a mask where the tap leaves the image sideways.
 */
#ifndef QUERN_UNFOLD_PLANES_H
#define QUERN_UNFOLD_PLANES_H

#include "simd/copy/copy.h"

enum packing { PACK_COPY, PACK_SUBSAMPLE, PACK_TRANSPOSE };

/* Phase planes that start at neighbouring source columns, and so can be transposed together. */
struct phase_group {
    int64_t column, first, count; /* the first one's source column and index */
};

struct planes_driver {
    enum packing packing;
    bool half_width;   /* the tier handed it over */
    int64_t step;      /* source bytes between two elements of a phase plane's row */
    int64_t row_bytes; /* of a phase plane and of the output */

    /* Kernel rows `row_phases` apart share their phase planes, `phase_shift` rows apart. */
    int64_t row_phases, phase_shift;

    /* A tile is one row phase's planes for some channels and a band of output rows. */
    int64_t tile_channels, tile_rows;
    int64_t phase_step, channel_step; /* bytes, in a tile */
    int64_t phase_planes;             /* per channel */
    bool
        packs_output; /* each phase plane is an output plane, as for patches, and is packed there */

    int64_t src_channel_step, dst_channel_step, dst_tap_step; /* bytes */

    int64_t group_count, mask_count, mask_period, offset_rows;
    struct phase_group *groups;
    struct shift *shifts; /* one per tap of the first row phase; the others use its start */
    uint8_t *masks;
    int64_t *offsets; /* of a phase plane's elements in the source, when transposing */
};

#endif

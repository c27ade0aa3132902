/* The driver for NCHW destinations, where each tap of each channel has an output plane.
 *
 * Taps whose positions differ by whole strides read the same pixels, shifted. Those pixels are
 * packed once into a *sheet*, whose rows are as long as the output's. A band of an output plane
 * is then one flat copy from a sheet, under a mask where the tap leaves the image sideways. */
#ifndef QUERN_UNFOLD_PLANES_H
#define QUERN_UNFOLD_PLANES_H

#include "unfold/unfold.h"

enum packing { PACK_COPY, PACK_PICK, PACK_TRANSPOSE };

/* Sheets that start at neighbouring source columns, and so can be transposed together. */
struct sheet_group {
    int64_t column, first, count; /* the first sheet's source column and index */
};

struct planes_plan {
    struct unfold_plan common;
    enum packing packing;
    int64_t step;      /* source bytes between two items of a sheet's row */
    int64_t row_bytes; /* of a sheet and of the output */

    /* Kernel rows `phases` apart share their sheets, `phase_shift` rows apart. */
    int64_t phases, phase_shift;

    /* A tile is one phase's sheets for some channels and a band of output rows. */
    int64_t tile_channels, tile_rows;
    int64_t sheet_step, channel_step; /* bytes, in a tile */
    int64_t sheets;                   /* per channel */
    bool sheets_are_planes; /* as for patches, so that they can be packed into the output */

    int64_t src_channel_step, dst_channel_step, dst_tap_step; /* bytes */

    int64_t group_count;
    struct sheet_group *groups;
    struct shift *shifts; /* one per tap of the first phase; other phases use its start */
    int64_t mask_period;
    int64_t *offsets; /* of a sheet's items in the source, when transposing */
};

/* Masked-off bytes are read from up to a row before and after the sheets. */
static inline int64_t tile_margin(const struct planes_plan *plan)
{
    return round_up(plan->row_bytes, CACHE_LINE) + WIDEST_VECTOR;
}

/* A row of work is an output row of every tap of a tile's channels. */
void quern_unfold_run_planes(const void *context, const struct task_range *range);

#endif

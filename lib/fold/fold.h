/* Folds images of one geometry. Each output gathers its own terms, so threads share no sums. */
#ifndef QUERN_FOLD_FOLD_H
#define QUERN_FOLD_FOLD_H

#include "base/arena.h"
#include "fold/taps.h"
#include "runtime/schedule.h"
#include "simd/fold/fold.h"
#include "simd/kernels.h"

/* Columns of the destination that share a table of terms. It serves `repeats` neighbouring strips
 * of this width, the first of them at `x`. */
struct strip {
    int64_t x, width, repeats;
    /* The sums are made as `phases` rows of `pitch` elements, which are then interleaved. */
    int64_t phases, pitch;
    int64_t vectors, most_terms; /* both saturate */
    struct row_terms row;
    const int64_t *phase_offsets;
};

enum fold_driver {
    FOLD_PHASES,  /* a tap's values for neighbouring windows are contiguous in the source */
    FOLD_WINDOWS, /* a window's values are */
    FOLD_ELEMENTS /* the tables would be too large */
};

/* What the rounds of a kernel go over. */
enum fold_rounds { OVER_ROWS /* a stride apart */, OVER_TAPS /* neighbouring rows */, OVER_PLANES };

enum { MAX_STRIPS = 3 };

struct folder {
    const struct kernels *kernels;
    struct view src, dst;
    struct fold_axis y, x;
    int64_t channel_stride, plane_stride; /* bytes in the source, for those of the destination */
    enum fold_driver driver;
    int64_t lanes; /* of a vector of sums */
    struct strip strips[MAX_STRIPS];
    int strip_count;
    enum fold_rounds rounds;
    int64_t most_rounds;
    int64_t block;      /* planes that are made together: 1, unless the rounds go over them */
    int64_t sums_bytes; /* of one round in scratch; 0 if the sums go straight to the destination */
    int64_t ahead;      /* how far the source is prefetched */
    struct task image;  /* a row is a row of each plane of a block */
    int64_t table_bytes;
};

/* Rows [begin, end) of the work of a batch. */
struct fold_rows {
    const uint8_t *src;
    uint8_t *dst;
    int64_t begin, end;
    uint8_t *scratch;
};

/* For checked arguments. The caller then has it build, and run. */
void quern_folder_init(struct folder *plan, const struct kernels *kernels, const struct view *src,
                       const struct view *dst, const struct window_grid *windows);
/* Takes its tables from the arena, and fills them if that has memory. */
void quern_folder_build(struct folder *plan, struct arena *tables);
void quern_folder_run(const struct folder *plan, const struct fold_rows *rows);
void quern_folder_name(const struct folder *plan, char *text, size_t size);

/* ---- Within this folder ---- */

struct strip quern_fold_strip(const struct folder *plan, int64_t x, int64_t width, int64_t repeats);
void quern_fold_build_strip(const struct folder *plan, struct strip *strip, struct arena *tables);

/* Row `y` of a plane of the destination, from that plane's part of the source. */
void quern_fold_elements(const struct folder *plan, uint8_t *to, const uint8_t *from, int64_t y);

static inline bool has_gaps(const struct view *dst)
{
    return dst->pixel_stride != pixel_bytes(dst);
}

#endif

/* Resizes planes of one geometry into a rectangle of the result. Resizing and preprocessing are
 * both this, with different rectangles and sinks. */
#ifndef QUERN_RESAMPLE_RESAMPLER_H
#define QUERN_RESAMPLE_RESAMPLER_H

#include "filter/windows.h"
#include "runtime/schedule.h"
#include "simd/kernels.h"

struct rectangle {
    int64_t top, left, h, w;
};

/* Some pixels of one row of the rectangle. */
struct segment {
    int64_t plane, y, x, pixels;
};

/* Where rows go. They are dense pixels of the source's dtype and lanes. */
struct sink {
    /* Takes each segment from scratch. If NULL, the kernels write straight to `dst`. */
    void (*write)(const struct sink *sink, struct segment segment, const uint8_t *pixels);
    uint8_t *dst; /* the rectangle's first pixel, in plane 0 */
    int64_t plane_stride, row_stride;
};

/* Rows [begin, end) of the rectangle, in `planes` planes of one image from `plane` on. */
struct stint {
    const uint8_t *image;
    const uint8_t *readable_end; /* of the tensor that the image is in */
    int64_t plane, planes;
    int64_t begin, end;
    const struct sink *sink;
    uint8_t *scratch;
};

struct two_tap_driver {
    place_fn *place;
    enum blend dyadic;
    struct tap *rows, *column_taps;
    struct tap_columns columns;
    void *table; /* the kernel's */
    struct blend_constants constants;
    uint8_t *tail_mask;
    bool bordered; /* some tap is outside the image, so rows are framed in scratch */
    /* Offsets into scratch. */
    int64_t cache, staged, staged_stride, tile, tile_stride, tile_rows;
};

struct convolution_driver {
    struct window_table horizontal, vertical;
    bool horizontal_first;
    bool transposes; /* pixels are narrower than a vector */
    bool sparse;     /* source pixels lie so that each must be read on its own */
    bool stages;     /* going across first, source rows must be converted or packed */
    int32_t *source_rows, source_row_count; /* going across first: those that `vertical` counts */
    int64_t element_size;                   /* bytes per element between the passes */
    int64_t pitch;                          /* elements from pixel to pixel, before going across */
    int64_t band_rows, ring_rows;
    int64_t strip_inputs, strip_outputs, tile_inputs, tile_outputs; /* in pixels */
    struct narrowing narrowing;
    /* Offsets into scratch, and the strides of the rows there. */
    int64_t inputs, input_stride, outputs, output_stride;
    int64_t input_columns, output_columns, summed, narrowed;
};

struct resampler {
    const struct kernels *kernels;
    struct interpolation interpolation;
    struct view src;
    struct axis y, x;
    bool convolves;
    union {
        struct two_tap_driver two_tap;
        struct convolution_driver convolution;
    };
    int64_t table_bytes;
    struct task row; /* all but `rows`: what a row of one plane takes */
    int64_t table_cost;
};

/* Settles all that the geometry decides, and the memory that is needed. The whole result would be
 * h by w. Call it, and what follows, in the default floating-point mode. */
quern_status quern_resampler_init(struct resampler *resampler, const struct kernels *kernels,
                                  const struct interpolation *interpolation, const struct view *src,
                                  int64_t h, int64_t w, struct rectangle wanted);

/* Fills `table_bytes` at `tables`, which start on a cache line. Nothing changes afterwards. */
void quern_resampler_build(struct resampler *resampler, void *tables);

/* What a stint leaves at the start of scratch, so that the next need not make rows again. */
struct carry {
    const uint8_t *plane; /* NULL in fresh scratch */
    struct row_cache cache;
    int64_t ring_begin, ring_end;
};

static inline void resampler_start(void *scratch)
{
    ((struct carry *)scratch)->plane = NULL;
}

void quern_resampler_run(const struct resampler *resampler, const struct stint *stint);

/* Makes `task` pay for tables that each thread builds in its scratch, after `header_bytes`. */
void quern_resampler_add_tables(const struct resampler *resampler, int64_t header_bytes,
                                struct task *task);

void quern_resampler_name(const struct resampler *resampler, char *text, size_t size);

/* Logs the kernel under QUERN_VERBOSE=1. */
void quern_resampler_log(const struct resampler *resampler, const quern_context *context,
                         const struct task *task);

/* ---- For the two drivers ---- */

void quern_two_tap_choose(struct resampler *resampler, bool copies);
void quern_two_tap_reserve(struct resampler *resampler, struct arena *tables);
void quern_two_tap_fill(struct resampler *resampler);
void quern_two_tap_run(const struct resampler *resampler, const struct stint *stint);

void quern_convolution_choose(struct resampler *resampler);
void quern_convolution_reserve(struct resampler *resampler, struct arena *tables);
void quern_convolution_fill(struct resampler *resampler);
void quern_convolution_run(const struct resampler *resampler, const struct stint *stint);

static inline uint8_t *sink_row(const struct sink *sink, int64_t plane, int64_t y)
{
    return sink->dst + plane * sink->plane_stride + y * sink->row_stride;
}

/* Leaves ROW_SLACK, and is an odd number of cache lines so that rows share no cache set. */
static inline int64_t scratch_stride(int64_t row_bytes)
{
    return (saturating_add(row_bytes, ROW_SLACK + CACHE_LINE - 1) & -CACHE_LINE) | CACHE_LINE;
}

/* Where `count` rows of `size` bytes will start in scratch. */
static inline int64_t scratch_offset(struct arena *scratch, int64_t count, int64_t size)
{
    int64_t offset = scratch->used;
    arena_take(scratch, count, size);
    return offset;
}

#endif

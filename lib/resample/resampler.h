/* Resizes planes of one geometry into a rectangle of the result: row source, driver, sink. Resizing
 * and preprocessing are both this, with different rectangles and sinks. */
#ifndef QUERN_RESAMPLE_RESAMPLER_H
#define QUERN_RESAMPLE_RESAMPLER_H

#include "filter/taps.h"
#include "filter/windows.h"
#include "resample/sink.h"
#include "simd/kernels.h"

struct two_tap_state {
    struct blending blending;
    struct tap *rows, *column_taps;
    struct tap_columns columns;
    bool singly; /* the columns are used too few times to be worth a table */
    void *table;
    uint8_t *tail_mask;
    int64_t first_input, inputs; /* of a row: the pixels that the column taps count in */
    /* Offsets into scratch, and the strides of the rows there. */
    int64_t cache, staged, staged_stride, tile, tile_stride, tile_rows;
};

/* Scratch for a band of small planes, which is transposed whole. */
struct plane_band {
    int64_t planes; /* 0 if the planes are not small */
    /* Where rows are summed before they are transposed, how many floats of each: a vector or more,
     * so those of a short row go on into the next. Else 0. */
    int64_t summed_elements;
    int64_t staged, inputs, between, outputs, rows, row_stride, offsets;
};

struct convolution_state {
    struct window_table horizontal, vertical;
    bool half_width; /* the tier handed it over */
    bool large;      /* the source tensor is worth every prefetch */
    bool horizontal_first;
    bool one_pass;   /* the second would change nothing */
    bool transposes; /* pixels are narrower than a vector */
    enum pairing pairing;
    enum pair_loop pair_loop;
    /* Where the vertical pass reads scratch: the source rows that its windows count in. */
    int32_t *source_rows, source_row_count;
    int64_t input_size, element_size; /* of what the horizontal pass reads, and writes */
    int64_t pitch;                    /* elements from pixel to pixel, before the horizontal pass */
    int64_t band_rows, ring_rows, group_rows;
    int64_t strip_inputs, strip_outputs, tile_inputs, tile_outputs, staged_inputs; /* in pixels */

    /* Offsets into scratch, and the strides of the rows there. */
    int64_t staged, staged_stride, inputs, input_stride, outputs, output_stride;
    int64_t input_columns, output_columns, summed, summed_stride;
    struct plane_band plane_band;
};

static inline bool has_horizontal_pass(const struct convolution_state *state)
{
    return state->horizontal_first || !state->one_pass;
}

struct resampler {
    const struct driver *driver; /* NULL if there is nothing to make */
    const struct kernels *kernels;
    struct interpolation interpolation;
    struct geometry geometry;
    struct row_source source;
    int64_t origin; /* bytes from an image's first pixel to the first that the source counts from */
    /* What the driver's sums are, and the steps that make the result of them. */
    quern_dtype sum_dtype;
    unpremultiply_fn *unpremultiply; /* or NULL */
    struct cast cast;
    struct view result; /* the dtype, planes and channels of what the sink gets */
    union {
        struct two_tap_state two_tap;
        struct convolution_state convolution;
    };
    int64_t images; /* as in struct resampling */
    int64_t scratch_bytes;
    int64_t row_cost, start_cost, table_cost; /* in cycles, as in struct task; a row of one plane */
};

/* Rows [begin, end) of the rectangle, in `planes` planes of one image from `plane` on. */
struct row_range {
    const uint8_t *image;
    const uint8_t *readable_end; /* of the tensor that the image is in */
    int64_t plane, planes;
    int64_t begin, end;
    const struct sink *sink;
    uint8_t *scratch;
};

struct resampling {
    const quern_resize_params *params; /* checked, box and all */
    const struct view *src, *dst;      /* of `dst`, only the quantization counts */
    int64_t h, w;                      /* of the whole result */
    struct rectangle wanted;
    int64_t channels; /* that are wanted: a source's further ones may be dropped */
    bool in_floats;
    const float *background;   /* to composite over; or NULL */
    int64_t images;            /* all that the tables will ever serve; 0 if that is not known */
    _Atomic uint64_t *surveys; /* as in struct interpolation */
};

/* Settles all that the geometry decides, and the scratch that is needed. Call it, and what follows,
 * in the default floating-point mode. */
quern_status quern_resampler_init(struct resampler *resampler, const struct kernels *kernels,
                                  const struct resampling *request);

/* Writes the arithmetic and the kernels that were chosen, for the log. */
void quern_resampler_name(const struct resampler *resampler, char *text, size_t size);

/* What a range leaves at the start of scratch, so that the next need not make rows again. */
struct carry {
    const uint8_t *plane; /* NULL in fresh scratch */
    struct row_cache cache;
    int64_t ring_begin, ring_end;
};

static inline void resampler_start(void *scratch)
{
    ((struct carry *)scratch)->plane = NULL;
}

struct driver {
    quern_status (*describe)(struct resampler *resampler, struct arena *scratch);
    /* Lays the tables out: once to learn their size, and once in memory before `fill`. */
    void (*reserve)(struct resampler *resampler, struct arena *tables);
    void (*fill)(struct resampler *resampler);
    void (*run)(const struct resampler *resampler, const struct row_range *range);
    void (*name)(const struct resampler *resampler, char *text, size_t size);
};

static inline void resampler_run(const struct resampler *resampler, struct row_range range)
{
    range.image += resampler->origin;
    resampler->driver->run(resampler, &range);
}

/* ---- For the two drivers ---- */

static inline bool writes_directly(const struct resampler *resampler, const struct sink *sink)
{
    return sink_is_direct(sink, &resampler->result) && !resampler->unpremultiply &&
           resampler->sum_dtype == resampler->result.dtype;
}

/* Finishes sums where they lie in scratch, and gives them to the sink. */
void quern_resampler_deliver(const struct resampler *resampler, const struct sink *sink,
                             struct segment segment, uint8_t *sums);

extern const struct driver quern_two_tap_driver, quern_convolution_driver;

void quern_two_tap_run(const struct resampler *resampler, const struct row_range *range);
void quern_convolution_run(const struct resampler *resampler, const struct row_range *range);

/* Whether the rows lie whole pages apart, and so share their sets of the first cache. */
static inline bool rows_conflict(const struct view *rows)
{
    return rows->row_stride % 4096 == 0;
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

/* The kernels that make an output from two taps on each axis: bilinear, and nearest. */
#ifndef QUERN_SIMD_TWO_TAP_TWO_TAP_H
#define QUERN_SIMD_TWO_TAP_TWO_TAP_H

#include <quern/quern.h>
#include <string.h>

#include "base/quantization.h"
#include "base/util.h"
#include "simd/cpu.h"
#include "simd/two_tap/loops.h"

/* How four samples become one. reference.c defines each; the comments give the member of
 * `union weight` that it reads horizontally, then vertically. */
enum blend {
    BLEND_NEAREST, /* none; pixels are bytes of any dtype */
    BLEND_Q6,      /* i16 = -t * 2^15, twice, on both axes */
    /* For t in sixty-fourths: u8 = {64 - 64t, 64t}, then as BLEND_Q6. They differ in rounding. */
    BLEND_DYADIC_UP,
    BLEND_DYADIC_DOWN,
    BLEND_DYADIC_EVEN,
    BLEND_DYADIC_AWAY,
    BLEND_Q7,      /* u8 = {128 - w, w}, then i16[0] = w */
    BLEND_Q10,     /* i16 = {1024 - w, w} */
    BLEND_Q11,     /* i16 = {1 - t, t} * 2048 */
    BLEND_HALVE,   /* i16[0] = 1 where a tie goes up, if the other axis agrees */
    BLEND_Q30,     /* i64 = t * 2^30 */
    BLEND_FLOAT,   /* f32 = {t, 1 - t}; horizontally, only t is kept */
    BLEND_FLOAT64, /* f64 = t */
    /* As BLEND_FLOAT, but summed corner by corner, so the two axes cannot be separated. */
    BLEND_CORNERS_UP,     /* ties go up */
    BLEND_CORNERS_DOWN,   /* truncates */
    BLEND_CORNERS_AWAY,   /* ties go away from zero */
    BLEND_CORNERS_REAL,   /* dequantizes the corners, and quantizes their sum */
    BLEND_CORNERS_STORED, /* the same, for scales of 1 and zero points of 0 */
    BLEND_COUNT
};

/* Whether a pixel's last channels are summed and rounded in another way than its first. */
static inline bool has_tail_rule(enum blend blend)
{
    return blend == BLEND_CORNERS_REAL || blend == BLEND_CORNERS_STORED;
}

static inline bool sums_corners(enum blend blend)
{
    return blend == BLEND_CORNERS_UP || blend == BLEND_CORNERS_DOWN ||
           blend == BLEND_CORNERS_AWAY || has_tail_rule(blend);
}

union weight {
    uint8_t u8[2];
    int16_t i16[2];
    int32_t i32;
    float f32[2];
    double f64;
    int64_t i64;
};

/* The bytes of a `union weight` that count horizontally. */
static inline int column_weight_bytes(enum blend blend)
{
    switch (blend) {
    case BLEND_NEAREST: return 0;
    case BLEND_Q30:
    case BLEND_FLOAT64: return 8;
    case BLEND_Q10:
    case BLEND_Q11:
    case BLEND_FLOAT: return 4;
    default: return sums_corners(blend) ? 4 : 2;
    }
}

/* One output's two source indices along an axis; `hi` is `lo` or `lo + 1`. */
struct tap {
    int32_t lo, hi;
    union weight weight;
};

static inline bool same_taps(const struct tap *a, const struct tap *b)
{
    return memcmp(a, b, offsetof(struct tap, weight)) == 0;
}

struct sweep;
typedef void sweep_fn(const struct sweep *sweep);

/* How a source row becomes a dense row of `count` pixels. */
struct tap_columns {
    /* From the caller, with zero in the rest. Nearest's kernels change the dtype, the channels and
     * the count to others that move the same bytes. */
    const struct tap *taps;
    enum blend blend;
    quern_dtype dtype;
    int64_t count, channels;
    int64_t pixel_stride, row_span; /* of the source, in bytes */
    double x_step, y_step;          /* source pixels for each output, which only affect speed */

    /* From quern_two_tap_select(). */
    const struct two_tap_kernels *tier; /* NULL for the reference */
    int64_t element_size, table_bytes;

    /* From quern_two_tap_prepare(). */
    sweep_fn *sweep;
    enum two_tap_loop loop;
    int64_t least_read;    /* a shorter source row must be readable for this many bytes anyway */
    const uint8_t *gather; /* the records of gather.h, for narrow pixels */
    int slices;
    bool paired, shared;
    bool halves; /* each output has the next two pixels, and all have the same weight */
    /* The first pixels may instead be loaded one to a lane. These taps count bytes. */
    const struct tap *lane_taps;
    int64_t lane_pixels;
};

static inline int64_t pixel_bytes_of(const struct tap_columns *columns)
{
    return columns->channels * columns->element_size;
}

static inline int64_t row_bytes_of(const struct tap_columns *columns)
{
    return columns->count * pixel_bytes_of(columns);
}

static inline bool can_go_singly(const struct tap_columns *columns)
{
    return 8 % pixel_bytes_of(columns) == 0 &&
           (columns->blend == BLEND_NEAREST ||
            (columns->blend == BLEND_FLOAT && columns->dtype == QUERN_F32));
}

/* The vector forms of BLEND_FLOAT take no larger gain. */
enum { MOST_VECTOR_GAIN = 1 << 14 };

/* What a blend needs beyond samples and weights. */
struct blend_constants {
    struct quantization from, to;
    double gain;   /* from.scale / to.scale, as the arithmetic computes it */
    int16_t nudge; /* sixty-fourths that BLEND_Q6 and the dyadic blends add before rounding down */
    /* Channels from `first_tail` on take the tail rule. Byte i of `tail_mask` is 0xFF if channel
     * i % channels does; it has WIDEST_VECTOR bytes more than there are channels. */
    int64_t first_tail;
    const uint8_t *tail_mask;
    bool truncate;
};

/* The last source row that was blended horizontally, kept for the outputs below. */
struct row_cache {
    void *blended; /* two_tap_cache_bytes(), starting on a cache line */
    int64_t row;
};

#define NO_ROW INT64_MIN

static inline int64_t two_tap_cache_bytes(int64_t row_bytes)
{
    return saturating_add(saturating_mul(row_bytes, 8), 256);
}

/* The same output rows of one or more planes. */
struct sweep {
    const struct tap_columns *columns;
    const struct blend_constants *constants;
    const struct tap *rows; /* one more than row_count, to tell what will be needed next */
    int64_t row_count, planes;
    /* Source row y is at src + (y & row_mask) * src_row_stride. */
    const uint8_t *src;
    int64_t row_mask, src_row_stride, src_plane_stride;
    uint8_t *dst;
    int64_t dst_row_stride, dst_plane_stride;
    struct row_cache *cache; /* about the first plane on entry, and the last on return */
};

struct two_tap_kernel {
    sweep_fn *sweep;
    uint64_t loops; /* bit i is set if it has enum two_tap_loop i */
};

static inline bool has_loop(const struct two_tap_kernel *kernel, enum two_tap_loop loop)
{
    return kernel->loops >> loop & 1;
}

enum { MAX_GATHERED_ELEMENT = 4, MOST_HALVED_CHANNELS = 4 };

struct two_tap_kernels {
    struct two_tap_kernel kernel[BLEND_COUNT]
                                [QUERN_I64 + 1]; /* by dtype; empty for the reference */
    struct two_tap_kernel doubling;              /* may be empty */
    sweep_fn *singly; /* or NULL; needs the taps alone, and no quern_two_tap_prepare() */
    const struct two_tap_kernels *half_width; /* for the shapes that suit it better; or NULL */
    int64_t vector_bytes;
    int slice_bytes[MAX_GATHERED_ELEMENT + 1];                  /* by element size */
    int64_t (*gather_bytes)(const struct tap_columns *columns); /* at most, whatever the taps */
    void (*build_gather)(struct tap_columns *columns, uint8_t *records);
};

/* Settles whose kernels will run, and how large a table they need. It reads no taps. */
void quern_two_tap_select(struct tap_columns *columns, const struct two_tap_kernels *tier,
                          const struct blend_constants *constants, int64_t planes);

/* Fills `table`, which starts on a cache line, and chooses the loop. Since the selection, the
 * caller has set the taps, and may have changed to a dyadic blend or to a dense source row. */
void quern_two_tap_prepare(struct tap_columns *columns, void *table);

/* Every blend and dtype in plain C. */
void quern_reference_sweep(const struct sweep *sweep);

#endif

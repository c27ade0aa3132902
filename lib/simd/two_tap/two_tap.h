/* The kernels that make an output from two taps on each axis: bilinear, and nearest. */
#ifndef QUERN_SIMD_TWO_TAP_TWO_TAP_H
#define QUERN_SIMD_TWO_TAP_TWO_TAP_H

#include <quern/quern.h>
#include <string.h>

#include "base/quantization.h"
#include "base/util.h"
#include "simd/widths.h"

/* How four samples become one. scalar/two_tap.c defines each; the comments give the member of
 * `union weight` that it reads across a row, then down a column. */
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
    BLEND_FLOAT,   /* f32 = {t, 1 - t}; across, only t is kept */
    BLEND_FLOAT64, /* f64 = t */
    /* As BLEND_FLOAT, but summed corner by corner, so the two axes cannot be separated. */
    BLEND_CORNERS_TFLITE,
    BLEND_CORNERS_ONE,
    BLEND_CORNERS_ACL,
    BLEND_CORNERS_ACL_STORED, /* the same, for scales of 1 and zero points of 0 */
    BLEND_COUNT
};

static inline bool is_acl(enum blend blend)
{
    return blend == BLEND_CORNERS_ACL || blend == BLEND_CORNERS_ACL_STORED;
}

union weight {
    uint8_t u8[2];
    int16_t i16[2];
    int32_t i32;
    float f32[2];
    double f64;
    int64_t i64;
};

/* The bytes of a `union weight` that count across a row. */
static inline int column_weight_bytes(enum blend blend)
{
    switch (blend) {
    case BLEND_NEAREST: return 0;
    case BLEND_Q30:
    case BLEND_FLOAT64: return 8;
    case BLEND_Q10:
    case BLEND_Q11:
    case BLEND_FLOAT:
    case BLEND_CORNERS_TFLITE:
    case BLEND_CORNERS_ONE:
    case BLEND_CORNERS_ACL:
    case BLEND_CORNERS_ACL_STORED: return 4;
    default: return 2;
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

/* How a source row becomes a dense row of `count` pixels. */
struct tap_columns {
    const struct tap *taps;
    int64_t count;
    enum blend blend;
    int64_t element_size, channels;
    int64_t pixel_stride, row_span; /* of the source, in bytes */
    bool enlarges;
    /* The vector tiers' own form of the taps, where a pixel is narrower than a vector. */
    const uint8_t *gather;
    /* Or a lane is loaded for each of the first pixels, as it lies; these taps count bytes. Only
     * the rest of the row is then gathered. */
    const struct tap *lane_taps;
    int64_t lane_pixels;
    int windows;
    bool paired;
    bool shared; /* left and right taps come out of the same windows */
};

/* The vector forms of BLEND_FLOAT take no larger gain. */
enum { MOST_VECTOR_GAIN = 1 << 14 };

/* What a blend needs beyond samples and weights. */
struct blend_constants {
    struct quantization from, to;
    double gain; /* from.scale / to.scale, as the arithmetic computes it */
    int16_t
        nudge; /* sixty-fourths that BLEND_Q6 and the dyadic blends add before they round down */
    /* For ACL: lanes from `first_tail` on take its tail rule. Byte i of `tail_mask` is
     * 0xFF if lane i % lanes does; it has 64 bytes more than there are lanes. */
    int64_t first_tail;
    const uint8_t *tail_mask;
    bool truncate;
};

/* The last source row that was blended across, kept for the outputs below. */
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
    quern_dtype dtype;
    const struct tap *rows; /* one more than row_count, to tell what will be needed next */
    int64_t row_count, planes;
    bool enlarges; /* nearly every source row is the lower of one band and the upper of the next */
    /* Source row y is at src + (y & row_mask) * src_row_stride. A row narrower than the tier's
     * window_bytes must be readable for that many bytes all the same. */
    const uint8_t *src;
    int64_t row_mask, src_row_stride, src_plane_stride;
    uint8_t *dst;
    int64_t dst_row_stride, dst_plane_stride;
    struct row_cache *cache; /* about the first plane on entry, and the last on return */
};

typedef void sweep_fn(const struct sweep *sweep);

enum { MAX_PICKED_ELEMENT = 4 };

struct two_tap_kernels {
    /* By blend and dtype. NULL where the tier leaves the job to quern_scalar_sweep(). */
    sweep_fn *sweep[BLEND_COUNT][QUERN_I64 + 1];
    /* Nearest, where each of a row's dense pixels of 1, 2, 4 or 8 bytes comes twice, and they fill
     * a vector. It needs nothing prepared. */
    sweep_fn *doubling;
    int window_bytes[MAX_PICKED_ELEMENT + 1]; /* by item */
    /* The most that `prepare` can need, known without the taps; negative to decline the shape. */
    int64_t (*table_bytes)(const struct tap_columns *columns);
    void (*prepare)(struct tap_columns *columns, void *table);
};

/* Every blend and dtype in plain C. It needs nothing prepared. */
void quern_scalar_sweep(const struct sweep *sweep);

#endif

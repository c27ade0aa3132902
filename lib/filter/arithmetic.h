/* Which arithmetic answers a call: one row of a framework's table, checked against the options. */
#ifndef QUERN_FILTER_ARITHMETIC_H
#define QUERN_FILTER_ARITHMETIC_H

#include "filter/axis.h"
#include "filter/filters.h"
#include "simd/convolution/convolution.h"
#include "simd/two_tap/two_tap.h"
#include "tensor/view.h"

enum { COMPAT_COUNT = QUERN_COMPAT_ONNX + 1, COORDS_COUNT = QUERN_TF_CROP_AND_RESIZE + 1 };

enum trait {
    ANTIALIASED = 1 << 0,
    SCALES = 1 << 1,  /* takes scale factors */
    BORDERS = 1 << 2, /* takes a constant border */
    REQUANTIZES = 1 << 3,
    QUANTIZED = 1 << 4,   /* only for tensors that have a scale */
    UNQUANTIZED = 1 << 5, /* only for those that have none */
    /* Where both sizes are unchanged it copies: whatever else is asked, or unless a factor is. */
    COPIES = 1 << 6,
    COPIES_UNSCALED = 1 << 7,
    SKIPS_AXIS = 1 << 8, /* ignores the factor of an axis that keeps its size */
    IGNORES_FACTORS = 1 << 9
};

/* Both axes of a resize, and what some frameworks also go by. */
struct geometry {
    struct axis y, x;
    int64_t c;
    quern_dtype dtype;
    bool copies; /* each output is one pixel */
};

struct axis_filter;
struct blending;
struct exact_windows;
struct interpolation;
struct positions;

/* Gives each wanted output its position. There are at most MOST_POSITIONS. */
typedef void taps_fn(const struct axis *axis, struct positions *positions);
/* Gives each lane k the window of output i + k. */
typedef void window_fn(const struct axis_filter *filter, int32_t i, struct exact_windows *windows);

/* Filters, dtypes and coords are sets: bit i stands for the enum value i. */
struct arithmetic {
    unsigned filters, dtypes, coords;
    quern_coords default_coords; /* QUERN_COORDS_DEFAULT where the caller must say */
    unsigned traits;

    /* Either two taps on each axis, */
    taps_fn *taps;
    enum blend blend, dyadic; /* as in struct blending */
    void (*adjust)(const struct interpolation *interpolation, const struct geometry *geometry,
                   struct blending *blending); /* optional; for copies too */

    /* or a convolution. */
    window_fn *window;
    enum sum sum;
    /* The order changes the rounding, so it must not depend on which outputs are wanted. */
    bool (*horizontal_first)(const struct geometry *geometry);
    /* Optional: refuses a geometry, or puts another row in this one's place. */
    quern_status (*specialize)(struct interpolation *interpolation,
                               const struct geometry *geometry);
};

/* What a framework makes of a box. */
enum boxes {
    BOXES_CROP,     /* whole pixels, beyond which nothing is read */
    BOXES_EXACT,    /* an offset and a span */
    BOXES_IN_FLOATS /* the same, rounded to f32 */
};

struct framework {
    const char *name;
    /* A call takes the first that has its filter, dtype and antialiasing. */
    const struct arithmetic *rows;
    size_t row_count;
    bool always_antialiases;
    bool premultiplies_in_floats; /* even u8, which is otherwise rounded to u8 first */
    enum boxes boxes;
    double (*round_size)(double size); /* after a scale factor; NULL if it takes only sizes */
    /* Optional, for one with coords of its own: restates an axis, and may want fewer outputs. */
    quern_status (*map_axis)(const quern_resize_params *params, struct axis *axis);
    double cubic_a; /* its default, if it takes nearest_mode, cubic_coeff_a and exclude_outside */
};

/* `compat` must be valid. */
const struct framework *quern_framework(quern_compat compat);

/* An arithmetic, and the parameters with their defaults filled in and idle options cleared. */
struct interpolation {
    const struct arithmetic *arithmetic;
    quern_resize_params params;
    struct quantization from, to; /* a scale of 1 for tensors that are not quantized */
    bool requantizes;
    enum sum sum;   /* the row's, unless `specialize` takes another */
    float sum_gain; /* multiplies a convolution's float sums on their way to integers */
    const struct weight_kernels *kernels; /* the caller's to set, before any window is made */
    /* Or NULL: for each axis a word, zero at first, in which the cells of one result pool what they
     * find out about all of its windows. */
    _Atomic uint64_t *surveys;
};

/* Checks what can be checked without a tensor. `name` is what messages call the struct. */
quern_status quern_check_resize_params(const quern_resize_params *params, const char *name);

/* For checked parameters. Only the views' dtypes and quantization count. */
quern_status quern_choose_interpolation(const quern_resize_params *params, const struct view *src,
                                        const struct view *dst,
                                        struct interpolation *interpolation);

/* For `specialize`: takes the same framework's plain bilinear, which it must have. */
void quern_become_bilinear(struct interpolation *interpolation, quern_dtype dtype);

/* Refuses a `value` that the dtype cannot hold. */
quern_status quern_check_stored_value(const char *name, double value, quern_dtype dtype);

#endif

/* Which arithmetic answers a call: one row of a table, checked against the parameters. */
#ifndef QUERN_FILTER_ARITHMETIC_H
#define QUERN_FILTER_ARITHMETIC_H

#include "filter/axis.h"
#include "simd/convolution/convolution.h"
#include "tensor/view.h"

enum trait {
    PLAIN = 1 << 0,       /* works without antialiasing */
    ANTIALIASED = 1 << 1, /* works with it */
    SCALES = 1 << 2,      /* takes scale factors */
    BORDERS = 1 << 3,     /* takes a constant border */
    REQUANTIZES = 1 << 4,
    QUANTIZED = 1 << 5,   /* only for tensors that have a scale */
    UNQUANTIZED = 1 << 6, /* only for those that have none */
    COPIES = 1 << 7       /* where both sizes are unchanged, whatever else is asked */
};

/* Filters, dtypes and coords are sets: bit i stands for the enum value i. */
struct arithmetic {
    quern_compat compat;
    unsigned filters, dtypes, coords;
    quern_coords default_coords; /* QUERN_COORDS_DEFAULT where the caller must say */
    unsigned traits;
    place_fn *place; /* NULL for a convolution */
    enum blend blend;
    enum blend dyadic; /* equal to `blend` on short fractions, and faster; or BLEND_NEAREST */
    enum sum sum;
};

/* An arithmetic, and the parameters with their defaults filled in and idle wishes cleared. */
struct interpolation {
    const struct arithmetic *arithmetic;
    quern_resize_params params;
    struct quantization from, to; /* a scale of 1 for tensors that are not quantized */
    bool requantizes;
};

/* Checks what can be checked without a tensor. `name` is what messages call the struct. */
quern_status quern_check_resize_params(const quern_resize_params *params, const char *name);

/* For checked parameters. Only the views' dtypes and quantization count. */
quern_status quern_choose_interpolation(const quern_resize_params *params, const struct view *src,
                                        const struct view *dst,
                                        struct interpolation *interpolation);

const char *quern_compat_name(quern_compat compat);
const char *quern_filter_name(quern_filter filter);

extern const struct arithmetic quern_arithmetics[];
extern const size_t quern_arithmetic_count;

#endif

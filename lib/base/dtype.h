/* The dtypes, and one element of any in plain C. A double holds each exactly, but for i64. */
#ifndef QUERN_BASE_DTYPE_H
#define QUERN_BASE_DTYPE_H

#include <quern/quern.h>

#include "base/util.h"

struct dtype_info {
    const char *name;
    int size;
    bool is_float;
    double low, high; /* the finite range */
};

/* `dtype` must be valid. */
const struct dtype_info *quern_dtype_info(quern_dtype dtype);

ALWAYS_INLINE int dtype_bytes(quern_dtype dtype)
{
    switch (dtype) {
    case QUERN_U8:
    case QUERN_I8: return 1;
    case QUERN_F32:
    case QUERN_I32: return 4;
    case QUERN_F64:
    case QUERN_I64: return 8;
    default: return 2;
    }
}

/* The floats that can be blended; f64 is only ever copied. */
ALWAYS_INLINE bool holds_floats(quern_dtype dtype)
{
    return dtype == QUERN_F32 || dtype == QUERN_F16 || dtype == QUERN_BF16;
}

double quern_load_element(quern_dtype dtype, const void *from);

/* Floats round to nearest even, 16-bit ones by way of f32. Integers must be whole, and saturate;
 * a NaN gives the lowest. */
void quern_store_element(quern_dtype dtype, void *to, double value);

#endif

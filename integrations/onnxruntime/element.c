#include "element.h"

#include <math.h>

enum { HALF_SIGN = 0x8000, HALF_INFINITY = 0x7c00, HALF_NAN = 0x7e00, HALF_FRACTION_BITS = 10 };

static double from_half(uint16_t bits)
{
    int exponent = (bits & HALF_INFINITY) >> HALF_FRACTION_BITS, fraction = bits & 0x3ff;
    double size = exponent ? ldexp(fraction + 0x400, exponent - 25) : ldexp(fraction, -24);
    if ((bits & HALF_INFINITY) == HALF_INFINITY)
        size = fraction ? NAN : INFINITY;
    return bits & HALF_SIGN ? -size : size;
}

static uint16_t to_half(double value)
{
    int sign = signbit(value) ? HALF_SIGN : 0;
    double size = fabs(value);
    if (!(size < 0x1p16))
        return sign | (isnan(size) ? HALF_NAN : HALF_INFINITY);
    /* The significand's leading bit adds the last 1 to the exponent, as does a carry out of it. */
    int exponent = ilogb(fmax(size, 0x1p-14));
    int significand = (int)rint(ldexp(size, HALF_FRACTION_BITS - exponent));
    return sign | (((exponent + 14) << HALF_FRACTION_BITS) + significand);
}

static double saturate(double value, double low, double high)
{
    return fmin(fmax(rint(value), low), high);
}

int64_t element_size(quern_dtype dtype)
{
    return dtype == QUERN_F32 ? 4 : dtype == QUERN_F16 ? 2 : 1;
}

double element_load(quern_dtype dtype, const void *data, int64_t index)
{
    switch (dtype) {
    case QUERN_F32: return ((const float *)data)[index];
    case QUERN_F16: return from_half(((const uint16_t *)data)[index]);
    case QUERN_U8: return ((const uint8_t *)data)[index];
    default: return ((const int8_t *)data)[index];
    }
}

void element_store(quern_dtype dtype, void *data, int64_t index, double value)
{
    switch (dtype) {
    case QUERN_F32: ((float *)data)[index] = (float)value; break;
    case QUERN_F16: ((uint16_t *)data)[index] = to_half(value); break;
    case QUERN_U8: ((uint8_t *)data)[index] = (uint8_t)saturate(value, 0, UINT8_MAX); break;
    default: ((int8_t *)data)[index] = (int8_t)saturate(value, INT8_MIN, INT8_MAX); break;
    }
}

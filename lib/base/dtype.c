#include "base/dtype.h"

#include <float.h>
#include <math.h>

const struct dtype_info *quern_dtype_info(quern_dtype dtype)
{
    static const struct dtype_info table[] = {
        [QUERN_F32] = {"f32", 4, true, -FLT_MAX, FLT_MAX},
        [QUERN_U8] = {"u8", 1, false, 0, UINT8_MAX},
        [QUERN_I8] = {"i8", 1, false, INT8_MIN, INT8_MAX},
        [QUERN_I16] = {"i16", 2, false, INT16_MIN, INT16_MAX},
        [QUERN_I32] = {"i32", 4, false, INT32_MIN, INT32_MAX},
        [QUERN_F16] = {"f16", 2, true, -65504, 65504},
        [QUERN_BF16] = {"bf16", 2, true, -0x1.FEp127, 0x1.FEp127},
        [QUERN_U16] = {"u16", 2, false, 0, UINT16_MAX},
        [QUERN_F64] = {"f64", 8, true, -DBL_MAX, DBL_MAX},
        [QUERN_I64] = {"i64", 8, false, -0x1p63, 0x1p63 - 1024},
    };
    return &table[dtype];
}

union single {
    float value;
    uint32_t bits;
};

static float from_f16(uint16_t half)
{
    uint32_t magnitude = half & 0x7FFFU;
    union single wide = {.bits = magnitude << 13};
    if (magnitude >= 0x7C00)
        wide.bits |= 0x7F800000;
    else
        wide.value *= 0x1p112F; /* moves the exponent's bias, and normalizes */
    wide.bits |= (uint32_t)(half & 0x8000) << 16;
    return wide.value;
}

static uint32_t shift_to_even(uint32_t bits, int shift)
{
    return (bits + (1U << (shift - 1)) - 1 + (bits >> shift & 1)) >> shift;
}

static uint16_t to_f16(float value)
{
    union single magnitude = {fabsf(value)};
    uint32_t sign = signbit(value) ? 0x8000 : 0;
    if (isnan(value))
        return (uint16_t)(sign | 0x7E00);
    if (magnitude.value >= 65520)
        return (uint16_t)(sign | 0x7C00);
    if (magnitude.value < 0x1p-14F)
        return (uint16_t)(sign | (uint32_t)rintf(magnitude.value * 0x1p24F));
    return (uint16_t)(sign | shift_to_even(magnitude.bits - (112U << 23), 13));
}

static uint16_t to_bf16(float value)
{
    return isnan(value) ? 0x7FC0 : (uint16_t)shift_to_even((union single){value}.bits, 16);
}

double quern_load_element(quern_dtype dtype, const void *from)
{
    switch (dtype) {
    case QUERN_U8: return *(const uint8_t *)from;
    case QUERN_I8: return *(const int8_t *)from;
    case QUERN_U16: return *(const uint16_t *)from;
    case QUERN_I16: return *(const int16_t *)from;
    case QUERN_I32: return *(const int32_t *)from;
    case QUERN_I64: return (double)*(const int64_t *)from;
    case QUERN_F16: return from_f16(*(const uint16_t *)from);
    case QUERN_BF16: return (union single){.bits = (uint32_t)(*(const uint16_t *)from) << 16}.value;
    case QUERN_F32: return *(const float *)from;
    default: return *(const double *)from;
    }
}

static double saturate(double value, double low, double high)
{
    if (value > high)
        return high;
    return value > low ? value : low;
}

void quern_store_element(quern_dtype dtype, void *to, double value)
{
    switch (dtype) {
    case QUERN_U8: *(uint8_t *)to = (uint8_t)saturate(value, 0, UINT8_MAX); break;
    case QUERN_I8: *(int8_t *)to = (int8_t)saturate(value, INT8_MIN, INT8_MAX); break;
    case QUERN_U16: *(uint16_t *)to = (uint16_t)saturate(value, 0, UINT16_MAX); break;
    case QUERN_I16: *(int16_t *)to = (int16_t)saturate(value, INT16_MIN, INT16_MAX); break;
    case QUERN_I32: *(int32_t *)to = (int32_t)saturate(value, INT32_MIN, INT32_MAX); break;
    case QUERN_I64: *(int64_t *)to = (int64_t)saturate(value, -0x1p63, 0x1p63 - 1024); break;
    case QUERN_F16: *(uint16_t *)to = to_f16((float)value); break;
    case QUERN_BF16: *(uint16_t *)to = to_bf16((float)value); break;
    case QUERN_F32: *(float *)to = (float)value; break;
    default: *(double *)to = value; break;
    }
}

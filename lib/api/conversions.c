/* Restates a framework's way of giving a size or a quantization in Quern's terms. */
#include <inttypes.h>
#include <math.h>

#include "base/fp_mode.h"
#include "base/status.h"
#include "filter/arithmetic.h"

static quern_status scaled_size(quern_compat compat, int64_t size, double scale, int64_t *scaled)
{
    TRY(quern_check_result("scaled", scaled));
    TRY(quern_check_enum("quern_scaled_size", "compat", (int)compat, COMPAT_COUNT - 1));
    TRY(check_length("size", size, 1));
    if (!isfinite(scale) || scale <= 0)
        return FAIL(QUERN_INVALID_ARGUMENT, "scale is %g; it must be finite and above 0", scale);
    const struct framework *framework = quern_framework(compat);
    if (!framework->round_size)
        return FAIL(QUERN_UNSUPPORTED,
                    "compat is %s, which takes sizes only; none, pytorch, pytorch_quantized and "
                    "opencv take scale factors",
                    framework->name);
    double result = framework->round_size((double)size * scale);
    if (result < 1 || result > MAX_SIDE)
        return FAIL(result < 1 ? QUERN_INVALID_ARGUMENT : QUERN_TOO_LARGE,
                    "scale is %g, which turns %" PRId64 " into %.0f; a side must be from 1 to %d",
                    scale, size, result, MAX_SIDE);
    *scaled = (int64_t)result;
    return QUERN_OK;
}

static quern_status check_quantized_dtype(quern_dtype dtype)
{
    if (dtype < QUERN_F32 || dtype >= QUERN_I64 || quern_dtype_info(dtype)->is_float)
        return FAIL(QUERN_INVALID_ARGUMENT, "dtype is %d; it must be u8, i8, u16, i16 or i32",
                    (int)dtype);
    return QUERN_OK;
}

static quern_status from_range(quern_dtype dtype, float min, float max, float *scale,
                               int32_t *zero_point)
{
    TRY(quern_check_result("scale", scale));
    TRY(quern_check_result("zero_point", zero_point));
    TRY(check_quantized_dtype(dtype));
    const struct dtype_info *info = quern_dtype_info(dtype);
    double steps = info->high - info->low;
    double step = ((double)max - min) / steps;
    if (!isfinite(step) || !((float)step > 0) || min > 0 || max < 0)
        return FAIL(QUERN_INVALID_ARGUMENT,
                    "min is %g and max is %g; they must be finite, apart, and have 0 between them",
                    (double)min, (double)max);
    *scale = (float)step;
    /* Not min / step, whose rounding would decide the tie that every symmetric range has. */
    *zero_point = (int32_t)(info->low - round(min / ((double)max - min) * steps));
    return QUERN_OK;
}

static quern_status to_range(quern_dtype dtype, float scale, int32_t zero_point, float *min,
                             float *max)
{
    TRY(quern_check_result("min", min));
    TRY(quern_check_result("max", max));
    TRY(check_quantized_dtype(dtype));
    const struct dtype_info *info = quern_dtype_info(dtype);
    if (zero_point < info->low || zero_point > info->high)
        return FAIL(QUERN_INVALID_ARGUMENT, "zero_point is %d; %s holds %.0f to %.0f", zero_point,
                    info->name, info->low, info->high);
    float low = (float)(scale * (info->low - zero_point));
    float high = (float)(scale * (info->high - zero_point));
    if (!(scale > 0) || !isfinite(low) || !isfinite(high))
        return FAIL(QUERN_INVALID_ARGUMENT,
                    "scale is %g; it must be above 0 and give a finite range", (double)scale);
    *min = low;
    *max = high;
    return QUERN_OK;
}

quern_status quern_scaled_size(quern_compat compat, int64_t size, double scale, int64_t *scaled)
{
    fp_mode mode = quern_fp_enter();
    quern_status status = scaled_size(compat, size, scale, scaled);
    quern_fp_leave(mode);
    return status;
}

quern_status quern_quantization_from_range(quern_dtype dtype, float min, float max, float *scale,
                                           int32_t *zero_point)
{
    fp_mode mode = quern_fp_enter();
    quern_status status = from_range(dtype, min, max, scale, zero_point);
    quern_fp_leave(mode);
    return status;
}

quern_status quern_quantization_to_range(quern_dtype dtype, float scale, int32_t zero_point,
                                         float *min, float *max)
{
    fp_mode mode = quern_fp_enter();
    quern_status status = to_range(dtype, scale, zero_point, min, max);
    quern_fp_leave(mode);
    return status;
}

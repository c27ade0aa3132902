#include "api/preprocess_checks.h"

#include <inttypes.h>
#include <math.h>

#include "api/fit.h"
#include "base/status.h"
#include "filter/arithmetic.h"
#include "simd/pixels/pixels.h"

static quern_status check_finite(const char *field, const float *values, int64_t count)
{
    for (int64_t i = 0; i < count; i++) {
        if (!isfinite(values[i]))
            return FAIL(QUERN_INVALID_ARGUMENT, "params.%s[%" PRId64 "] is %g; it must be finite",
                        field, i, (double)values[i]);
    }
    return QUERN_OK;
}

quern_status quern_settle_normalization(quern_preprocess_params *params, int64_t channels)
{
    if (!isfinite(params->pixel_scale) || params->pixel_scale < 0)
        return FAIL(QUERN_INVALID_ARGUMENT,
                    "params.pixel_scale is %g; it must be finite and 0 or more",
                    params->pixel_scale);
    params->pixel_scale = params->pixel_scale > 0 ? params->pixel_scale : 1;
    TRY(check_finite("mean", params->mean, channels));
    TRY(check_finite("std", params->std, channels));
    bool unset = params->std[0] == 0;
    for (int64_t i = 0; i < channels; i++) {
        if ((params->std[i] == 0) != unset)
            return FAIL(QUERN_INVALID_ARGUMENT,
                        "params.std[%" PRId64
                        "] is 0; std must be 0 for every channel, or for none",
                        unset ? 0 : i);
        params->std[i] = unset ? 1 : params->std[i];
    }
    return QUERN_OK;
}

quern_status quern_check_preprocess_params(const quern_preprocess_params *params)
{
    TRY(quern_check_resize_params(&params->resize, "params.resize"));
    TRY(quern_check_enum("params", "fit", (int)params->fit, FIT_COUNT - 1));
    TRY(quern_check_reserved("params", params->reserved, COUNT_OF(params->reserved)));
    if (params->resize.scale_h > 0 || params->resize.scale_w > 0)
        return FAIL(QUERN_INVALID_ARGUMENT,
                    "params.resize.scale_h is %g and scale_w is %g; both must be 0, as the fit "
                    "gives the size",
                    params->resize.scale_h, params->resize.scale_w);
    if (quern_fit_crops(params->fit) && (params->short_side < 0 || params->short_side > MAX_SIDE))
        return FAIL(params->short_side < 0 ? QUERN_INVALID_ARGUMENT : QUERN_TOO_LARGE,
                    "params.short_side is %" PRId64 "; it must be from 0 to %d", params->short_side,
                    MAX_SIDE);
    return QUERN_OK;
}

quern_status quern_check_batch(const struct view *batch, int64_t count)
{
    if (count >= 0 && batch->n != count)
        return FAIL(QUERN_INVALID_ARGUMENT, "batch.n is %" PRId64 "; it must equal count, %" PRId64,
                    batch->n, count);
    if (batch->c == 2 || batch->c > MAX_CHANNELS)
        return FAIL(QUERN_UNSUPPORTED, "batch.c is %" PRId64 "; it must be 1, 3 or 4", batch->c);
    if (batch->element_size > 1 && !holds_floats(batch->dtype))
        return FAIL(QUERN_UNSUPPORTED, "batch.dtype is %s; it must be f32, f16, bf16, u8 or i8",
                    quern_dtype_info(batch->dtype)->name);
    if (batch->element_size > 1 && batch->scale > 0)
        return FAIL(QUERN_UNSUPPORTED, "batch.scale is %g; it must be 0 for dtype %s",
                    (double)batch->scale, quern_dtype_info(batch->dtype)->name);
    return QUERN_OK;
}

quern_status quern_check_image(const struct view *image, const struct view *batch, int64_t n)
{
    if (image->n != n)
        return FAIL(QUERN_INVALID_ARGUMENT, "image.n is %" PRId64 "; it must be %" PRId64, image->n,
                    n);
    if (image->dtype != QUERN_U8 && image->dtype != QUERN_F32)
        return FAIL(QUERN_UNSUPPORTED, "image.dtype is %s; it must be u8 or f32",
                    quern_dtype_info(image->dtype)->name);
    if (image->scale > 0)
        return FAIL(QUERN_INVALID_ARGUMENT,
                    "image.scale is %g; it must be 0, as quantized images are not taken",
                    (double)image->scale);
    if (image->c != batch->c && !(batch->c == 3 && (image->c == 1 || image->c == 4)))
        return FAIL(QUERN_INVALID_ARGUMENT,
                    "image.c is %" PRId64 "; it must equal batch.c, %" PRId64
                    ", or be 1 or 4 for a batch of 3 channels",
                    image->c, batch->c);
    return QUERN_OK;
}

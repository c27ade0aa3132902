#include "api/preprocess_checks.h"

#include <inttypes.h>
#include <stdio.h>

#include "api/fit.h"
#include "base/status.h"
#include "filter/arithmetic.h"
#include "resample/converter.h"

static quern_status settle_patches(quern_preprocess_params *params)
{
    TRY(check_length("params.patch_h", params->patch_h, 0));
    TRY(check_length("params.patch_w", params->patch_w, 0));
    TRY(check_length("params.merge", params->merge, 0));
    TRY(check_length("params.frames", params->frames, 0));
    if (!params->patch_h != !params->patch_w || (!params->patch_h && params->merge > 1))
        return FAIL(
            QUERN_INVALID_ARGUMENT,
            "params.patch_h is %d, patch_w is %d and merge is %d; a patch needs both of its sides",
            params->patch_h, params->patch_w, params->merge);
    params->merge += !params->merge;
    params->frames += !params->frames;
    return QUERN_OK;
}

quern_status quern_settle_preprocess_params(quern_preprocess_params *params)
{
    TRY(quern_check_resize_params(&params->resize, "params.resize"));
    TRY(quern_check_enum("params", "fit", (int)params->fit, FIT_COUNT - 1));
    TRY(quern_check_reserved("params", params->reserved, COUNT_OF(params->reserved)));
    if (params->resize.scale_h > 0 || params->resize.scale_w > 0)
        return FAIL(QUERN_INVALID_ARGUMENT,
                    "params.resize.scale_h is %g and scale_w is %g; both must be 0, as the fit "
                    "gives the size",
                    params->resize.scale_h, params->resize.scale_w);
    if (params->resize.coords == QUERN_TF_CROP_AND_RESIZE)
        return FAIL(QUERN_UNSUPPORTED, "params.resize.coords is tf_crop_and_resize, which only "
                                       "resize has; preprocess takes a box in pixels");
    if (quern_fit_crops(params->fit))
        TRY(check_length("params.short_side", params->short_side, 0));
    if (!isfinite(params->pixel_scale) || params->pixel_scale < 0)
        return FAIL(QUERN_INVALID_ARGUMENT,
                    "params.pixel_scale is %g; it must be finite and 0 or more",
                    params->pixel_scale);
    params->pixel_scale = params->pixel_scale > 0 ? params->pixel_scale : 1;
    return settle_patches(params);
}

/* ---- The destination ---- */

static quern_status refuse_value(const quern_preprocess_params *params, const char *field,
                                 int64_t c, float value, const char *rule)
{
    char name[64];
    if (params->channels)
        (void)snprintf(name, sizeof name, "channels[%" PRId64 "].%s", c, field);
    else
        (void)snprintf(name, sizeof name, "%s[%" PRId64 "]", field, c);
    return FAIL(QUERN_INVALID_ARGUMENT, "params.%s is %g; %s", name, (double)value, rule);
}

static quern_status check_channel(const quern_preprocess_params *params, int64_t c)
{
    const quern_channel first = channel_of(params, 0);
    const quern_channel channel = channel_of(params, c);
    if (!isfinite(channel.mean))
        return refuse_value(params, "mean", c, channel.mean, "it must be finite");
    if (!isfinite(channel.std))
        return refuse_value(params, "std", c, channel.std, "it must be finite");
    if ((channel.std == 0) != (first.std == 0))
        return refuse_value(params, "std", first.std == 0 ? 0 : c, 0,
                            "std must be 0 for every channel, or for none");
    return quern_check_reserved_halves("params.channels[]", channel.reserved,
                                       COUNT_OF(channel.reserved));
}

static quern_status check_channels(const quern_preprocess_params *params, const struct view *dst)
{
    for (int64_t c = 0; c < (params->channels ? dst->c : min64(dst->c, MAX_CHANNELS)); c++)
        TRY(check_channel(params, c));
    for (int c = 1; !params->channels && dst->c > MAX_CHANNELS && c < MAX_CHANNELS; c++) {
        if (params->mean[c] != params->mean[0] || params->std[c] != params->std[0] ||
            params->pad_value[c] != params->pad_value[0])
            return FAIL(QUERN_INVALID_ARGUMENT,
                        "%s.c is %" PRId64 "; over 4 channels need params.channels, or four equal "
                        "values in each of mean, std and pad_value",
                        dst->name, dst->c);
    }
    return QUERN_OK;
}

static quern_status check_patches(const quern_preprocess_params *params, const struct view *dst)
{
    const int64_t block_h = (int64_t)params->patch_h * params->merge;
    const int64_t block_w = (int64_t)params->patch_w * params->merge;
    if (dst->h % block_h || dst->w % block_w)
        return FAIL(QUERN_INVALID_ARGUMENT,
                    "%s.h is %" PRId64 " and w is %" PRId64 "; they must be multiples of %" PRId64
                    " and %" PRId64 ", the patch's sides times params.merge",
                    dst->name, dst->h, dst->w, block_h, block_w);
    const int64_t bytes = dst->c * dst->h * dst->w * dst->element_size;
    const bool in_order = dst->pixel_stride == pixel_bytes(dst) &&
                          dst->row_stride == dst->w * dst->pixel_stride &&
                          dst->plane_stride == dst->h * dst->row_stride;
    if (!in_order || dst->image_stride != bytes)
        return FAIL(QUERN_INVALID_ARGUMENT,
                    "%s has strides of its own; with patches it must be dense", dst->name);
    if (saturating_mul(bytes, params->frames) == INT64_MAX)
        return FAIL(QUERN_TOO_LARGE, "params.frames is %d; so many of %s pass %td bytes",
                    params->frames, dst->name, PTRDIFF_MAX);
    return QUERN_OK;
}

quern_status quern_check_output(const quern_preprocess_params *params, const struct view *dst)
{
    if (dst->element_size > 1 && !holds_floats(dst->dtype))
        return FAIL(QUERN_UNSUPPORTED, "%s.dtype is %s; it must be f32, f16, bf16, u8 or i8",
                    dst->name, quern_dtype_info(dst->dtype)->name);
    if (dst->element_size > 1 && dst->scale > 0)
        return FAIL(QUERN_UNSUPPORTED, "%s.scale is %g; it must be 0 for dtype %s", dst->name,
                    (double)dst->scale, quern_dtype_info(dst->dtype)->name);
    TRY(check_channels(params, dst));
    return params->patch_h && dst->c ? check_patches(params, dst) : QUERN_OK;
}

/* ---- An image ---- */

static quern_status check_background(const quern_preprocess_params *params,
                                     const struct view *image, int64_t channels)
{
    for (int64_t c = 0; c < channels; c++) {
        char name[32];
        (void)snprintf(name, sizeof name, "params.background[%d]", (int)c);
        TRY(quern_check_stored_value(name, params->background[c], image->dtype));
    }
    return QUERN_OK;
}

quern_status quern_check_image(const quern_preprocess_params *params, const struct view *image,
                               const struct view *dst)
{
    if (image->dtype != QUERN_U8 && image->dtype != QUERN_U16 && image->dtype != QUERN_F32)
        return FAIL(QUERN_UNSUPPORTED, "image.dtype is %s; it must be u8, u16 or f32",
                    quern_dtype_info(image->dtype)->name);
    if (image->scale > 0)
        return FAIL(QUERN_INVALID_ARGUMENT,
                    "image.scale is %g; it must be 0, as quantized images are not taken",
                    (double)image->scale);
    const bool composites = params->composite && (image->c == 2 || image->c == 4);
    if (composites && dst->c != RGB && (dst->c != 1 || image->c != 2))
        return FAIL(QUERN_INVALID_ARGUMENT,
                    "%s.c is %" PRId64 "; an image of %" PRId64
                    " channels over a background gives %s",
                    dst->name, dst->c, image->c, image->c == 2 ? "1 or 3" : "3");
    if (composites)
        return check_background(params, image, dst->c);
    if (image->c != dst->c && !(dst->c == RGB && (image->c == 1 || image->c == 4)))
        return FAIL(QUERN_INVALID_ARGUMENT,
                    "image.c is %" PRId64 "; it must equal %s.c, %" PRId64
                    ", or be 1 or 4 for an output of 3 channels",
                    image->c, dst->name, dst->c);
    return QUERN_OK;
}

#include "filter/arithmetic.h"

#include <assert.h>
#include <math.h>
#include <string.h>

#include "base/status.h"
#include "base/util.h"

static const char *const coords_names[COORDS_COUNT] = {
    "default",           "half_pixel",           "align_corners",
    "asymmetric",        "half_pixel_symmetric", "pytorch_half_pixel",
    "tf_crop_and_resize"};

static const char *compat_name(const quern_resize_params *params)
{
    return quern_framework(params->compat)->name;
}

static const char *filter_name(const quern_resize_params *params)
{
    return quern_filter_traits(params->filter)->name;
}

static quern_status check_scale(const char *name, const char *field, double scale)
{
    if (!isfinite(scale) || scale < 0)
        return FAIL(QUERN_INVALID_ARGUMENT, "%s.%s is %g; it must be finite and 0 or more", name,
                    field, scale);
    return QUERN_OK;
}

static quern_status check_onnx_options(const quern_resize_params *params, const char *name)
{
    TRY(quern_check_enum(name, "nearest_mode", (int)params->nearest_mode, QUERN_NEAREST_CEIL));
    if (!isfinite(params->cubic_coeff_a))
        return FAIL(QUERN_INVALID_ARGUMENT, "%s.cubic_coeff_a is %g; it must be finite", name,
                    (double)params->cubic_coeff_a);
    const char *field = params->nearest_mode         ? "nearest_mode"
                        : params->cubic_coeff_a != 0 ? "cubic_coeff_a"
                        : params->exclude_outside    ? "exclude_outside"
                                                     : NULL;
    if (field && quern_framework(params->compat)->cubic_a == 0)
        return FAIL(QUERN_UNSUPPORTED, "%s.%s is set; compat %s has no such option, and onnx has",
                    name, field, compat_name(params));
    return QUERN_OK;
}

quern_status quern_check_resize_params(const quern_resize_params *params, const char *name)
{
    TRY(quern_check_enum(name, "filter", (int)params->filter, FILTER_COUNT - 1));
    TRY(quern_check_enum(name, "coords", (int)params->coords, COORDS_COUNT - 1));
    TRY(quern_check_enum(name, "compat", (int)params->compat, COMPAT_COUNT - 1));
    TRY(quern_check_enum(name, "border", (int)params->border, QUERN_BORDER_CONSTANT));
    TRY(check_scale(name, "scale_h", params->scale_h));
    TRY(check_scale(name, "scale_w", params->scale_w));
    TRY(check_onnx_options(params, name));
    return quern_check_reserved_halves(name, params->reserved, COUNT_OF(params->reserved));
}

quern_status quern_check_stored_value(const char *name, double value, quern_dtype dtype)
{
    const struct dtype_info *info = quern_dtype_info(dtype);
    bool in_range = value >= info->low && value <= info->high;
    if (info->is_float ? in_range || !isfinite(value) : in_range && value == floor(value))
        return QUERN_OK;
    return FAIL(QUERN_INVALID_ARGUMENT, "%s is %g; %s holds %s from %.10g to %.10g", name, value,
                info->name, info->is_float ? "numbers" : "whole numbers", info->low, info->high);
}

/* ---- Saying what an arithmetic does have ---- */

struct text {
    char chars[384];
};

static void append(struct text *text, const char *separator, const char *word)
{
    const char *const parts[] = {text->chars[0] ? separator : "", word};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        strncat(text->chars, parts[i], sizeof text->chars - 1 - strlen(text->chars));
}

static bool has(unsigned set, unsigned member)
{
    return set >> member & 1;
}

static bool serves(const struct arithmetic *row, quern_filter filter, bool antialias)
{
    return has(row->filters, filter) && !(row->traits & ANTIALIASED) == !antialias;
}

static struct text list_dtypes(const struct framework *framework, quern_filter filter,
                               bool antialias)
{
    unsigned dtypes = 0;
    for (size_t i = 0; i < framework->row_count; i++)
        dtypes |= serves(&framework->rows[i], filter, antialias) ? framework->rows[i].dtypes : 0;
    struct text text = {""};
    for (quern_dtype dtype = QUERN_F32; dtype <= QUERN_I64; dtype++) {
        if (has(dtypes, dtype))
            append(&text, ", ", quern_dtype_info(dtype)->name);
    }
    return text;
}

static quern_status refuse_combination(const quern_resize_params *params, quern_dtype dtype)
{
    struct text all = {""};
    for (int antialias = 0; antialias <= 1; antialias++) {
        for (int filter = 0; filter < FILTER_COUNT; filter++) {
            struct text dtypes = list_dtypes(quern_framework(params->compat), filter, antialias);
            if (!dtypes.chars[0])
                continue;
            append(&all, "; ", antialias ? "antialiased " : "");
            append(&all, "", quern_filter_traits(filter)->name);
            append(&all, " for ", dtypes.chars);
        }
    }
    return FAIL(QUERN_UNSUPPORTED, "compat %s has no filter %s%s for dtype %s; it has %s",
                compat_name(params), filter_name(params),
                params->antialias ? " with antialias" : "", quern_dtype_info(dtype)->name,
                all.chars);
}

static quern_status check_coords(const struct interpolation *interpolation)
{
    const quern_resize_params *params = &interpolation->params;
    unsigned allowed = interpolation->arithmetic->coords;
    if (has(allowed, params->coords))
        return QUERN_OK;
    struct text names = {""};
    for (quern_coords coords = QUERN_HALF_PIXEL; (int)coords < COORDS_COUNT; coords++) {
        if (has(allowed, coords))
            append(&names, ", ", coords_names[coords]);
    }
    return FAIL(QUERN_UNSUPPORTED, "coords is %s; %s%s of compat %s needs one of: %s",
                coords_names[params->coords], params->antialias ? "antialiased " : "",
                filter_name(params), compat_name(params), names.chars);
}

/* ---- Choosing ---- */

static quern_status check_quantization(const struct interpolation *interpolation,
                                       const struct view *src, const struct view *dst)
{
    unsigned traits = interpolation->arithmetic->traits;
    const char *compat = compat_name(&interpolation->params);
    const char *filter = filter_name(&interpolation->params);
    if (traits & (src->scale > 0 ? UNQUANTIZED : QUANTIZED))
        return FAIL(QUERN_UNSUPPORTED, "%s.scale is %g; %s of compat %s is for %s", src->name,
                    (double)src->scale, filter, compat,
                    src->scale > 0 ? "a scale of 0, and pytorch_quantized for quantized tensors"
                                   : "quantized tensors, which have a scale above 0");
    if (interpolation->requantizes &&
        (!(traits & REQUANTIZES) || quern_dtype_info(src->dtype)->is_float))
        return FAIL(QUERN_UNSUPPORTED,
                    "%s has scale %g and zero_point %d; %s of compat %s cannot requantize %s, and "
                    "needs those of %s, %g and %d",
                    dst->name, (double)dst->scale, dst->zero_point, filter, compat,
                    quern_dtype_info(src->dtype)->name, src->name, (double)src->scale,
                    src->zero_point);
    return QUERN_OK;
}

static quern_status check_options(const struct interpolation *interpolation)
{
    const quern_resize_params *params = &interpolation->params;
    unsigned traits = interpolation->arithmetic->traits;
    if ((params->scale_h > 0 || params->scale_w > 0) && !(traits & SCALES))
        return FAIL(QUERN_UNSUPPORTED,
                    "scale_h is %g and scale_w is %g; %s of compat %s takes no scale factor for "
                    "this dtype, so both must be 0",
                    params->scale_h, params->scale_w, filter_name(params), compat_name(params));
    if (params->border == QUERN_BORDER_CONSTANT && !(traits & BORDERS))
        return FAIL(QUERN_UNSUPPORTED, "border is constant; %s%s of compat %s has only replicate",
                    params->antialias ? "antialiased " : "", filter_name(params),
                    compat_name(params));
    return QUERN_OK;
}

static quern_status check_alpha(const struct interpolation *interpolation, const struct view *src)
{
    const quern_resize_params *params = &interpolation->params;
    bool plain = src->dtype == QUERN_U8 || src->dtype == QUERN_U16 || holds_floats(src->dtype);
    if (params->premultiply && (!plain || src->scale > 0))
        return FAIL(QUERN_UNSUPPORTED,
                    "premultiply is set for %s with a scale of %g; it takes u8, u16, f32, f16 or "
                    "bf16 with a scale of 0",
                    quern_dtype_info(src->dtype)->name, (double)src->scale);
    /* One value would be both a colour and an alpha, and only 0 is the same once premultiplied. */
    if (params->premultiply && params->border == QUERN_BORDER_CONSTANT && params->border_value != 0)
        return FAIL(QUERN_UNSUPPORTED, "border_value is %g; with premultiply it must be 0",
                    params->border_value);
    if (params->premultiply && params->coords == QUERN_TF_CROP_AND_RESIZE)
        return FAIL(QUERN_UNSUPPORTED, "premultiply is set; coords tf_crop_and_resize needs 0");
    return QUERN_OK;
}

static quern_resize_params without_idle_options(quern_resize_params params)
{
    enum antialiasing when = quern_filter_traits(params.filter)->antialiasing;
    bool asked = params.antialias || quern_framework(params.compat)->always_antialiases;
    params.antialias = when == ANTIALIASES_ALWAYS || (when == ANTIALIASES_IF_ASKED && asked);
    if (params.filter == QUERN_NEAREST) {
        params.border = QUERN_BORDER_REPLICATE;
        params.premultiply = 0;
    }
    if (params.coords == QUERN_TF_CROP_AND_RESIZE)
        params.border = QUERN_BORDER_REPLICATE;
    if (params.coords == QUERN_ALIGN_CORNERS && !params.antialias)
        params.scale_h = params.scale_w = 0;
    if (params.cubic_coeff_a == 0)
        params.cubic_coeff_a = (float)quern_framework(params.compat)->cubic_a;
    return params;
}

static const struct arithmetic *find_arithmetic(const quern_resize_params *params,
                                                quern_dtype dtype)
{
    const struct framework *framework = quern_framework(params->compat);
    for (const struct arithmetic *row = framework->rows;
         row < framework->rows + framework->row_count; row++) {
        if (serves(row, params->filter, params->antialias) && has(row->dtypes, dtype))
            return row;
    }
    return NULL;
}

void quern_become_bilinear(struct interpolation *interpolation, quern_dtype dtype)
{
    const quern_resize_params plain = {.compat = interpolation->params.compat};
    interpolation->arithmetic = find_arithmetic(&plain, dtype);
    assert(interpolation->arithmetic);
}

static struct quantization quantization_of(const struct view *view)
{
    return view->scale > 0 ? (struct quantization){view->scale, view->zero_point}
                           : (struct quantization){1, 0};
}

quern_status quern_choose_interpolation(const quern_resize_params *params, const struct view *src,
                                        const struct view *dst, struct interpolation *interpolation)
{
    TRY(quern_check_stored_value("border_value", params->border_value, src->dtype));
    interpolation->params = without_idle_options(*params);
    interpolation->arithmetic = find_arithmetic(&interpolation->params, src->dtype);
    if (!interpolation->arithmetic)
        return refuse_combination(&interpolation->params, src->dtype);
    if (params->coords == QUERN_COORDS_DEFAULT)
        interpolation->params.coords = interpolation->arithmetic->default_coords;
    interpolation->sum = interpolation->arithmetic->sum;
    interpolation->sum_gain = 1;
    interpolation->kernels = NULL;
    interpolation->surveys = NULL;
    interpolation->from = quantization_of(src);
    interpolation->to = quantization_of(dst);
    interpolation->requantizes = interpolation->from.scale != interpolation->to.scale ||
                                 interpolation->from.zero_point != interpolation->to.zero_point;
    TRY(check_coords(interpolation));
    TRY(check_options(interpolation));
    TRY(check_alpha(interpolation, src));
    return check_quantization(interpolation, src, dst);
}

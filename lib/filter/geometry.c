#include "filter/geometry.h"

#include <inttypes.h>

#include "base/status.h"

quern_status quern_check_box(quern_box box, const char *name, const struct view *src)
{
    if (is_whole_image(box) ||
        (box.left >= 0 && box.left < box.right && box.right <= (double)src->w && box.top >= 0 &&
         box.top < box.bottom && box.bottom <= (double)src->h))
        return QUERN_OK;
    return FAIL(QUERN_INVALID_ARGUMENT,
                "%s is left %.10g, top %.10g, right %.10g, bottom %.10g; it must have an area, "
                "within w %" PRId64 " and h %" PRId64,
                name, box.left, box.top, box.right, box.bottom, src->w, src->h);
}

quern_status quern_crop_to_box(struct interpolation *interpolation, const struct view *src,
                               struct rectangle *crop)
{
    const struct framework *framework = quern_framework(interpolation->params.compat);
    const quern_box box = interpolation->params.box;
    *crop = (struct rectangle){0, 0, src->h, src->w};
    if (framework->boxes != BOXES_CROP || is_whole_image(box) ||
        interpolation->params.coords == QUERN_TF_CROP_AND_RESIZE)
        return QUERN_OK;
    if (box.left != floor(box.left) || box.top != floor(box.top) || box.right != floor(box.right) ||
        box.bottom != floor(box.bottom))
        return FAIL(QUERN_UNSUPPORTED,
                    "box is left %.10g, top %.10g, right %.10g, bottom %.10g; compat %s takes only "
                    "whole pixels, and none and pillow take fractions",
                    box.left, box.top, box.right, box.bottom, framework->name);
    *crop = (struct rectangle){(int64_t)box.top, (int64_t)box.left, (int64_t)(box.bottom - box.top),
                               (int64_t)(box.right - box.left)};
    interpolation->params.box = (quern_box){0};
    return QUERN_OK;
}

static quern_status map_axis(const struct interpolation *interpolation, double begin, double end,
                             double factor, struct axis *axis)
{
    const quern_resize_params *params = &interpolation->params;
    const struct framework *framework = quern_framework(params->compat);
    axis->offset = begin;
    axis->span = is_whole_image(params->box) ? (double)axis->n : end - begin;
    if (framework->boxes == BOXES_IN_FLOATS && !is_whole_image(params->box)) {
        /* When GCC 12 vectorizes a double to float and back, it drops the rounding. */
        volatile float edges[] = {(float)begin, (float)end};
        volatile float span = edges[1] - edges[0];
        axis->offset = edges[0];
        axis->span = span;
    }
    axis->coords = params->coords;
    axis->constant_border = params->border == QUERN_BORDER_CONSTANT;
    const unsigned traits = interpolation->arithmetic->traits;
    axis->factor =
        traits & IGNORES_FACTORS || (traits & SKIPS_AXIS && axis_keeps_size(axis)) ? 0 : factor;
    /* A window holds at least one pixel, so outputs whose taps are all border are left out. */
    if (axis->constant_border && axis->factor > 0 && interpolation->arithmetic->window) {
        const int radius = quern_filter_traits(params->filter)->diameter / 2;
        axis_narrow(axis, 0, axis_outputs_before(axis, (double)(axis->n - 1 + radius)));
    }
    return framework->map_axis ? framework->map_axis(params, axis) : QUERN_OK;
}

quern_status quern_map_axes(const struct interpolation *interpolation, const struct view *src,
                            int64_t h, int64_t w, struct rectangle wanted,
                            struct geometry *geometry)
{
    const quern_resize_params *params = &interpolation->params;
    const unsigned traits = interpolation->arithmetic->traits;
    struct axis y = {src->h,           h,           .first = wanted.top, .count = wanted.h,
                     .vertical = true, .other_m = w};
    struct axis x = {src->w, w, .first = wanted.left, .count = wanted.w, .other_m = h};
    TRY(map_axis(interpolation, params->box.top, params->box.bottom, params->scale_h, &y));
    TRY(map_axis(interpolation, params->box.left, params->box.right, params->scale_w, &x));
    bool unchanged =
        axis_keeps_size(&y) && axis_keeps_size(&x) && y.widening <= 1 && x.widening <= 1;
    if (unchanged && traits & COPIES && interpolation->requantizes)
        return FAIL(QUERN_UNSUPPORTED,
                    "h and w are unchanged (%" PRId64 " and %" PRId64 "), where compat %s copies "
                    "and cannot requantize; the scale and zero_point must be unchanged too",
                    h, w, quern_framework(params->compat)->name);
    bool unscaled = y.factor == 0 && x.factor == 0;
    *geometry =
        (struct geometry){y, x, src->c, src->dtype,
                          unchanged && (traits & COPIES || (traits & COPIES_UNSCALED && unscaled))};
    return QUERN_OK;
}

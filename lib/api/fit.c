#include "api/fit.h"

#include <inttypes.h>
#include <quern/preset.h>

#include "base/status.h"
#include "filter/geometry.h"

/* Only what lies in the output is ever computed, so a resized image may be far larger than any
 * tensor: one of a single row, cropped, is MAX_SIDE times its short side. */
#define MAX_RESIZED_SIDE ((int64_t)MAX_SIDE * MAX_SIDE)

typedef quern_placement fit_fn(const quern_preprocess_params *params, quern_size image,
                               quern_size output);

static quern_placement stretch(const quern_preprocess_params *params, quern_size image,
                               quern_size output)
{
    (void)params, (void)image;
    return (quern_placement){.h = output.h, .w = output.w};
}

/* Ultralytics' rule. */
static quern_placement letterbox(const quern_preprocess_params *params, quern_size image,
                                 quern_size output)
{
    (void)params;
    double ratio = fmin((double)output.h / (double)image.h, (double)output.w / (double)image.w);
    int64_t h = max64((int64_t)rint((double)image.h * ratio), 1);
    int64_t w = max64((int64_t)rint((double)image.w * ratio), 1);
    return (quern_placement){.top = (output.h - h) / 2, .left = (output.w - w) / 2, .h = h, .w = w};
}

/* A negative margin is padding, of which torchvision puts the smaller half first. */
static int64_t half_margin(quern_fit fit, int64_t margin)
{
    if (fit == QUERN_FIT_CENTER_CROP_FLOOR)
        return (margin - (margin < 0)) / 2;
    return margin / 2 + (margin % 4 == 3);
}

static quern_placement center_crop(const quern_preprocess_params *params, quern_size image,
                                   quern_size output)
{
    int64_t shorter = min64(image.h, image.w);
    int64_t side = params->short_side ? params->short_side
                                      : max64(ceil_div(output.h * shorter, image.h),
                                              ceil_div(output.w * shorter, image.w));
    int64_t h = side * image.h / shorter;
    int64_t w = side * image.w / shorter;
    return (quern_placement){.top = -half_margin(params->fit, h - output.h),
                             .left = -half_margin(params->fit, w - output.w),
                             .h = h,
                             .w = w};
}

static const struct fit_traits {
    fit_fn *place;
    bool crops;
} fits[FIT_COUNT] = {
    [QUERN_FIT_STRETCH] = {stretch, false},
    [QUERN_FIT_LETTERBOX] = {letterbox, false},
    [QUERN_FIT_CENTER_CROP] = {center_crop, true},
    [QUERN_FIT_CENTER_CROP_FLOOR] = {center_crop, true},
};

bool quern_fit_crops(quern_fit fit)
{
    return fits[fit].crops;
}

static quern_status place_as_given(const quern_region *region, quern_placement *placement)
{
    TRY(quern_check_range("region", "h", region->h, 1, MAX_RESIZED_SIDE));
    TRY(quern_check_range("region", "w", region->w, 1, MAX_RESIZED_SIDE));
    TRY(quern_check_range("region", "top", region->top, -MAX_RESIZED_SIDE, MAX_RESIZED_SIDE));
    TRY(quern_check_range("region", "left", region->left, -MAX_RESIZED_SIDE, MAX_RESIZED_SIDE));
    *placement =
        (quern_placement){.top = region->top, .left = region->left, .h = region->h, .w = region->w};
    return QUERN_OK;
}

quern_status quern_place_image(const quern_preprocess_params *params, const quern_region *region,
                               const struct view *image, const struct view *dst, quern_box *box,
                               quern_placement *placement)
{
    const bool own_box = region && !is_whole_image(region->box);
    *box = own_box ? region->box : params->resize.box;
    TRY(quern_check_box(*box, own_box ? "region.box" : "params.resize.box", image));
    if (region)
        TRY(quern_check_reserved("region", region->reserved, COUNT_OF(region->reserved)));
    if (region && (region->top || region->left || region->h || region->w))
        return place_as_given(region, placement);
    quern_size size = {image->h, image->w};
    if (!is_whole_image(*box))
        size = (quern_size){max64(llrint(box->bottom - box->top), 1),
                            max64(llrint(box->right - box->left), 1)};
    *placement = fits[params->fit].place(params, size, (quern_size){dst->h, dst->w});
    return QUERN_OK;
}

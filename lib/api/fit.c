#include "api/fit.h"

#include <inttypes.h>
#include <math.h>

#include "base/status.h"
#include "base/util.h"

typedef quern_status fit_fn(const quern_preprocess_params *params, const struct view *image,
                            const struct view *batch, quern_placement *placement);

static quern_status stretch(const quern_preprocess_params *params, const struct view *image,
                            const struct view *batch, quern_placement *placement)
{
    (void)params, (void)image;
    *placement = (quern_placement){.h = batch->h, .w = batch->w};
    return QUERN_OK;
}

/* Ultralytics' rule. */
static quern_status letterbox(const quern_preprocess_params *params, const struct view *image,
                              const struct view *batch, quern_placement *placement)
{
    (void)params;
    double ratio = fmin((double)batch->h / (double)image->h, (double)batch->w / (double)image->w);
    int64_t h = max64((int64_t)rint((double)image->h * ratio), 1);
    int64_t w = max64((int64_t)rint((double)image->w * ratio), 1);
    *placement =
        (quern_placement){.top = (batch->h - h) / 2, .left = (batch->w - w) / 2, .h = h, .w = w};
    return QUERN_OK;
}

static int64_t half_margin(quern_fit fit, int64_t margin)
{
    bool odd_tie = margin % 4 == 3;
    return margin / 2 + (fit == QUERN_FIT_CENTER_CROP && odd_tie);
}

static quern_status center_crop(const quern_preprocess_params *params, const struct view *image,
                                const struct view *batch, quern_placement *placement)
{
    int64_t shorter = min64(image->h, image->w);
    int64_t side = params->short_side ? params->short_side
                                      : max64(ceil_div(batch->h * shorter, image->h),
                                              ceil_div(batch->w * shorter, image->w));
    int64_t h = side * image->h / shorter;
    int64_t w = side * image->w / shorter;
    if (h < batch->h || w < batch->w)
        return FAIL(QUERN_INVALID_ARGUMENT,
                    "params.short_side is %" PRId64 ", which gives h %" PRId64 " and w %" PRId64
                    "; they must be at least the batch's, %" PRId64 " and %" PRId64,
                    side, h, w, batch->h, batch->w);
    if (h > MAX_SIDE || w > MAX_SIDE)
        return FAIL(QUERN_TOO_LARGE,
                    "a short side of %" PRId64 " gives h %" PRId64 " and w %" PRId64
                    "; they must be at most %d",
                    side, h, w, MAX_SIDE);
    *placement = (quern_placement){.top = -half_margin(params->fit, h - batch->h),
                                   .left = -half_margin(params->fit, w - batch->w),
                                   .h = h,
                                   .w = w};
    return QUERN_OK;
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

quern_status quern_place_image(const quern_preprocess_params *params, const struct view *image,
                               const struct view *batch, quern_placement *placement)
{
    return fits[params->fit].place(params, image, batch, placement);
}

/* The size rules of quern/preset.h. Where a model works in doubles, so does its rule, with the same
 * order of operations: exact arithmetic would sometimes differ from it by a pixel. */
#include <inttypes.h>
#include <math.h>
#include <quern/preset.h>

#include "base/fp_mode.h"
#include "base/status.h"
#include "base/util.h"
#include "tensor/view.h"

enum { MAX_BUDGET_ASPECT_RATIO = 200 };

/* A size without its orientation. */
struct sides {
    int64_t shorter, longer;
};

static quern_status check_call(int64_t h, int64_t w, const char *name, const quern_size *result)
{
    if (!result)
        return FAIL(QUERN_INVALID_ARGUMENT, "%s is NULL; it must point to a size", name);
    TRY(check_length("h", h, 1));
    return check_length("w", w, 1);
}

static quern_status check_rounding(quern_size_rounding rounding, quern_size_rounding other,
                                   const char *name)
{
    if (rounding != QUERN_ROUND_AS_TORCHVISION && rounding != other)
        return FAIL(QUERN_INVALID_ARGUMENT,
                    "rounding is %d; this rule takes QUERN_ROUND_AS_TORCHVISION (0) or %s (%d)",
                    (int)rounding, name, (int)other);
    return QUERN_OK;
}

static struct sides sides_of(int64_t h, int64_t w)
{
    return (struct sides){min64(h, w), max64(h, w)};
}

/* Gives `sides` the orientation of an image of h x w. */
static quern_status orient(struct sides sides, int64_t h, int64_t w, quern_size *resized)
{
    quern_size size = {max64(h <= w ? sides.shorter : sides.longer, 1),
                       max64(h <= w ? sides.longer : sides.shorter, 1)};
    if (max64(size.h, size.w) > MAX_SIDE)
        return FAIL(QUERN_TOO_LARGE,
                    "h %" PRId64 " and w %" PRId64 " would be resized to %" PRId64 " and %" PRId64
                    "; those must be at most %d",
                    h, w, size.h, size.w, MAX_SIDE);
    *resized = size;
    return QUERN_OK;
}

/* The cap scales sides that are already rounded. */
static struct sides torchvision_short_side(struct sides image, int64_t side, int64_t cap)
{
    int64_t longer = side * image.longer / image.shorter;
    if (cap && longer > cap)
        return (struct sides){cap * side / longer, cap};
    return (struct sides){side, longer};
}

/* Under the cap, the longer side comes from the unrounded shorter one, and may fall a pixel short.
 * An image whose shorter side is already right is left alone, even if it passes the cap. */
static struct sides detr_short_side(struct sides image, int64_t side, int64_t cap)
{
    double shorter = (double)image.shorter;
    double longer = (double)image.longer;
    double unrounded = (double)side;
    if (cap && longer / shorter * unrounded > (double)cap)
        unrounded = (double)cap * shorter / longer;
    if (rint(unrounded) == shorter)
        return image;
    return (struct sides){(int64_t)rint(unrounded), (int64_t)(unrounded * longer / shorter)};
}

quern_status quern_size_by_short_side(int64_t h, int64_t w, int64_t short_side, int64_t long_side,
                                      quern_size_rounding rounding, quern_size *resized)
{
    TRY(check_call(h, w, "resized", resized));
    TRY(check_length("short_side", short_side, 1));
    TRY(check_length("long_side", long_side, 0));
    TRY(check_rounding(rounding, QUERN_ROUND_AS_DETR, "QUERN_ROUND_AS_DETR"));
    fp_mode mode = quern_fp_enter();
    struct sides sides = rounding == QUERN_ROUND_AS_DETR
                             ? detr_short_side(sides_of(h, w), short_side, long_side)
                             : torchvision_short_side(sides_of(h, w), short_side, long_side);
    quern_status status = orient(sides, h, w, resized);
    quern_fp_leave(mode);
    return status;
}

static int64_t shorter_for_long_side(struct sides image, int64_t side, quern_size_rounding rounding)
{
    if (rounding == QUERN_ROUND_AS_TORCHVISION)
        return side * image.shorter / image.longer;
    return (int64_t)floor((double)image.shorter * ((double)side / (double)image.longer) + 0.5);
}

quern_status quern_size_by_long_side(int64_t h, int64_t w, int64_t long_side,
                                     quern_size_rounding rounding, quern_size *resized)
{
    TRY(check_call(h, w, "resized", resized));
    TRY(check_length("long_side", long_side, 1));
    TRY(check_rounding(rounding, QUERN_ROUND_AS_SAM, "QUERN_ROUND_AS_SAM"));
    fp_mode mode = quern_fp_enter();
    struct sides sides = {shorter_for_long_side(sides_of(h, w), long_side, rounding), long_side};
    quern_status status = orient(sides, h, w, resized);
    quern_fp_leave(mode);
    return status;
}

/* A bound on the pixels, which no image's can pass. */
static quern_status check_pixels(const char *name, int64_t pixels)
{
    const int64_t most = (int64_t)MAX_SIDE * MAX_SIDE;
    if (pixels < 0 || pixels > most)
        return FAIL(pixels < 0 ? QUERN_INVALID_ARGUMENT : QUERN_TOO_LARGE,
                    "%s is %" PRId64 "; it must be from 0 to %" PRId64, name, pixels, most);
    return QUERN_OK;
}

static struct sides pixel_budget(struct sides image, int64_t multiple, int64_t least, int64_t most)
{
    const double unit = (double)multiple;
    const double pixels = (double)(image.shorter * image.longer);
    double shorter = rint((double)image.shorter / unit);
    double longer = rint((double)image.longer / unit);
    const double rounded_pixels = shorter * unit * longer * unit;
    if (most && rounded_pixels > (double)most) {
        double shrink = sqrt(pixels / (double)most);
        shorter = floor((double)image.shorter / shrink / unit);
        longer = floor((double)image.longer / shrink / unit);
    } else if (rounded_pixels < (double)least) {
        double growth = sqrt((double)least / pixels);
        shorter = ceil((double)image.shorter * growth / unit);
        longer = ceil((double)image.longer * growth / unit);
    }
    return (struct sides){max64((int64_t)shorter, 1) * multiple,
                          max64((int64_t)longer, 1) * multiple};
}

quern_status quern_size_by_pixel_budget(int64_t h, int64_t w, int64_t multiple, int64_t min_pixels,
                                        int64_t max_pixels, quern_size *resized)
{
    TRY(check_call(h, w, "resized", resized));
    TRY(check_length("multiple", multiple, 1));
    TRY(check_pixels("min_pixels", min_pixels));
    TRY(check_pixels("max_pixels", max_pixels));
    if (max_pixels && min_pixels > max_pixels)
        return FAIL(QUERN_INVALID_ARGUMENT,
                    "min_pixels is %" PRId64 "; it must be at most max_pixels, %" PRId64,
                    min_pixels, max_pixels);
    if (max64(h, w) > MAX_BUDGET_ASPECT_RATIO * min64(h, w))
        return FAIL(QUERN_INVALID_ARGUMENT,
                    "h is %" PRId64 " and w is %" PRId64
                    "; a pixel budget takes an aspect ratio of at most %d",
                    h, w, MAX_BUDGET_ASPECT_RATIO);
    fp_mode mode = quern_fp_enter();
    struct sides sides = pixel_budget(sides_of(h, w), multiple, min_pixels, max_pixels);
    quern_status status = orient(sides, h, w, resized);
    quern_fp_leave(mode);
    return status;
}

quern_status quern_size_by_smallest_rectangle(int64_t h, int64_t w, int64_t max_h, int64_t max_w,
                                              int64_t multiple, quern_size *output,
                                              quern_placement *placement)
{
    TRY(check_call(h, w, "output", output));
    TRY(check_length("max_h", max_h, 1));
    TRY(check_length("max_w", max_w, 1));
    TRY(check_length("multiple", multiple, 1));
    fp_mode mode = quern_fp_enter();
    double ratio = fmin((double)max_h / (double)h, (double)max_w / (double)w);
    quern_size resized = {max64((int64_t)rint((double)h * ratio), 1),
                          max64((int64_t)rint((double)w * ratio), 1)};
    quern_size padding = {(max_h - resized.h) % multiple, (max_w - resized.w) % multiple};
    *output = (quern_size){resized.h + padding.h, resized.w + padding.w};
    if (placement)
        *placement = (quern_placement){
            .top = padding.h / 2, .left = padding.w / 2, .h = resized.h, .w = resized.w};
    quern_fp_leave(mode);
    return QUERN_OK;
}

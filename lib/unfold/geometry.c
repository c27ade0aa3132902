#include "unfold/geometry.h"

#include <inttypes.h>
#include <string.h>

#include "base/status.h"

/* One axis as the caller gave it, with the names that messages use. */
struct given_axis {
    const char *image, *unfolded, *side, *before_name, *after_name;
    int64_t size, kernel, stride, dilation, before, after;
};

static quern_status check_field(const char *field, const char *suffix, int64_t value)
{
    if (value < 0)
        return FAIL(QUERN_INVALID_ARGUMENT, "params.%s_%s is %" PRId64 "; it must be 0 or more",
                    field, suffix, value);
    return QUERN_OK;
}

static quern_status padded_size(const struct given_axis *given, int64_t *padded)
{
    TRY(check_field("pad", given->before_name, given->before));
    TRY(check_field("pad", given->after_name, given->after));
    if (__builtin_add_overflow(given->size, given->before, padded) ||
        __builtin_add_overflow(*padded, given->after, padded))
        return FAIL(QUERN_TOO_LARGE,
                    "params.pad_%s is %" PRId64 " and pad_%s is %" PRId64
                    "; with %s.%s they must add up to at most %" PRId64,
                    given->before_name, given->before, given->after_name, given->after,
                    given->image, given->side, INT64_MAX);
    return QUERN_OK;
}

static quern_status check_axis(const struct given_axis *given, struct window_axis *axis)
{
    const char *side = given->side;
    int64_t padded = 0;
    TRY(check_field("kernel", side, given->kernel));
    TRY(check_field("stride", side, given->stride));
    TRY(check_field("dilation", side, given->dilation));
    TRY(padded_size(given, &padded));
    int64_t kernel = max64(given->kernel, 1);
    int64_t stride = max64(given->stride, 1);
    int64_t dilation = max64(given->dilation, 1);
    int64_t reach = 0;
    bool overflows = __builtin_mul_overflow(dilation, kernel - 1, &reach);
    if (overflows || reach >= padded)
        return FAIL(overflows ? QUERN_TOO_LARGE : QUERN_INVALID_ARGUMENT,
                    "params.kernel_%s is %" PRId64 " and dilation_%s is %" PRId64
                    "; a window must fit in %s.%s with its pads, which is %" PRId64,
                    side, kernel, side, dilation, given->image, side, padded);
    int64_t windows = (padded - reach - 1) / stride + 1;
    if (windows > MAX_SIDE)
        return FAIL(QUERN_TOO_LARGE,
                    "params.pad_%s is %" PRId64 " and pad_%s is %" PRId64
                    ", which makes %s.%s %" PRId64 "; it must be at most %d",
                    given->before_name, given->before, given->after_name, given->after,
                    given->unfolded, side, windows, MAX_SIDE);
    *axis = (struct window_axis){.size = given->size,
                                 .pad = given->before,
                                 .kernel = kernel,
                                 .stride = windows > 1 ? stride : 1,
                                 .dilation = kernel > 1 ? dilation : 1,
                                 .windows = windows};
    return QUERN_OK;
}

quern_status quern_unfold_windows(const struct view *image, const char *unfolded,
                                  const quern_unfold_params *params, struct window_grid *windows)
{
    static const quern_unfold_params defaults;
    const quern_unfold_params *p = params ? params : &defaults;
    TRY(quern_check_reserved("params", p->reserved, COUNT_OF(p->reserved)));
    TRY(check_axis(&(struct given_axis){image->name, unfolded, "h", "top", "bottom", image->h,
                                        p->kernel_h, p->stride_h, p->dilation_h, p->pad_top,
                                        p->pad_bottom},
                   &windows->y));
    TRY(check_axis(&(struct given_axis){image->name, unfolded, "w", "left", "right", image->w,
                                        p->kernel_w, p->stride_w, p->dilation_w, p->pad_left,
                                        p->pad_right},
                   &windows->x));
    const struct window_axis *y = &windows->y;
    const struct window_axis *x = &windows->x;
    windows->channels = saturating_mul(image->c, saturating_mul(y->kernel, x->kernel));
    int64_t image_bytes =
        saturating_mul(windows->channels, y->windows * x->windows * image->element_size);
    if (saturating_mul(max64(image->n, 1), image_bytes) >= PTRDIFF_MAX)
        return FAIL(QUERN_TOO_LARGE,
                    "params.kernel_h is %" PRId64 " and kernel_w is %" PRId64 "; with %s.n %" PRId64
                    ", %s.c %" PRId64 " and %" PRId64 " by %" PRId64
                    " windows, %s must hold under %td bytes",
                    y->kernel, x->kernel, image->name, image->n, image->name, image->c, y->windows,
                    x->windows, unfolded, PTRDIFF_MAX);
    return QUERN_OK;
}

/* `why` is the image's name, with the words before and after it. */
static quern_status check_extent(const struct view *unfolded, const char *field, int64_t given,
                                 int64_t wanted, const char *const why[3])
{
    if (given != wanted)
        return FAIL(QUERN_INVALID_ARGUMENT, "%s.%s is %" PRId64 "; it must be %" PRId64 ", %s%s%s",
                    unfolded->name, field, given, wanted, why[0], why[1], why[2]);
    return QUERN_OK;
}

/* Scales are compared by their bits, which flush-to-zero cannot hide; -0 counts as 0. */
static uint32_t scale_bits(const struct view *view)
{
    uint32_t bits = 0;
    memcpy(&bits, &view->scale, sizeof bits);
    return bits & INT32_MAX;
}

quern_status quern_check_unfolded(const struct view *image, const struct window_grid *windows,
                                  const struct view *unfolded)
{
    const char *name = image->name;
    if (unfolded->dtype != image->dtype)
        return FAIL(QUERN_INVALID_ARGUMENT, "%s.dtype is %s; it must be %s, as %s.dtype is",
                    unfolded->name, quern_dtype_info(unfolded->dtype)->name,
                    quern_dtype_info(image->dtype)->name, name);
    TRY(check_extent(unfolded, "n", unfolded->n, image->n, (const char *[]){"as ", name, ".n is"}));
    TRY(check_extent(unfolded, "c", unfolded->c, windows->channels,
                     (const char *[]){"", name, ".c * kernel_h * kernel_w"}));
    TRY(check_extent(unfolded, "h", unfolded->h, windows->y.windows,
                     (const char *[]){"the number of windows in a column of ", name, ""}));
    TRY(check_extent(unfolded, "w", unfolded->w, windows->x.windows,
                     (const char *[]){"the number of windows in a row of ", name, ""}));
    if (scale_bits(unfolded) != scale_bits(image))
        return FAIL(QUERN_INVALID_ARGUMENT, "%s.scale is %.9g; it must be %.9g, as %s.scale is",
                    unfolded->name, (double)unfolded->scale, (double)image->scale, name);
    if (scale_bits(image))
        TRY(check_extent(unfolded, "zero_point", unfolded->zero_point, image->zero_point,
                         (const char *[]){"as ", name, ".zero_point is"}));
    return QUERN_OK;
}

/* Rounds to nearest even in integers, so that the caller's floating-point mode has no say. */
static uint64_t float_bits(int64_t value, int width, int fraction_bits)
{
    if (!value)
        return 0;
    uint64_t magnitude = (uint64_t)llabs(value);
    int exponent = 63 - __builtin_clzll(magnitude);
    uint64_t aligned = magnitude << (62 - exponent);
    int dropped = 62 - fraction_bits;
    uint64_t odd = (aligned >> dropped) & 1;
    uint64_t significand = (aligned + (UINT64_C(1) << (dropped - 1)) - 1 + odd) >> dropped;
    int bias = (1 << (width - fraction_bits - 2)) - 1;
    /* The significand's leading 1, and any carry out of it, land in the exponent. */
    uint64_t bits = ((uint64_t)(exponent + bias - 1) << fraction_bits) + significand;
    return bits | (uint64_t)(value < 0) << (width - 1);
}

uint64_t quern_unfold_padding(const struct view *src)
{
    int width = 8 * (int)src->element_size;
    uint64_t ones = UINT64_MAX >> (64 - width);
    uint64_t bits = (uint64_t)(int64_t)src->zero_point & ones;
    switch (src->dtype) {
    case QUERN_BF16: bits = float_bits(src->zero_point, width, 7); break;
    case QUERN_F16: bits = float_bits(src->zero_point, width, 10); break;
    case QUERN_F32: bits = float_bits(src->zero_point, width, 23); break;
    case QUERN_F64: bits = float_bits(src->zero_point, width, 52); break;
    default: break;
    }
    return bits * (UINT64_MAX / ones);
}

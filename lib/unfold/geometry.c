#include "unfold/geometry.h"

#include <inttypes.h>
#include <string.h>

#include "base/status.h"

/* One axis as the caller gave it, with the names that messages use. */
struct given_axis {
    const char *side, *before_name, *after_name;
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
                    "; with src.%s they must add up to at most %" PRId64,
                    given->before_name, given->before, given->after_name, given->after, given->side,
                    INT64_MAX);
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
                    "; a window must fit in src.%s with its pads, which is %" PRId64,
                    side, kernel, side, dilation, side, padded);
    int64_t windows = (padded - reach - 1) / stride + 1;
    if (windows > MAX_SIDE)
        return FAIL(QUERN_TOO_LARGE,
                    "params.pad_%s is %" PRId64 " and pad_%s is %" PRId64
                    ", which makes dst.%s %" PRId64 "; it must be at most %d",
                    given->before_name, given->before, given->after_name, given->after, side,
                    windows, MAX_SIDE);
    *axis = (struct window_axis){.size = given->size,
                                 .pad = given->before,
                                 .kernel = kernel,
                                 .stride = windows > 1 ? stride : 1,
                                 .dilation = kernel > 1 ? dilation : 1,
                                 .windows = windows};
    return QUERN_OK;
}

quern_status quern_unfold_windows(const struct view *src, const quern_unfold_params *params,
                                  struct window_grid *windows)
{
    static const quern_unfold_params defaults;
    const quern_unfold_params *p = params ? params : &defaults;
    TRY(quern_check_reserved("params", p->reserved, COUNT_OF(p->reserved)));
    TRY(check_axis(&(struct given_axis){"h", "top", "bottom", src->h, p->kernel_h, p->stride_h,
                                        p->dilation_h, p->pad_top, p->pad_bottom},
                   &windows->y));
    TRY(check_axis(&(struct given_axis){"w", "left", "right", src->w, p->kernel_w, p->stride_w,
                                        p->dilation_w, p->pad_left, p->pad_right},
                   &windows->x));
    const struct window_axis *y = &windows->y;
    const struct window_axis *x = &windows->x;
    windows->channels = saturating_mul(src->c, saturating_mul(y->kernel, x->kernel));
    int64_t image_bytes =
        saturating_mul(windows->channels, y->windows * x->windows * src->element_size);
    if (saturating_mul(max64(src->n, 1), image_bytes) >= PTRDIFF_MAX)
        return FAIL(QUERN_TOO_LARGE,
                    "params.kernel_h is %" PRId64 " and kernel_w is %" PRId64
                    "; with src.n %" PRId64 ", src.c %" PRId64 " and %" PRId64 " by %" PRId64
                    " windows, dst must hold under %td bytes",
                    y->kernel, x->kernel, src->n, src->c, y->windows, x->windows, PTRDIFF_MAX);
    return QUERN_OK;
}

static quern_status check_extent(const char *field, int64_t given, int64_t wanted, const char *why)
{
    if (given != wanted)
        return FAIL(QUERN_INVALID_ARGUMENT, "dst.%s is %" PRId64 "; it must be %" PRId64 ", %s",
                    field, given, wanted, why);
    return QUERN_OK;
}

/* Scales are compared by their bits, which flush-to-zero cannot hide; -0 counts as 0. */
static uint32_t scale_bits(const struct view *view)
{
    uint32_t bits = 0;
    memcpy(&bits, &view->scale, sizeof bits);
    return bits & INT32_MAX;
}

quern_status quern_unfold_check_destination(const struct view *src,
                                            const struct window_grid *windows,
                                            const struct view *dst)
{
    if (dst->dtype != src->dtype)
        return FAIL(QUERN_INVALID_ARGUMENT, "dst.dtype is %s; it must be %s, as src.dtype is",
                    quern_dtype_info(dst->dtype)->name, quern_dtype_info(src->dtype)->name);
    TRY(check_extent("n", dst->n, src->n, "as src.n is"));
    TRY(check_extent("c", dst->c, windows->channels, "src.c * kernel_h * kernel_w"));
    TRY(check_extent("h", dst->h, windows->y.windows, "the number of windows in a column"));
    TRY(check_extent("w", dst->w, windows->x.windows, "the number of windows in a row"));
    if (scale_bits(dst) != scale_bits(src))
        return FAIL(QUERN_INVALID_ARGUMENT, "dst.scale is %.9g; it must be %.9g, as src.scale is",
                    (double)dst->scale, (double)src->scale);
    if (scale_bits(src))
        TRY(check_extent("zero_point", dst->zero_point, src->zero_point, "as src.zero_point is"));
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

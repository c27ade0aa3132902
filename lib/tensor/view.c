#include "tensor/view.h"

#include <inttypes.h>
#include <math.h>

#include "base/status.h"
#include "base/util.h"

#define MAX_PIXEL_STRIDE (INT64_MAX / 2 / MAX_SIDE + 1)

static quern_status check_kind(const quern_tensor *tensor, const char *name)
{
    if (!tensor)
        return FAIL(QUERN_INVALID_ARGUMENT, "%s is NULL; it must point to a tensor", name);
    if (tensor->dtype < QUERN_F32 || tensor->dtype > QUERN_I64)
        return FAIL(QUERN_INVALID_ARGUMENT,
                    "%s.dtype is %d; it must be from QUERN_F32 (1) to QUERN_I64 (10)", name,
                    (int)tensor->dtype);
    if (tensor->layout != QUERN_NCHW && tensor->layout != QUERN_NHWC)
        return FAIL(QUERN_INVALID_ARGUMENT,
                    "%s.layout is %d; it must be QUERN_NCHW (1) or QUERN_NHWC (2)", name,
                    (int)tensor->layout);
    return quern_check_reserved(name, tensor->reserved, COUNT_OF(tensor->reserved));
}

static quern_status check_count(const char *name, const char *field, int64_t count)
{
    if (count < 0)
        return FAIL(QUERN_INVALID_ARGUMENT, "%s.%s is %" PRId64 "; it must be 0 or more", name,
                    field, count);
    return QUERN_OK;
}

static quern_status check_quantization(const quern_tensor *tensor, const char *name)
{
    const struct dtype_info *info = quern_dtype_info(tensor->dtype);
    /* The sign is read from the bits, which flush-to-zero cannot hide. */
    union {
        float value;
        uint32_t bits;
    } scale = {tensor->scale};
    if (!isfinite(scale.value) || scale.bits > UINT32_C(0x80000000))
        return FAIL(QUERN_INVALID_ARGUMENT, "%s.scale is %g; it must be finite and 0 or more", name,
                    (double)tensor->scale);
    if (tensor->zero_point < info->low || tensor->zero_point > info->high)
        return FAIL(QUERN_INVALID_ARGUMENT, "%s.zero_point is %d; %s holds %.0f to %.0f", name,
                    tensor->zero_point, info->name, info->low, info->high);
    return QUERN_OK;
}

/* A stride of 0 stands for `dense`. */
static quern_status resolve_stride(const struct view *view, const char *field, int64_t given,
                                   int64_t dense, int64_t *stride)
{
    if (given < 0 || given & (view->element_size - 1))
        return FAIL(QUERN_INVALID_ARGUMENT,
                    "%s.%s is %" PRId64 "; it must be 0 or a positive multiple of %" PRId64,
                    view->name, field, given, view->element_size);
    *stride = given ? given : dense;
    return QUERN_OK;
}

static quern_status resolve_strides(const quern_tensor *tensor, struct view *view)
{
    bool planar = tensor->layout == QUERN_NCHW;
    TRY(resolve_stride(view, "pixel_stride", planar ? 0 : tensor->pixel_stride,
                       saturating_mul(view->channels, view->element_size), &view->pixel_stride));
    TRY(resolve_stride(view, "row_stride", tensor->row_stride,
                       saturating_mul(view->w, view->pixel_stride), &view->row_stride));
    TRY(resolve_stride(view, "plane_stride", planar ? tensor->plane_stride : 0,
                       saturating_mul(view->h, view->row_stride), &view->plane_stride));
    return resolve_stride(view, "image_stride", tensor->image_stride,
                          saturating_mul(view->planes, view->plane_stride), &view->image_stride);
}

/* The stride of an axis with one element may be anything, so no later product may see it. That of
 * images stays, since a plan may be run on more of them. */
static void drop_unused_strides(struct view *view)
{
    if (view->w == 1)
        view->pixel_stride = saturating_mul(view->channels, view->element_size);
    if (view->h == 1)
        view->row_stride = saturating_mul(view->w, view->pixel_stride);
    if (view->planes == 1)
        view->plane_stride = saturating_mul(view->h, view->row_stride);
}

/* Drivers multiply it by a count of output pixels too. */
static quern_status check_pixel_stride(const struct view *view)
{
    int64_t most = max64(MAX_PIXEL_STRIDE, saturating_mul(view->channels, view->element_size));
    if (view->pixel_stride > most)
        return FAIL(QUERN_TOO_LARGE, "%s.pixel_stride is %" PRId64 "; it must be at most %" PRId64,
                    view->name, view->pixel_stride, most);
    return QUERN_OK;
}

static int64_t extend(int64_t span, int64_t count, int64_t stride)
{
    return saturating_add(span, saturating_mul(max64(count - 1, 0), stride));
}

static quern_status check_size(const struct view *view, int64_t n)
{
    int64_t image_bytes = saturating_mul(view->c, view->h * view->w * view->element_size);
    if (extend(view->image_span, n, view->image_stride) >= PTRDIFF_MAX ||
        saturating_mul(max64(n, 1), image_bytes) >= PTRDIFF_MAX)
        return FAIL(QUERN_TOO_LARGE,
                    "%s (n %" PRId64 ", c %" PRId64 ", h %" PRId64 ", w %" PRId64
                    ") with its strides spans more than %td bytes",
                    view->name, n, view->c, view->h, view->w, PTRDIFF_MAX);
    return QUERN_OK;
}

/* Taken from the smallest stride up, each axis must step over all that the earlier ones span. */
static quern_status check_no_self_overlap(const struct view *view, int64_t n)
{
    struct {
        const char *field;
        int64_t count, stride;
    } axes[] = {{"pixel_stride", view->w, view->pixel_stride},
                {"row_stride", view->h, view->row_stride},
                {"plane_stride", view->planes, view->plane_stride},
                {"image_stride", n, view->image_stride}};
    for (int64_t span = view->channels * view->element_size;;) {
        int next = -1;
        for (int i = 0; i < (int)COUNT_OF(axes); i++) {
            if (axes[i].count > 1 && (next < 0 || axes[i].stride < axes[next].stride))
                next = i;
        }
        if (next < 0)
            return QUERN_OK;
        if (axes[next].stride < span)
            return FAIL(QUERN_INVALID_ARGUMENT,
                        "%s.%s is %" PRId64 "; it must be at least %" PRId64
                        ", or the destination overlaps itself",
                        view->name, axes[next].field, axes[next].stride, span);
        span = extend(span, axes[next].count, axes[next].stride);
        axes[next].count = 1;
    }
}

quern_status quern_view_of(const quern_tensor *tensor, const char *name, enum role role,
                           struct view *view)
{
    TRY(check_kind(tensor, name));
    TRY(check_count(name, "n", tensor->n));
    TRY(check_count(name, "c", tensor->c));
    TRY(quern_check_range(name, "h", tensor->h, 1, MAX_SIDE));
    TRY(quern_check_range(name, "w", tensor->w, 1, MAX_SIDE));
    TRY(check_quantization(tensor, name));
    bool planar = tensor->layout == QUERN_NCHW;
    *view = (struct view){
        .name = name,
        .dtype = tensor->dtype,
        .layout = tensor->layout,
        .n = tensor->n,
        .c = tensor->c,
        .h = tensor->h,
        .w = tensor->w,
        .planes = planar ? tensor->c : 1,
        .channels = planar ? 1 : tensor->c,
        .element_size = quern_dtype_info(tensor->dtype)->size,
        .scale = tensor->scale,
        .zero_point = tensor->zero_point,
    };
    TRY(resolve_strides(tensor, view));
    drop_unused_strides(view);
    TRY(check_pixel_stride(view));
    int64_t row_span =
        extend(saturating_mul(view->channels, view->element_size), view->w, view->pixel_stride);
    view->image_span =
        extend(extend(row_span, view->h, view->row_stride), view->planes, view->plane_stride);
    TRY(check_size(view, view->n));
    return role == DESTINATION && view->c ? check_no_self_overlap(view, view->n) : QUERN_OK;
}

static quern_status check_pointer(const struct view *view, int64_t n, const void *data)
{
    if (!data)
        return FAIL(QUERN_INVALID_ARGUMENT, "%s.data is NULL; it must point to the elements",
                    view->name);
    if ((uintptr_t)data & (uintptr_t)(view->element_size - 1))
        return FAIL(QUERN_INVALID_ARGUMENT,
                    "%s.data is %p; it must be aligned to %" PRId64 " bytes", view->name, data,
                    view->element_size);
    if (n > view->n)
        TRY(check_size(view, n));
    if ((uintptr_t)view_span(view, n) > UINTPTR_MAX - (uintptr_t)data)
        return FAIL(QUERN_TOO_LARGE,
                    "%s.data is %p, and its %" PRId64 " bytes pass the last address", view->name,
                    data, view_span(view, n));
    return QUERN_OK;
}

quern_status quern_check_data(const struct view *src, int64_t src_n, const void *src_data,
                              const struct view *dst, int64_t dst_n, const void *dst_data)
{
    TRY(check_pointer(src, src_n, src_data));
    TRY(check_pointer(dst, dst_n, dst_data));
    if (dst_n > dst->n && dst->image_stride < dst->image_span)
        TRY(check_no_self_overlap(dst, dst_n));
    uintptr_t from = (uintptr_t)src_data;
    uintptr_t to = (uintptr_t)dst_data;
    if (from < to + (uintptr_t)view_span(dst, dst_n) &&
        to < from + (uintptr_t)view_span(src, src_n))
        return FAIL(QUERN_INVALID_ARGUMENT,
                    "%s.data (%p) and %s.data (%p) overlap; their address ranges must be disjoint",
                    src->name, src_data, dst->name, dst_data);
    return QUERN_OK;
}

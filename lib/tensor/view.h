/* Checks a caller's tensor, and restates it as planes of rows of pixels. */
#ifndef QUERN_TENSOR_VIEW_H
#define QUERN_TENSOR_VIEW_H

#include "base/dtype.h"
#include "base/status.h"

enum { MAX_SIDE = 1 << 24 };

/* Refuses a length in pixels that is under `least` or over MAX_SIDE. */
static inline quern_status check_length(const char *name, int64_t length, int64_t least)
{
    return quern_check_range(NULL, name, length, least, MAX_SIDE);
}

enum role { SOURCE, DESTINATION };

/* A checked tensor without its data. NCHW is c planes of 1 channel; NHWC is 1 plane of c. */
struct view {
    const char *name; /* what messages call it */
    quern_dtype dtype;
    quern_layout layout;
    int64_t n, c, h, w;
    int64_t planes, channels;
    int64_t element_size;                                         /* bytes per element */
    int64_t image_stride, plane_stride, row_stride, pixel_stride; /* bytes, all filled in */
    int64_t image_span; /* bytes from an image's first element to the end of its last */
    float scale;
    int32_t zero_point;
};

/* Checks everything but the data pointer. */
quern_status quern_view_of(const quern_tensor *tensor, const char *name, enum role role,
                           struct view *view);

/* Checks the memory of `n` images each: present, aligned, addressable and disjoint. */
quern_status quern_check_data(const struct view *src, int64_t src_n, const void *src_data,
                              const struct view *dst, int64_t dst_n, const void *dst_data);

static inline int64_t pixel_bytes(const struct view *view)
{
    return view->channels * view->element_size;
}

/* Bytes from the first element of `n` >= 1 checked images to the end of the last. */
static inline int64_t view_span(const struct view *view, int64_t n)
{
    return (n - 1) * view->image_stride + view->image_span;
}

#endif

/* What every operation refuses in a tensor, and how strides are filled in. */
#include <math.h>

#include "support/support.h"
#include "tensor/view.h"

static const quern_tensor good = {
    .dtype = QUERN_I16, .layout = QUERN_NHWC, .n = 2, .c = 3, .h = 4, .w = 5};

#define EXPECT_BAD(field, value, status, words)                                                    \
    do {                                                                                           \
        quern_tensor bad = good;                                                                   \
        struct view view;                                                                          \
        bad.field = value;                                                                         \
        EXPECT_REFUSED(quern_view_of(&bad, "dst", DESTINATION, &view), status, words);             \
    } while (0)

Test(tensor, bad_fields_are_named)
{
    EXPECT_BAD(dtype, 11, QUERN_INVALID_ARGUMENT, "dst.dtype is 11");
    EXPECT_BAD(layout, 0, QUERN_INVALID_ARGUMENT, "dst.layout is 0");
    EXPECT_BAD(reserved[11], 1, QUERN_INVALID_ARGUMENT, "dst.reserved[11]");
    EXPECT_BAD(n, -1, QUERN_INVALID_ARGUMENT, "dst.n is -1");
    EXPECT_BAD(c, -1, QUERN_INVALID_ARGUMENT, "dst.c is -1");
    EXPECT_BAD(h, 0, QUERN_INVALID_ARGUMENT, "dst.h is 0");
    EXPECT_BAD(w, 0, QUERN_INVALID_ARGUMENT, "dst.w is 0");
    EXPECT_BAD(scale, -1, QUERN_INVALID_ARGUMENT, "dst.scale is -1");
    EXPECT_BAD(scale, NAN, QUERN_INVALID_ARGUMENT, "dst.scale");
    EXPECT_BAD(zero_point, 40000, QUERN_INVALID_ARGUMENT, "dst.zero_point is 40000");
    EXPECT_BAD(row_stride, -30, QUERN_INVALID_ARGUMENT, "dst.row_stride is -30");
    EXPECT_BAD(row_stride, 31, QUERN_INVALID_ARGUMENT, "multiple of 2");
    EXPECT_BAD(row_stride, 28, QUERN_INVALID_ARGUMENT, "overlaps itself");
    EXPECT_BAD(pixel_stride, 4, QUERN_INVALID_ARGUMENT, "overlaps itself");
}

Test(tensor, sizes_that_overflow_are_too_large)
{
    EXPECT_BAD(w, MAX_SIDE + 1, QUERN_TOO_LARGE, "dst.w is 16777217");
    EXPECT_BAD(n, INT64_MAX, QUERN_TOO_LARGE, "spans more than");
    EXPECT_BAD(c, INT64_MAX / 2, QUERN_TOO_LARGE, "spans more than");
    EXPECT_BAD(row_stride, INT64_MAX - 1, QUERN_TOO_LARGE, "spans more than");
}

Test(tensor, a_zero_stride_follows_the_next_inner_one)
{
    quern_tensor tensor = good;
    tensor.pixel_stride = 8;
    tensor.plane_stride = -1; /* NHWC has none */
    struct view view;
    ASSERT_OK(quern_view_of(&tensor, "src", SOURCE, &view));
    cr_expect_eq(view.row_stride, 40);
    cr_expect_eq(view.image_stride, 160);
    cr_expect_eq(view.image_span, 158);
}

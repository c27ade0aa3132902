#include <quern/dlpack.h>

#include "support/support.h"

#define INTS(...) ((int64_t[]){__VA_ARGS__})

static float memory[512];

static DLTensor floats(int ndim, int64_t *shape, int64_t *strides)
{
    return (DLTensor){.data = memory,
                      .device = {kDLCPU, 0},
                      .ndim = ndim,
                      .dtype = {kDLFloat, 32, 1},
                      .shape = shape,
                      .strides = strides};
}

static quern_tensor view(DLTensor dl, const char *axes, quern_layout layout)
{
    quern_tensor tensor;
    ASSERT_OK(quern_from_dlpack(&dl, axes, layout, &tensor));
    return tensor;
}

/* Has the library read the view, by a 1x1 unfold, and looks each element up by DLPack's rules. */
static void expect_elements(int64_t *shape, int64_t *strides, quern_layout expected)
{
    for (size_t i = 0; i < COUNT_OF(memory); i++)
        memory[i] = (float)i;
    DLTensor dl = floats(4, shape, strides);
    dl.byte_offset = 7 * sizeof(float);
    quern_tensor src = view(dl, "nchw", 0);
    cr_expect_eq(src.layout, expected);

    float copy[COUNT_OF(memory)];
    quern_tensor dst = {.data = copy, .dtype = QUERN_F32, .layout = QUERN_NCHW};
    dst.n = shape[0], dst.c = shape[1], dst.h = shape[2], dst.w = shape[3];
    ASSERT_OK(quern_unfold(NULL, &src, &dst, NULL));
    for (int64_t i = 0; i < dst.n * dst.c * dst.h * dst.w; i++) {
        int64_t offset = 7;
        for (int64_t axis = 3, rest = i; axis >= 0; rest /= shape[axis--])
            offset += rest % shape[axis] * strides[axis];
        cr_assert_eq(copy[i], (float)offset);
    }
}

Test(dlpack, views_strided_memory_in_place)
{
    expect_elements(INTS(2, 3, 4, 5), INTS(60, 20, 5, 1), QUERN_NCHW);
    expect_elements(INTS(2, 3, 4, 5), INTS(60, 1, 15, 3), QUERN_NHWC);  /* channels last */
    expect_elements(INTS(2, 3, 4, 5), INTS(200, 48, 8, 1), QUERN_NCHW); /* a crop */
    expect_elements(INTS(2, 3, 4, 5), INTS(100, 1, 24, 4), QUERN_NHWC); /* RGB of RGBA */
    expect_elements(INTS(2, 1, 4, 5), INTS(60, 1, 15, 3), QUERN_NHWC);  /* one channel of three */
    expect_elements(INTS(2, 3, 4, 5), INTS(60, 1, 3, 12), QUERN_NHWC);  /* transposed */
    expect_elements(INTS(2, 3, 4, 1), INTS(12, 1, 3, 3), QUERN_NHWC);   /* one column */
    expect_elements(INTS(1, 3, 1, 5), INTS(0, 5, -9, 1), QUERN_NCHW);   /* idle strides */
}

Test(dlpack, null_strides_are_dense_in_the_order_of_the_axes)
{
    quern_tensor batch = view(floats(4, INTS(2, 4, 5, 3), NULL), "nhwc", 0);
    cr_expect(batch.data == memory && batch.dtype == QUERN_F32 && batch.layout == QUERN_NHWC);
    cr_expect(batch.n == 2 && batch.c == 3 && batch.h == 4 && batch.w == 5);
    cr_expect(batch.image_stride == 240 && batch.row_stride == 60 && batch.pixel_stride == 12);

    quern_tensor planes = view(floats(3, INTS(3, 4, 5), NULL), "chw", 0);
    cr_expect(planes.layout == QUERN_NCHW && planes.n == 1 && planes.plane_stride == 80);

    quern_tensor gray = view(floats(2, INTS(4, 5), NULL), "hw", 0);
    cr_expect(gray.n == 1 && gray.c == 1 && gray.h == 4 && gray.w == 5);

    cr_expect_eq(view(floats(4, INTS(0, 3, 4, 5), INTS(0, 0, 0, 0)), "nchw", 0).n, 0);
}

Test(dlpack, a_shape_that_fits_both_layouts_takes_the_wanted_one)
{
    cr_expect_eq(view(floats(3, INTS(4, 5, 1), NULL), "hwc", 0).layout, QUERN_NHWC);
    DLTensor pixel = floats(4, INTS(2, 3, 1, 1), INTS(3, 1, 3, 3));
    cr_expect_eq(view(pixel, "nchw", 0).layout, QUERN_NCHW);
    cr_expect_eq(view(pixel, "nchw", QUERN_NHWC).layout, QUERN_NHWC);
}

Test(dlpack, knows_every_dtype)
{
    static const DLDataType types[] = {
        [QUERN_F32] = {kDLFloat, 32, 1},   [QUERN_U8] = {kDLUInt, 8, 1},
        [QUERN_I8] = {kDLInt, 8, 1},       [QUERN_I16] = {kDLInt, 16, 1},
        [QUERN_I32] = {kDLInt, 32, 1},     [QUERN_F16] = {kDLFloat, 16, 1},
        [QUERN_BF16] = {kDLBfloat, 16, 1}, [QUERN_U16] = {kDLUInt, 16, 1},
        [QUERN_F64] = {kDLFloat, 64, 1},   [QUERN_I64] = {kDLInt, 64, 1},
    };
    for (quern_dtype dtype = QUERN_F32; dtype <= QUERN_I64; dtype++) {
        DLTensor dl = floats(2, INTS(4, 5), NULL);
        dl.dtype = types[dtype];
        quern_tensor tensor = view(dl, "hw", 0);
        cr_expect(tensor.dtype == dtype && tensor.row_stride == 5 * types[dtype].bits / 8);
    }
}

static void expect_refused(DLTensor dl, const char *axes, quern_layout layout, quern_status status,
                           const char *words)
{
    quern_tensor tensor = {.n = 77};
    EXPECT_REFUSED(quern_from_dlpack(&dl, axes, layout, &tensor), status, words);
    cr_expect_eq(tensor.n, 77);
}

Test(dlpack, refuses_what_it_cannot_express)
{
    int64_t shape[] = {2, 3, 4, 5};
    expect_refused(floats(4, shape, INTS(20, 0, 5, 1)), "nchw", 0, QUERN_UNSUPPORTED,
                   "strides[1] (axis c) is 0; it must be positive, so a broadcast");
    expect_refused(floats(4, shape, INTS(60, 20, -5, 1)), "nchw", 0, QUERN_UNSUPPORTED,
                   "strides[2] (axis h) is -5");
    expect_refused(floats(4, shape, INTS(120, 40, 10, 2)), "nchw", 0, QUERN_UNSUPPORTED,
                   "40 for axis c and 2 for axis w");
    expect_refused(floats(4, shape, NULL), "nchw", QUERN_NHWC, QUERN_UNSUPPORTED,
                   "(axis c) is 20; for QUERN_NHWC");
    expect_refused(floats(4, shape, INTS(INT64_MAX, 20, 5, 1)), "nchw", 0, QUERN_TOO_LARGE,
                   "spans");

    DLTensor dl = floats(4, shape, NULL);
    const DLDataType foreign[] = {{kDLUInt, 32, 1}, {kDLFloat, 32, 4}, {kDLComplex, 64, 1}};
    for (size_t i = 0; i < COUNT_OF(foreign); i++) {
        dl.dtype = foreign[i];
        expect_refused(dl, "nchw", 0, QUERN_UNSUPPORTED, "dltensor.dtype is code");
    }
    dl.device.device_type = kDLCUDA;
    expect_refused(dl, "nchw", 0, QUERN_UNSUPPORTED, "device_type is 2");
}

Test(dlpack, refuses_malformed_arguments)
{
    DLTensor dl = floats(4, INTS(2, 3, 4, 5), NULL);
    const char *bad_axes[] = {"", "NCHW", "nnhw", "nch", "nchwc", "bchw"};
    for (size_t i = 0; i < COUNT_OF(bad_axes); i++)
        expect_refused(dl, bad_axes[i], 0, QUERN_INVALID_ARGUMENT, "axes is");
    expect_refused(dl, NULL, 0, QUERN_INVALID_ARGUMENT, "axes is NULL");
    expect_refused(dl, "chw", 0, QUERN_INVALID_ARGUMENT, "ndim is 4");
    expect_refused(dl, "nchw", (quern_layout)3, QUERN_INVALID_ARGUMENT, "layout is 3");
    expect_refused(floats(2, NULL, NULL), "hw", 0, QUERN_INVALID_ARGUMENT, "shape is NULL");
    expect_refused(floats(2, INTS(4, 0), NULL), "hw", 0, QUERN_INVALID_ARGUMENT, "dltensor.w is 0");
    quern_tensor tensor;
    EXPECT_REFUSED(quern_from_dlpack(NULL, "hw", 0, &tensor), QUERN_INVALID_ARGUMENT, "dltensor");
    EXPECT_REFUSED(quern_from_dlpack(&dl, "nchw", 0, NULL), QUERN_INVALID_ARGUMENT, "tensor");
}

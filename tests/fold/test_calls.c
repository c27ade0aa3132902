/* The public calls: known results, refusals, plans and threads. */
#include <math.h>

#include "fold/oracle.h"

static quern_tensor planes(void *data, quern_dtype dtype, int64_t c, int64_t h, int64_t w)
{
    return (quern_tensor){
        .data = data, .dtype = dtype, .layout = QUERN_NCHW, .n = 1, .c = c, .h = h, .w = w};
}

Test(fold_calls, channels_follow_the_destination_layout)
{
    float in[] = {1, 2, 4, 8, 16, 32, 64, 128};
    float out[6];
    quern_unfold_params params = {.kernel_w = 2};
    quern_tensor src = planes(in, QUERN_F32, 4, 1, 2);
    quern_tensor dst = planes(out, QUERN_F32, 2, 1, 3);
    const float wanted[][6] = {{1, 6, 8, 16, 96, 128},
                               {1, 18, 32, 4, 72, 128},
                               {1, 4, 18, 72, 32, 128},
                               {1, 2, 20, 40, 64, 128}};
    for (int i = 0; i < 4; i++) {
        src.layout = i % 2 ? QUERN_NHWC : QUERN_NCHW;
        dst.layout = i / 2 ? QUERN_NHWC : QUERN_NCHW;
        ASSERT_OK(quern_fold(NULL, &src, &dst, &params));
        cr_expect_arr_eq(out, wanted[i], sizeof out, "layouts %d", i);
    }
}

/* The middle pixel of three takes tap 0 of window 2, tap 1 of window 1 and tap 2 of window 0. */
Test(fold_calls, sums_start_at_zero_and_follow_the_taps)
{
    float in[] = {NAN, -0.0F, 0x1p24F, -0.0F, 1, 3, -0x1p24F, 4, INFINITY};
    float out[3];
    quern_tensor src = planes(in, QUERN_F32, 3, 1, 3);
    quern_tensor dst = planes(out, QUERN_F32, 1, 1, 3);
    ASSERT_OK(quern_fold(NULL, &src, &dst,
                         &(quern_unfold_params){.kernel_w = 3, .pad_left = 1, .pad_right = 1}));
    cr_expect_arr_eq(out, ((float[]){0, 0, 7}), sizeof out);
}

/* 2048 + 1 + 1, where f16 has no 2049. */
Test(fold_calls, halves_are_rounded_once)
{
    uint16_t in[] = {0, 0, 0x6800, 0, 0x3C00, 0, 0x3C00, 0, 0};
    uint16_t out = 0;
    quern_tensor src = planes(in, QUERN_F16, 3, 1, 3);
    quern_tensor dst = planes(&out, QUERN_F16, 1, 1, 1);
    ASSERT_OK(quern_fold(NULL, &src, &dst,
                         &(quern_unfold_params){.kernel_w = 3, .pad_left = 2, .pad_right = 2}));
    cr_expect_eq(out, 0x6801);
}

static quern_tensor small_whole_numbers(quern_tensor shape, uint64_t *random)
{
    float *values = shape.data = new_array(&shape).data;
    for (int64_t i = 0; i < element_count(&shape); i++)
        values[i] = (float)random_between(random, -99, 99);
    return shape;
}

static double dot(const quern_tensor *a, const quern_tensor *b)
{
    double sum = 0;
    for (int64_t i = 0; i < element_count(a); i++)
        sum += value_at(a, i) * value_at(b, i);
    return sum;
}

/* <unfold(x), y> = <x, fold(y)>, exactly, as the numbers are whole. */
Test(fold_calls, it_is_the_adjoint_of_unfold)
{
    uint64_t random = 3;
    for (int i = 0; i < 40; i++) {
        quern_unfold_params params = square_windows(1 + i % 5, 1 + i % 3, 1 + i / 20, i % 7 / 2);
        quern_tensor image = planes(NULL, QUERN_F32, 3, 10, 19);
        image.layout = i & 1 ? QUERN_NCHW : QUERN_NHWC;
        quern_tensor windows;
        ASSERT_OK(quern_unfold_shape(&image, &params, &windows));
        windows.layout = i & 2 ? QUERN_NCHW : QUERN_NHWC;
        quern_tensor x = small_whole_numbers(image, &random);
        quern_tensor y = small_whole_numbers(windows, &random);
        image = small_whole_numbers(image, &random);
        windows = small_whole_numbers(windows, &random);
        ASSERT_OK(quern_unfold(NULL, &x, &windows, &params));
        ASSERT_OK(quern_fold(NULL, &y, &image, &params));
        cr_expect_eq(dot(&windows, &y), dot(&x, &image), "case %d", i);
        free(x.data), free(y.data), free(image.data), free(windows.data);
    }
}

Test(fold_calls, threads_and_later_batch_sizes_give_the_same_bytes)
{
    quern_unfold_params params = square_windows(3, 2, 1, 1);
    for (int i = 0; i < 4; i++) {
        quern_tensor shape = planes(NULL, QUERN_F32, 5, 21, 30);
        shape.n = 3;
        shape.layout = i % 2 ? QUERN_NCHW : QUERN_NHWC;
        quern_tensor windows;
        ASSERT_OK(quern_unfold_shape(&shape, &params, &windows));
        windows = random_array(&windows, ORDINARY, 4);
        quern_tensor wanted = plain_fold(&windows, &shape, &params);
        struct held src = hold(&windows, shape.layout, DENSE, 0);
        struct held dst = hold(&shape, shape.layout, DENSE, 0);
        quern_context *context = NULL;
        quern_plan *plan = NULL;
        ASSERT_OK(quern_context_create(
            &(quern_config){.threads = 2 + i, .pinning = QUERN_PIN_NONE, .grain_size = 1},
            &context));
        quern_tensor one_src = one_image(&src, 0), one_dst = one_image(&dst, 0);
        ASSERT_OK(quern_plan_fold(context, &one_src, &one_dst, &params, &plan));
        ASSERT_OK(quern_plan_run(plan, shape.n, src.tensor.data, dst.tensor.data));
        quern_tensor got = collect(&dst);
        assert_same(&got, &wanted, "threads", "a 3x3 kernel");
        quern_plan_destroy(plan);
        quern_context_destroy(context);
        release(&src);
        free(got.data), free(wanted.data), free(windows.data);
    }
}

#define EXPECT_BAD(field, value, status, words)                                                    \
    do {                                                                                           \
        struct arguments bad = good;                                                               \
        bad.field = (value);                                                                       \
        EXPECT_REFUSED(quern_fold(NULL, &bad.src, &bad.dst, &bad.params), status, words);          \
    } while (0)

Test(fold_calls, bad_arguments_are_refused_by_name)
{
    float in[16] = {1};
    float out[9] = {0};
    const quern_status invalid = QUERN_INVALID_ARGUMENT;
    const struct arguments {
        quern_tensor src, dst;
        quern_unfold_params params;
    } good = {planes(in, QUERN_F32, 4, 2, 2), planes(out, QUERN_F32, 1, 3, 3),
              square_windows(2, 1, 1, 0)};
    EXPECT_BAD(src.dtype, QUERN_I32, QUERN_UNSUPPORTED, "src.dtype is i32; fold takes f32");
    EXPECT_BAD(dst.dtype, QUERN_F16, invalid, "src.dtype is f32; it must be f16, as dst.dtype");
    EXPECT_BAD(src.n, 2, invalid, "src.n is 2; it must be 1, as dst.n is");
    EXPECT_BAD(src.c, 3, invalid, "src.c is 3; it must be 4, dst.c * kernel_h * kernel_w");
    EXPECT_BAD(src.h, 1, invalid, "src.h is 1; it must be 2");
    EXPECT_BAD(dst.w, 2, invalid, "src.w is 2; it must be 1");
    EXPECT_BAD(dst.scale, 2, invalid, "src.scale is 0; it must be 2");
    EXPECT_BAD(dst.row_stride, 4, invalid, "overlaps itself");
    EXPECT_BAD(src.data, NULL, invalid, "src.data is NULL");
    EXPECT_BAD(dst.data, in + 7, invalid, "overlap");
    EXPECT_BAD(params.stride_h, -1, invalid, "params.stride_h is -1");
    EXPECT_BAD(params.kernel_w, 4, invalid, "a window must fit in dst.w");
    EXPECT_BAD(params.pad_top, 1 << 24, QUERN_TOO_LARGE, "makes src.h 16777218");
    EXPECT_BAD(params.reserved[2], 1, invalid, "params.reserved[2]");
    EXPECT_REFUSED(quern_fold(NULL, NULL, &good.dst, NULL), invalid, "src is NULL");
    EXPECT_REFUSED(quern_fold(NULL, &good.src, NULL, NULL), invalid, "dst is NULL");
    EXPECT_REFUSED(quern_plan_fold(NULL, &good.src, &good.dst, &good.params, NULL), invalid,
                   "plan is NULL");
    cr_expect(out[0] == 0 && in[0] == 1);
    ASSERT_OK(quern_fold(NULL, &good.src, &good.dst, &good.params));
    cr_expect_eq(out[0], 1);
}

Test(fold_calls, no_images_or_channels_need_no_data)
{
    quern_unfold_params params = square_windows(3, 1, 1, 1);
    for (int i = 0; i < 4; i++) {
        quern_tensor dst = planes(NULL, QUERN_F32, i % 2, 4, 5);
        dst.n = 1 - dst.c;
        dst.layout = i / 2 ? QUERN_NHWC : QUERN_NCHW;
        quern_tensor src;
        ASSERT_OK(quern_unfold_shape(&dst, &params, &src));
        ASSERT_OK(quern_fold(NULL, &src, &dst, &params));
    }
}

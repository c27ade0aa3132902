/* The public calls: known results, refusals, plans and threads. */
#include <fenv.h>

#include "unfold/oracle.h"

static quern_tensor planes(void *data, quern_dtype dtype, int64_t c, int64_t h, int64_t w)
{
    return (quern_tensor){
        .data = data, .dtype = dtype, .layout = QUERN_NCHW, .n = 1, .c = c, .h = h, .w = w};
}

static void expect_unfolded(const quern_tensor *src, const quern_unfold_params *params,
                            quern_layout layout, const void *expected, size_t bytes)
{
    quern_tensor dst;
    ASSERT_OK(quern_unfold_shape(src, params, &dst));
    struct guarded output = guarded_alloc(bytes, true);
    dst.data = memset(output.data, 0xA5, bytes);
    dst.layout = layout;
    ASSERT_OK(quern_unfold(NULL, src, &dst, params));
    cr_expect_arr_eq(output.data, expected, bytes, "dtype %d", src->dtype);
    guarded_free(&output);
}

Test(unfold_calls, reported_cases)
{
    uint8_t nine[] = {1, 2, 3, 4, 5, 6, 7, 8, 9};
    quern_tensor src = planes(nine, QUERN_U8, 1, 3, 3);
    expect_unfolded(&src, &(quern_unfold_params){.kernel_h = 2, .kernel_w = 2, .dilation_w = 2},
                    QUERN_NHWC, (uint8_t[]){1, 3, 4, 6, 4, 6, 7, 9}, 8);

    src = planes(nine, QUERN_U8, 1, 1, 3);
    const uint8_t wide[203] = {[100] = 1, 2, 3};
    for (quern_layout layout = QUERN_NCHW; layout <= QUERN_NHWC; layout++)
        expect_unfolded(&src, &(quern_unfold_params){.pad_left = 100, .pad_right = 100}, layout,
                        wide, sizeof wide);

    src = planes(nine, QUERN_U8, 1, 1, 1);
    src.scale = 0.5F;
    src.zero_point = 50;
    quern_unfold_params params = square_params(1, 1, 1, 1);
    expect_unfolded(&src, &params, QUERN_NCHW, (uint8_t[]){50, 50, 50, 50, 1, 50, 50, 50, 50}, 9);
}

Test(unfold_calls, channels_follow_the_source_layout)
{
    uint8_t four[] = {1, 2, 3, 4};
    quern_tensor src = planes(four, QUERN_U8, 2, 1, 2);
    quern_unfold_params params = {.kernel_w = 2, .pad_right = 1};
    expect_unfolded(&src, &params, QUERN_NCHW, (uint8_t[]){1, 2, 2, 0, 3, 4, 4, 0}, 8);
    expect_unfolded(&src, &params, QUERN_NHWC, (uint8_t[]){1, 2, 3, 4, 2, 0, 4, 0}, 8);
    src.layout = QUERN_NHWC;
    expect_unfolded(&src, &params, QUERN_NCHW, (uint8_t[]){1, 3, 2, 4, 3, 0, 4, 0}, 8);
    expect_unfolded(&src, &params, QUERN_NHWC, (uint8_t[]){1, 2, 3, 4, 3, 4, 0, 0}, 8);
}

Test(unfold_calls, a_float_zero_point_rounds_to_even_in_any_mode)
{
    const struct {
        quern_dtype dtype;
        int32_t zero_point;
        size_t bytes;
        uint64_t bits;
    } cases[] = {{QUERN_F32, -3, 4, 0xC0400000},
                 {QUERN_F32, 16777217, 4, 0x4B800000},
                 {QUERN_F32, 16777219, 4, 0x4B800002},
                 {QUERN_F32, INT32_MAX, 4, 0x4F000000},
                 {QUERN_F16, 1, 2, 0x3C00},
                 {QUERN_F16, -65504, 2, 0xFBFF},
                 {QUERN_F16, 2049, 2, 0x6800},
                 {QUERN_BF16, 259, 2, 0x4382},
                 {QUERN_F64, INT32_MIN, 8, 0xC1E0000000000000}};
    cr_assert_eq(fesetround(FE_UPWARD), 0);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        uint64_t pixel = 0;
        quern_tensor src = planes(&pixel, cases[i].dtype, 1, 1, 1);
        src.zero_point = cases[i].zero_point;
        expect_unfolded(&src, &(quern_unfold_params){.pad_left = 1, .stride_w = 2}, QUERN_NCHW,
                        &cases[i].bits, cases[i].bytes);
    }
}

/* The three calls agree, and nothing is written. */
static void expect_bad_params(quern_unfold_params params, quern_status status, const char *words)
{
    float in[20] = {1};
    float out[20] = {0};
    quern_tensor src = planes(in, QUERN_F32, 1, 4, 5);
    quern_tensor dst = planes(out, QUERN_F32, 1, 4, 5);
    quern_plan *plan = NULL;
    EXPECT_REFUSED(quern_unfold(NULL, &src, &dst, &params), status, words);
    EXPECT_REFUSED(quern_plan_unfold(NULL, &src, &dst, &params, &plan), status, words);
    EXPECT_REFUSED(quern_unfold_shape(&src, &params, &dst), status, words);
    cr_expect(!plan && dst.data == out && out[0] == 0);
}

Test(unfold_calls, impossible_geometry_is_refused_by_name)
{
    const quern_status bad = QUERN_INVALID_ARGUMENT;
    const quern_status large = QUERN_TOO_LARGE;
    const int64_t big = INT64_C(1) << 40;
    const struct {
        quern_unfold_params params;
        quern_status status;
        const char *words;
    } cases[] = {
        {{.kernel_h = -1}, bad, "params.kernel_h is -1"},
        {{.stride_w = -2}, bad, "params.stride_w is -2"},
        {{.dilation_h = INT64_MIN}, bad, "params.dilation_h is -9223372036854775808"},
        {{.pad_top = -1}, bad, "params.pad_top is -1"},
        {{.pad_right = -1}, bad, "params.pad_right is -1"},
        {{.reserved = {0, 1}}, bad, "params.reserved[1]"},
        {{.kernel_w = 6}, bad, "params.kernel_w is 6"},
        {{.kernel_h = 5, .stride_h = 2}, bad, "params.kernel_h is 5"},
        {{.kernel_h = 2, .kernel_w = 2, .dilation_h = 8, .dilation_w = 8}, bad, "dilation_h is 8"},
        {{.kernel_w = INT64_MAX}, bad, "params.kernel_w is 9223372036854775807"},
        {{.kernel_w = 3, .dilation_w = INT64_MAX}, large, "dilation_w is 9223372036854775807"},
        {{.pad_left = INT64_MAX}, large, "params.pad_left is 9223372036854775807"},
        {{.pad_top = INT64_MAX / 2, .pad_bottom = INT64_MAX / 2}, large, "add up to"},
        {{.pad_bottom = 1 << 24}, large, "makes dst.h 16777220"},
        {{.kernel_h = big, .kernel_w = big, .pad_top = big, .pad_left = big}, large, "kernel_h is"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        expect_bad_params(cases[i].params, cases[i].status, cases[i].words);
}

#define EXPECT_BAD_DST(field, value, words)                                                        \
    do {                                                                                           \
        quern_tensor bad = dst;                                                                    \
        bad.field = (value);                                                                       \
        EXPECT_REFUSED(quern_unfold(NULL, &src, &bad, NULL), QUERN_INVALID_ARGUMENT, words);       \
    } while (0)

Test(unfold_calls, a_destination_that_disagrees_is_refused)
{
    uint8_t in[6] = {1};
    uint8_t out[6] = {0};
    quern_tensor src = planes(in, QUERN_U8, 1, 2, 3);
    src.scale = 2;
    quern_tensor dst = src;
    dst.data = out;
    EXPECT_BAD_DST(dtype, QUERN_I8, "dst.dtype is i8; it must be u8");
    EXPECT_BAD_DST(n, 2, "dst.n is 2; it must be 1");
    EXPECT_BAD_DST(c, 0, "dst.c is 0; it must be 1");
    EXPECT_BAD_DST(h, 1, "dst.h is 1; it must be 2");
    EXPECT_BAD_DST(w, 2, "dst.w is 2; it must be 3");
    EXPECT_BAD_DST(scale, 1, "dst.scale is 1; it must be 2");
    EXPECT_BAD_DST(zero_point, 1, "dst.zero_point is 1; it must be 0");
    EXPECT_BAD_DST(data, NULL, "dst.data is NULL");
    EXPECT_BAD_DST(data, in + 5, "overlap");
    EXPECT_REFUSED(quern_unfold(NULL, NULL, &dst, NULL), QUERN_INVALID_ARGUMENT, "src is NULL");
    EXPECT_REFUSED(quern_unfold(NULL, &src, NULL, NULL), QUERN_INVALID_ARGUMENT, "dst is NULL");
    EXPECT_REFUSED(quern_unfold_shape(&src, NULL, NULL), QUERN_INVALID_ARGUMENT, "dst is NULL");
    EXPECT_REFUSED(quern_plan_unfold(NULL, &src, &dst, NULL, NULL), QUERN_INVALID_ARGUMENT,
                   "plan is NULL");
    cr_expect_eq(out[0], 0);

    src.scale = dst.scale = 0; /* now the zero point is only the source's padding */
    dst.zero_point = 7;
    ASSERT_OK(quern_unfold(NULL, &src, &dst, NULL));
    cr_expect_arr_eq(out, in, sizeof in);
}

Test(unfold_calls, no_images_or_channels_need_no_data)
{
    quern_unfold_params params = square_params(3, 1, 1, 1);
    for (int i = 0; i < 4; i++) {
        quern_tensor src = planes(NULL, QUERN_F32, i % 2, 4, 5);
        src.n = 1 - src.c;
        src.layout = i / 2 ? QUERN_NHWC : QUERN_NCHW;
        quern_tensor dst;
        ASSERT_OK(quern_unfold_shape(&src, &params, &dst));
        cr_expect(dst.n == src.n && dst.c == 9 * src.c && dst.h == 4 && dst.w == 5);
        ASSERT_OK(quern_unfold(NULL, &src, &dst, &params));
    }
}

Test(unfold_calls, threads_and_later_batch_sizes_give_the_same_bytes)
{
    enum { N = 3, IMAGE = 3 * 21 * 30, OUTPUT = 9 * IMAGE };
    static uint8_t in[N * IMAGE], alone[N * OUTPUT], together[N * OUTPUT];
    uint64_t random = 1;
    random_bytes(&random, in, sizeof in);
    quern_context *team = NULL;
    ASSERT_OK(quern_context_create(&(quern_config){.threads = 3, .grain_size = 1}, &team));
    quern_unfold_params params = square_params(3, 1, 1, 1);
    for (int layouts = 0; layouts < 4; layouts++) {
        quern_tensor src = planes(NULL, QUERN_U8, 3, 21, 30);
        quern_tensor dst = planes(NULL, QUERN_U8, 27, 21, 30);
        src.layout = layouts % 2 ? QUERN_NHWC : QUERN_NCHW;
        dst.layout = layouts / 2 ? QUERN_NHWC : QUERN_NCHW;
        quern_plan *plan = NULL;
        ASSERT_OK(quern_plan_unfold(team, &src, &dst, &params, &plan));
        ASSERT_OK(quern_plan_run(plan, N, in, together));
        quern_plan_destroy(plan);
        for (int i = 0; i < N; i++) {
            src.data = in + i * IMAGE;
            dst.data = alone + i * OUTPUT;
            ASSERT_OK(quern_unfold(NULL, &src, &dst, &params));
        }
        cr_expect_arr_eq(together, alone, sizeof alone, "layouts %d", layouts);
    }
    quern_context_destroy(team);
}

enum { C = 3, H = 9, W = 11, K = 3, STRIDE = 2, PAD = 1, OUT_H = 5, OUT_W = 6, DEPTH = C * K * K };

static float convolve_at(const float *image, const float *filter, int oy, int ox)
{
    float sum = 0;
    for (int i = 0; i < DEPTH; i++) {
        int y = oy * STRIDE + i / K % K - PAD;
        int x = ox * STRIDE + i % K - PAD;
        if (y >= 0 && y < H && x >= 0 && x < W)
            sum += filter[i] * image[(i / (K * K) * H + y) * W + x];
    }
    return sum;
}

/* Small whole numbers, so that the sums are exact in any order. */
Test(unfold_calls, a_matrix_product_of_the_columns_is_a_convolution)
{
    float image[C * H * W], filters[4 * DEPTH], columns[DEPTH][OUT_H * OUT_W];
    uint64_t random = 2;
    for (size_t i = 0; i < COUNT_OF(image); i++)
        image[i] = (float)random_between(&random, -99, 99);
    for (size_t i = 0; i < COUNT_OF(filters); i++)
        filters[i] = (float)random_between(&random, -99, 99);
    quern_tensor src = planes(image, QUERN_F32, C, H, W);
    quern_tensor dst = planes(columns, QUERN_F32, DEPTH, OUT_H, OUT_W);
    quern_unfold_params params = square_params(K, STRIDE, 1, PAD);
    ASSERT_OK(quern_unfold(NULL, &src, &dst, &params));
    for (const float *filter = filters; filter < filters + COUNT_OF(filters); filter += DEPTH) {
        for (int at = 0; at < OUT_H * OUT_W; at++) {
            float product = 0;
            for (int i = 0; i < DEPTH; i++)
                product += filter[i] * columns[i][at];
            cr_assert_eq(product, convolve_at(image, filter, at / OUT_W, at % OUT_W));
        }
    }
}

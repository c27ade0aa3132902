/* Images that are millions of pixels one way and a few the other cost what their pixels do. */
#include <inttypes.h>

#include "resample/trials.h"
#include "simd/tiers.h"

/* With the lanes that a vector wastes on so few pixels. */
enum { PRODUCTS_PER_PIXEL = 1000 };

static void expect_linear(quern_compat compat, int64_t h, int64_t w, int64_t out_h, int64_t out_w)
{
    quern_resize_params params = {.filter = QUERN_BICUBIC, .compat = compat, .antialias = 1};
    struct trial trial = plain_trial(QUERN_U8, params, h, w, out_h, out_w);
    struct calls calls;
    quern_context *context = counting_context_of(quern_kernels_for(QUERN_ISA_AUTO), &calls);
    quern_tensor src = new_array(&trial.src.shape);
    memset(src.data, 77, (size_t)(h * w));
    quern_tensor got = run_trial(context, &trial, &src);
    cr_expect(calls.products > 0 && calls.products <= PRODUCTS_PER_PIXEL * (h * w + out_h * out_w),
              "%" PRId64 " products for %s", calls.products, describe_trial(&trial));
    cr_expect(value_at(&got, 0) == value_at(&got, out_h * out_w - 1));
    cr_expect(compat != QUERN_COMPAT_NONE || value_at(&got, 0) == 77);
    quern_context_destroy(context);
    free(src.data);
    free(got.data);
}

Test(strips, turned_on_their_side_take_linear_work)
{
    const int64_t side = 400000;
    static const quern_compat linear[] = {QUERN_COMPAT_NONE, QUERN_COMPAT_PILLOW_12,
                                          QUERN_COMPAT_PILLOW_13};
    for (size_t i = 0; i < COUNT_OF(linear); i++) {
        expect_linear(linear[i], side, 1, 1, side);
        expect_linear(linear[i], 1, side, side, 1);
    }
    expect_linear(QUERN_COMPAT_PYTORCH, 1, side, side, 1);
    expect_linear(QUERN_COMPAT_PYTORCH, side, 1, 1, 50);
}

static quern_status plan_turning(quern_compat compat, int64_t h, int64_t w, int64_t out_h,
                                 int64_t out_w)
{
    quern_resize_params params = {.compat = compat, .antialias = 1};
    struct trial trial = plain_trial(QUERN_U8, params, h, w, out_h, out_w);
    quern_plan *plan = NULL;
    quern_status status =
        quern_plan_resize(NULL, &trial.src.shape, &trial.dst.shape, &params, &plan);
    quern_plan_destroy(plan);
    return status;
}

Test(strips, are_refused_where_a_framework_would_widen_them_first)
{
    EXPECT_REFUSED(plan_turning(QUERN_COMPAT_PYTORCH, 20000, 1, 1, 20000), QUERN_TOO_LARGE,
                   "400000000 pixels between the passes of compat pytorch; the most is 33554432");
    EXPECT_REFUSED(plan_turning(QUERN_COMPAT_PILLOW_12, 1000, 10, 1, 1000000), QUERN_TOO_LARGE,
                   "between the passes");
    ASSERT_OK(plan_turning(QUERN_COMPAT_PYTORCH, 65535, 1, 512, 512));
    ASSERT_OK(plan_turning(QUERN_COMPAT_PYTORCH, 60000, 500, 100, 30000));
}

/* Each is resized to 15 million columns, of which 224 are kept. Walking them all takes an hour. */
Test(strips, in_a_cropped_batch_cost_only_what_is_kept)
{
    enum { COUNT = 200, ROUNDS = 25, WIDTH = 60000 };
    static uint8_t pixels[WIDTH];
    static uint8_t out[COUNT][4 * 4];
    static quern_tensor images[COUNT];
    memset(pixels, 200, sizeof pixels);
    for (int i = 0; i < COUNT; i++)
        images[i] =
            (quern_tensor){pixels, QUERN_U8, QUERN_NHWC, .n = 1, .c = 1, .h = 1, .w = WIDTH - i};
    quern_tensor batch = {out, QUERN_U8, QUERN_NHWC, .n = COUNT, .c = 1, .h = 4, .w = 4};
    for (int i = 0; i < 2 * ROUNDS; i++) {
        quern_preprocess_params params = {.fit = QUERN_FIT_CENTER_CROP, .short_side = 256};
        params.resize =
            i % 2 ? (quern_resize_params){.compat = QUERN_COMPAT_PYTORCH, .antialias = 1}
                  : (quern_resize_params){.compat = QUERN_COMPAT_PILLOW, .filter = QUERN_NEAREST};
        memset(out, 0, sizeof out);
        ASSERT_OK(quern_preprocess(NULL, COUNT, images, &batch, &params, NULL));
        cr_assert(out[0][0] == 200 && memcmp(out, &out[0][1], sizeof out - 1) == 0);
    }
}

/* Working out the weights of each whole placement takes an hour. */
Test(strips, of_an_enlarged_box_cost_only_what_is_kept)
{
    enum { SIDE = 1 << 24, ROUNDS = 4000 };
    static uint8_t pixels[400 * 400];
    uint8_t out[4 * 4] = {0};
    memset(pixels, 200, sizeof pixels);
    const quern_tensor src = {pixels, QUERN_U8, QUERN_NHWC, .n = 1, .c = 1, .h = 400, .w = 400};
    const quern_tensor dst = {out, QUERN_U8, QUERN_NHWC, .n = 1, .c = 1, .h = 4, .w = 4};
    const quern_region region = {{50.3, 50.3, 350, 350}, -SIDE / 2, -SIDE / 2, SIDE, .w = SIDE};
    const quern_preprocess_params params = {.resize.filter = QUERN_BICUBIC};
    for (int i = 0; i < ROUNDS; i++)
        ASSERT_OK(quern_preprocess_batch(NULL, 1, &src, &dst, &region, &params, NULL));
    cr_expect(out[0] == 200 && out[15] == 200);
}

/* Small inputs on which other libraries have failed their users. */
#include <math.h>

#include "resample/oracle.h"
#include "simd/tiers.h"

/* Resizes a row, then the same values as a column, on every tier. */
static void expect_line(quern_dtype dtype, quern_resize_params params, const void *values,
                        int64_t n, const double *wanted, int64_t m, int64_t repeats)
{
    for (const struct kernels *tier = NULL; (tier = next_tier(tier));) {
        quern_context *context = context_of(tier);
        for (int upright = 0; upright < 2; upright++) {
            struct trial trial = upright ? plain_trial(dtype, params, n, 1, m * repeats, 1)
                                         : plain_trial(dtype, params, 1, n, 1, m * repeats);
            trial.params.scale_h = upright ? params.scale_w : 0;
            trial.params.scale_w = upright ? 0 : params.scale_w;
            quern_tensor src = trial.src.shape;
            src.data = (void *)values;
            quern_tensor got = run_trial(context, &trial, &src);
            for (int64_t i = 0; i < m * repeats; i++) {
                if (!(fabs(value_at(&got, i) - wanted[i % m]) < 5e-5))
                    cr_assert_fail("%s gives %g, not %g: %s", tier->name, value_at(&got, i),
                                   wanted[i % m], describe_trial(&trial));
            }
            free(got.data);
        }
        quern_context_destroy(context);
    }
}

#define EXPECT_LINE(dtype, params, values, n, ...)                                                 \
    expect_line(dtype, params, values, n, (const double[]){__VA_ARGS__},                           \
                COUNT_OF(((const double[]){__VA_ARGS__})), 1)

static const float ramp[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19};
static const quern_resize_params defaults;
static const quern_resize_params corners = {.coords = QUERN_ALIGN_CORNERS};
static const quern_resize_params nearest = {.filter = QUERN_NEAREST};

Test(reported, sides_of_one)
{
    EXPECT_LINE(QUERN_F32, defaults, ramp, 10, 4.5);
    EXPECT_LINE(QUERN_F32, corners, ramp, 10, 0);
    EXPECT_LINE(QUERN_F32, corners, ramp + 7, 1, 7, 7, 7);
}

Test(reported, nearest_at_half_pixel_rounding_down)
{
    const quern_resize_params down = {QUERN_NEAREST, QUERN_HALF_PIXEL, QUERN_COMPAT_ONNX,
                                      .nearest_mode = QUERN_NEAREST_FLOOR};
    EXPECT_LINE(QUERN_F32, down, ramp + 1, 4, 1, 1, 1, 2, 2, 3, 3, 4);
}

Test(reported, a_scale_factor_is_not_the_ratio_of_the_sizes)
{
    EXPECT_LINE(QUERN_F32, (quern_resize_params){.scale_w = 1.5}, ramp, 5, 0, 0.5, 1.1667, 1.8333,
                2.5, 3.1667, 3.8333);
}

Test(reported, a_position_within_rounding_of_a_pixel_is_that_pixel)
{
    uint8_t counting[50];
    for (size_t i = 0; i < sizeof counting; i++)
        counting[i] = (uint8_t)i;
    quern_resize_params tenth = {.filter = QUERN_NEAREST, .scale_w = 0.1};
    EXPECT_LINE(QUERN_U8, tenth, counting, 50, 5, 15, 25, 35, 45);
    tenth.coords = QUERN_ASYMMETRIC;
    EXPECT_LINE(QUERN_U8, tenth, counting, 50, 0, 10, 20, 30, 40);
}

/* A box's edges lie on whole pixels too. */
Test(reported, a_decimal_factor_gives_what_its_sizes_give)
{
    for (int i = 0; i < 3 * 300; i++) {
        quern_resize_params params = {.filter = i % 3 ? QUERN_NEAREST : QUERN_BOX,
                                      .coords = i % 3 == 2 ? QUERN_ASYMMETRIC : QUERN_HALF_PIXEL};
        int64_t hundredths = 1 + i / 3;
        struct trial trial = plain_trial(QUERN_U8, params, 1, 200, 1, 2 * hundredths);
        quern_tensor src = source_of(&trial);
        quern_tensor wanted = run_trial(NULL, &trial, &src);
        trial.params.scale_w = (double)hundredths / 100;
        quern_tensor got = run_trial(NULL, &trial, &src);
        assert_same(&got, &wanted, "a factor", describe_trial(&trial));
        free(src.data);
        free(wanted.data);
        free(got.data);
    }
}

Test(reported, pytorch_antialiasing_skips_an_axis_that_keeps_its_size)
{
    const float hundreds[] = {0, 100, 200, 300};
    quern_resize_params params = {.compat = QUERN_COMPAT_PYTORCH, .antialias = 1, .scale_w = 1.2};
    EXPECT_LINE(QUERN_F32, params, hundreds, 4, 0, 100, 200, 300);
    params.filter = QUERN_BICUBIC;
    EXPECT_LINE(QUERN_F32, params, hundreds, 4, 0, 100, 200, 300);
}

Test(reported, pixels_that_overlap)
{
    uint8_t bytes[] = {0, 100, 200, 50};
    uint8_t out[152][2];
    quern_tensor src = {bytes,  QUERN_U8, QUERN_NHWC, .n = 1,
                        .c = 2, .h = 1,   .w = 3,     .pixel_stride = 1};
    quern_tensor dst = {out, QUERN_U8, QUERN_NHWC, .n = 1, .c = 2, .h = 1, .w = 152};
    for (const struct kernels *tier = NULL; (tier = next_tier(tier));) {
        quern_context *context = context_of(tier);
        ASSERT_OK(
            quern_resize(context, &src, &dst, &(quern_resize_params){.filter = QUERN_BICUBIC}));
        cr_expect_eq(out[151][1], 36, "%s", tier->name);
        quern_context_destroy(context);
    }
}

Test(reported, sixteen_bits_take_every_filter)
{
    const uint16_t depths[] = {700, 702, 704, 706, 708, 710};
    EXPECT_LINE(QUERN_U16, (quern_resize_params){.filter = QUERN_BICUBIC}, depths, 6, 701, 705,
                709);
}

Test(reported, rounding)
{
    quern_resize_params nearest_corners = {.filter = QUERN_NEAREST, .coords = QUERN_ALIGN_CORNERS};
    const uint8_t threes[] = {0, 3, 6, 9};
    const uint8_t one_two[] = {1, 2};
    EXPECT_LINE(QUERN_U8, nearest_corners, threes, 4, 0, 0, 3, 3, 3, 6, 6, 6, 9, 9);
    EXPECT_LINE(QUERN_F32, nearest, ramp, 20, 1, 5, 8, 11, 15, 18);
    EXPECT_LINE(QUERN_U8, corners, one_two, 2, 1, 1, 1, 2, 2, 2);
}

Test(reported, fixed_point_steps)
{
    expect_line(QUERN_U8, nearest, &(uint8_t){200}, 1, &(double){200}, 1, 200000);
    for (quern_compat compat = QUERN_COMPAT_TFLITE; compat <= QUERN_COMPAT_ONE; compat++) {
        quern_resize_params drifting = {.compat = compat, .coords = QUERN_ASYMMETRIC};
        expect_line(QUERN_I8, drifting, &(int8_t){-77}, 1, &(double){-77}, 1, 55);
    }
}

/* In both layouts, and at each place beside the guard pages. */
static void expect_exact(struct trial trial, int64_t channels)
{
    trial.src.shape.c = trial.dst.shape.c = channels;
    for (trial.seed = 0; trial.seed < 16; trial.seed++) {
        trial.src.shape.layout = trial.dst.shape.layout = trial.seed % 2 ? QUERN_NCHW : QUERN_NHWC;
        quern_tensor src = source_of(&trial);
        assert_accurate(&trial, &src);
        quern_context *scalar = context_of(quern_kernels_of_tier(TIER_SCALAR));
        quern_tensor wanted = run_trial(scalar, &trial, &src);
        quern_tensor got = run_trial(NULL, &trial, &src);
        assert_same(&got, &wanted, "the best tier", describe_trial(&trial));
        quern_context_destroy(scalar);
        free(src.data);
        free(wanted.data);
        free(got.data);
    }
}

Test(reported, odd_channel_counts_and_shortcuts)
{
    expect_exact(plain_trial(QUERN_U8, nearest, 12, 12, 11, 11), 5);
    expect_exact(plain_trial(QUERN_I8, defaults, 10, 10, 5, 5), 1);
    expect_exact(plain_trial(QUERN_I8, defaults, 6, 12, 7, 14), 17);
}

Test(reported, rgb_that_ends_at_an_unreadable_page)
{
    uint8_t out[3 * 3 * 50];
    for (int i = 0; i < 40 * (QUERN_BOX + 1); i++) {
        quern_resize_params params = {.filter = (quern_filter)(i / 40)};
        struct trial trial = plain_trial(QUERN_U8, params, 2, 1 + i % 40, 3, 50);
        quern_tensor *src = &trial.src.shape;
        quern_tensor *dst = &trial.dst.shape;
        src->c = dst->c = 3;
        struct guarded block = guarded_alloc((size_t)element_count(src), true);
        src->data = memset(block.data, 9, (size_t)element_count(src));
        dst->data = memset(out, 0, sizeof out);
        ASSERT_OK(quern_resize(NULL, src, dst, &params));
        cr_expect(out[0] == 9 && memcmp(out, out + 1, sizeof out - 1) == 0);
        guarded_free(&block);
    }
}

/* The helpers that restate a framework's sizes and quantization. */
#include <math.h>

#include "support/fp_modes.h"
#include "support/support.h"

static int64_t scaled(quern_compat compat, int64_t size, double scale)
{
    int64_t result = 0;
    enter_unusual_fp_mode(FE_UPWARD);
    quern_status status = quern_scaled_size(compat, size, scale, &result);
    cr_assert(leave_unusual_fp_mode(FE_UPWARD));
    ASSERT_OK(status);
    return result;
}

Test(conversions, pytorch_rounds_a_size_down_and_opencv_to_even)
{
    for (quern_compat c = QUERN_COMPAT_NONE; c <= QUERN_COMPAT_PYTORCH_QUANTIZED; c++) {
        cr_expect_eq(scaled(c, 5, 1.5), 7);
        cr_expect_eq(scaled(c, 100, 0.29), 28); /* the product is 28.999999999999996 */
        cr_expect_eq(scaled(c, 10, 0.3), 3);
        cr_expect_eq(scaled(c, 1 << 23, 2), 1 << 24);
    }
    cr_expect_eq(scaled(QUERN_COMPAT_OPENCV, 5, 1.5), 8);
    cr_expect_eq(scaled(QUERN_COMPAT_OPENCV, 5, 0.5), 2);
    cr_expect_eq(scaled(QUERN_COMPAT_OPENCV, 100, 0.29), 29);
}

Test(conversions, sizes_that_cannot_be_are_refused)
{
    const quern_status invalid = QUERN_INVALID_ARGUMENT;
    int64_t side = -7;
    EXPECT_REFUSED(quern_scaled_size(0, 5, 2, NULL), invalid, "scaled is NULL");
    EXPECT_REFUSED(quern_scaled_size(11, 5, 2, &side), invalid, "compat is 11");
    EXPECT_REFUSED(quern_scaled_size(0, 0, 2, &side), invalid, "size is 0");
    EXPECT_REFUSED(quern_scaled_size(0, 5, 0, &side), invalid, "scale is 0");
    EXPECT_REFUSED(quern_scaled_size(0, 5, NAN, &side), invalid, "scale is nan");
    EXPECT_REFUSED(quern_scaled_size(0, 5, 0.1, &side), invalid, "turns 5 into 0");
    EXPECT_REFUSED(quern_scaled_size(0, INT64_MAX, 1, &side), QUERN_TOO_LARGE, "to 16777216");
    EXPECT_REFUSED(quern_scaled_size(0, 5, 1e300, &side), QUERN_TOO_LARGE, "to 16777216");
    for (quern_compat c = QUERN_COMPAT_TENSORFLOW; c <= QUERN_COMPAT_PILLOW; c++)
        EXPECT_REFUSED(quern_scaled_size(c, 5, 2, &side), QUERN_UNSUPPORTED, "takes sizes only");
    cr_expect_eq(side, -7);
}

/* TensorFlow's quantization_utils.h gives 0 the level `lowest - round(min / scale)`. */
Test(conversions, a_range_gives_tensorflows_scale_and_zero_point)
{
    static const struct {
        quern_dtype dtype;
        float min, max, scale;
        int32_t zero_point;
    } cases[] = {
        {QUERN_U8, 0, 255, 1, 0},
        {QUERN_U8, 0, 6, 6 / 255.0F, 0},
        {QUERN_U8, -6, 0, 6 / 255.0F, 255},
        {QUERN_U8, -1, 3, 4 / 255.0F, 64},
        {QUERN_I8, -1, 3, 4 / 255.0F, -64},
        {QUERN_I8, -128, 127, 1, 0},
        {QUERN_U16, -1, 2, 3 / 65535.0F, 21845},
        {QUERN_I16, -1, 2, 3 / 65535.0F, -10923},
        {QUERN_I32, -1, 1, 0x1p-31F, 0},
        {QUERN_I32, -1, 0, 0x1p-32F, INT32_MAX},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        float scale = 0;
        int32_t zero = 0;
        ASSERT_OK(quern_quantization_from_range(cases[i].dtype, cases[i].min, cases[i].max, &scale,
                                                &zero));
        cr_expect(scale == cases[i].scale && zero == cases[i].zero_point, "case %zu: %g and %d", i,
                  (double)scale, zero);
    }
}

/* 0 lies halfway between two levels, and no rounding error may decide which one it gets. */
Test(conversions, every_symmetric_range_has_the_same_zero_point)
{
    static const int32_t middles[] = {
        [QUERN_U8] = 128, [QUERN_I8] = 0, [QUERN_I16] = 0, [QUERN_I32] = 0};
    uint64_t state = 31;
    for (int i = 0; i < 4000; i++) {
        quern_dtype dtype = QUERN_U8 + i % 4;
        float max = (float)random_real(&state, 0.01, 1000);
        float scale = 0;
        int32_t zero = 0;
        ASSERT_OK(quern_quantization_from_range(dtype, -max, max, &scale, &zero));
        cr_assert_eq(zero, middles[dtype], "dtype %d, max %.9g: %d", dtype, (double)max, zero);
    }
}

Test(conversions, a_range_leads_back_to_its_quantization)
{
    uint64_t state = 32;
    for (int32_t zero = -128; zero < 128; zero++) {
        float scale = (float)random_real(&state, 1e-4, 10);
        float min = 0;
        float max = 0;
        ASSERT_OK(quern_quantization_to_range(QUERN_I8, scale, zero, &min, &max));
        cr_assert(min == scale * (float)(-128 - zero) && max == scale * (float)(127 - zero));
        float scale_again = 0;
        int32_t zero_again = 0;
        ASSERT_OK(quern_quantization_from_range(QUERN_I8, min, max, &scale_again, &zero_again));
        cr_assert(zero_again == zero && fabsf(scale_again - scale) <= scale * 0x1p-22F);
    }
}

Test(conversions, ranges_that_cannot_be_are_refused)
{
    static const float ranges[][2] = {{1, 2},   {-2, -1},      {0, 0},        {1, -1},
                                      {NAN, 1}, {0, INFINITY}, {0, 0x1p-149F}};
    const quern_status invalid = QUERN_INVALID_ARGUMENT;
    float a = 7;
    float b = 7;
    int32_t zero = 7;
    for (size_t i = 0; i < COUNT_OF(ranges); i++)
        EXPECT_REFUSED(
            quern_quantization_from_range(QUERN_U8, ranges[i][0], ranges[i][1], &a, &zero), invalid,
            "have 0 between them");
    EXPECT_REFUSED(quern_quantization_from_range(QUERN_F32, 0, 1, &a, &zero), invalid,
                   "dtype is 1");
    EXPECT_REFUSED(quern_quantization_from_range(QUERN_U8, 0, 1, NULL, &zero), invalid, "scale is");
    EXPECT_REFUSED(quern_quantization_from_range(QUERN_U8, 0, 1, &a, NULL), invalid, "zero_point");
    EXPECT_REFUSED(quern_quantization_to_range(QUERN_I64, 1, 0, &a, &b), invalid, "dtype is 10");
    EXPECT_REFUSED(quern_quantization_to_range(QUERN_U8, 0, 0, &a, &b), invalid, "scale is 0");
    EXPECT_REFUSED(quern_quantization_to_range(QUERN_U8, 1e38F, 0, &a, &b), invalid, "finite");
    EXPECT_REFUSED(quern_quantization_to_range(QUERN_U8, 1, -1, &a, &b), invalid, "0 to 255");
    EXPECT_REFUSED(quern_quantization_to_range(QUERN_U8, 1, 0, NULL, &b), invalid, "min is NULL");
    EXPECT_REFUSED(quern_quantization_to_range(QUERN_U8, 1, 0, &a, NULL), invalid, "max is NULL");
    cr_expect(a == 7 && b == 7 && zero == 7);
}

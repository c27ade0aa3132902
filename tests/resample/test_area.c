/* OpenCV's area. Quern's own and PyTorch's are among every test's kinds. */
#include <fenv.h>
#include <math.h>

#include "resample/oracle.h"

static const quern_resize_params opencv = {QUERN_AREA, .compat = QUERN_COMPAT_OPENCV};

/* One float32 product, which does not always round as the exact mean does. */
static double block_mean(const quern_tensor *src, int64_t step_y, int64_t step_x, int64_t index)
{
    const int64_t pixel = index / src->c;
    const int64_t top = pixel / (src->w / step_x) * step_y;
    const int64_t left = pixel % (src->w / step_x) * step_x;
    double sum = 0;
    for (int64_t y = top; y < top + step_y; y++) {
        for (int64_t x = left; x < left + step_x; x++)
            sum += value_at(src, (y * src->w + x) * src->c + index % src->c);
    }
    if (step_y == 2 && step_x == 2 && src->c != 2 && src->c <= 4)
        return floor(sum / 4 + 0.5);
    return rintf((float)sum * (1 / (float)(step_y * step_x)));
}

Test(area, opencv_at_whole_ratios_rounds_one_product)
{
    uint64_t state = 91;
    for (int i = 0; i < 400; i++) {
        const int64_t step_y = random_between(&state, 1, i % 2 ? 3 : 16);
        const int64_t step_x = random_between(&state, 1, i % 2 ? 3 : 48);
        const int64_t h = random_between(&state, 1, 9);
        const int64_t w = random_between(&state, 1, i % 2 ? 150 : 20);
        struct trial trial = plain_trial(QUERN_U8, opencv, h * step_y, w * step_x, h, w);
        trial.src.shape.c = trial.dst.shape.c = random_between(&state, 1, 5);
        trial.src.shape.layout = trial.dst.shape.layout =
            one_in(&state, 2) ? QUERN_NCHW : QUERN_NHWC;
        trial.content = one_in(&state, 2) ? CLOSE : ORDINARY;
        trial.seed = random_bits(&state);
        quern_tensor src = source_of(&trial);
        quern_tensor wanted = new_array(&trial.dst.shape);
        for (int64_t k = 0; k < element_count(&wanted); k++)
            ((uint8_t *)wanted.data)[k] = (uint8_t)block_mean(&src, step_y, step_x, k);
        assert_same_on_every_tier(&trial, &src, &wanted);
        free(src.data);
        free(wanted.data);
    }
}

Test(area, opencv_is_the_mean_at_other_ratios_and_by_factors)
{
    uint64_t state = 92;
    for (int i = 0; i < 400; i++) {
        const int64_t h = random_between(&state, 4, 40);
        const int64_t w = random_between(&state, 4, 200);
        struct trial trial =
            plain_trial(i % 2 ? QUERN_U8 : QUERN_F32, opencv, h, w, random_between(&state, 1, h),
                        random_between(&state, 1, w));
        if (one_in(&state, 3)) {
            trial.params.scale_h = trial.params.scale_w = 1 / (double)random_between(&state, 2, 4);
            ASSERT_OK(
                quern_scaled_size(opencv.compat, h, trial.params.scale_h, &trial.dst.shape.h));
            ASSERT_OK(
                quern_scaled_size(opencv.compat, w, trial.params.scale_w, &trial.dst.shape.w));
        }
        trial.seed = random_bits(&state);
        quern_tensor src = source_of(&trial);
        assert_accurate(&trial, &src);
        free(src.data);
    }
}

Test(area, opencv_refuses_to_enlarge)
{
    uint8_t from[6] = {0};
    uint8_t to[4] = {0};
    const quern_tensor src = {from, QUERN_U8, QUERN_NHWC, 1, 1, 6, .w = 1};
    const quern_tensor dst = {to, QUERN_U8, QUERN_NHWC, 1, 1, 2, .w = 2};
    EXPECT_REFUSED(quern_resize(NULL, &src, &dst, &opencv), QUERN_UNSUPPORTED, "only shrinks");
}

Test(area, beyond_the_image_divides_by_no_zero)
{
    static float pixels[40 * 40];
    static float out[80 * 80];
    const quern_tensor src = {pixels, QUERN_F32, QUERN_NHWC, .n = 1, .c = 1, .h = 40, .w = 40};
    const quern_tensor dst = {out, QUERN_F32, QUERN_NHWC, .n = 1, .c = 1, .h = 80, .w = 80};
    const quern_resize_params params = {QUERN_AREA, .scale_h = 1.5, .scale_w = 1.5};
    (void)feclearexcept(FE_ALL_EXCEPT);
    ASSERT_OK(quern_resize(NULL, &src, &dst, &params));
    cr_expect_not(fetestexcept(FE_INVALID | FE_DIVBYZERO));
}

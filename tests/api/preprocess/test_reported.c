/* Small inputs on which other libraries have failed their users. */
#include <math.h>

#include "resample/arrays.h"

static quern_tensor pixels_of(void *data, quern_dtype dtype, int64_t c, int64_t h, int64_t w)
{
    return (quern_tensor){data, dtype, QUERN_NHWC, .n = 1, .c = c, .h = h, .w = w};
}

static quern_placement run(quern_tensor image, quern_tensor dst, quern_preprocess_params params)
{
    quern_placement place;
    ASSERT_OK(quern_preprocess(NULL, 1, &image, &dst, &params, &place));
    return place;
}

Test(reported, sixteen_bits_reach_from_0_to_1)
{
    uint16_t image[] = {0, 13107, 65535};
    float out[3];
    run(pixels_of(image, QUERN_U16, 1, 1, 3), pixels_of(out, QUERN_F32, 1, 1, 3),
        (quern_preprocess_params){.pixel_scale = 1.0 / 65535});
    cr_expect(out[0] == 0 && out[1] == 0.2F && out[2] == 1);
}

Test(reported, black_text_on_a_clear_ground_stays_legible)
{
    uint8_t image[3][4] = {{0, 0, 0, 255}, {0, 0, 0, 0}, {0, 0, 0, 51}};
    uint8_t out[9];
    run(pixels_of(image, QUERN_U8, 4, 1, 3), pixels_of(out, QUERN_U8, 3, 1, 3),
        (quern_preprocess_params){.composite = 1, .background = {255, 200, 100}});
    cr_expect_arr_eq(out, ((uint8_t[]){0, 0, 0, 255, 200, 100, 204, 160, 80}), sizeof out);
}

Test(reported, a_crop_larger_than_its_image_is_padded)
{
    uint8_t image[9];
    uint8_t out[8][8];
    memset(image, 1, sizeof image);
    for (quern_fit fit = QUERN_FIT_CENTER_CROP; fit <= QUERN_FIT_CENTER_CROP_FLOOR; fit++) {
        const int first = fit == QUERN_FIT_CENTER_CROP ? 2 : 3;
        run(pixels_of(image, QUERN_U8, 1, 3, 3), pixels_of(out, QUERN_U8, 1, 8, 8),
            (quern_preprocess_params){.fit = fit, .short_side = 3, .pad_value = {7}});
        for (int i = 0; i < 64; i++) {
            bool inside =
                i / 8 >= first && i / 8 < first + 3 && i % 8 >= first && i % 8 < first + 3;
            cr_assert_eq(out[i / 8][i % 8], inside ? 1 : 7);
        }
    }
}

Test(reported, a_strip_of_70000_gives_its_middle)
{
    enum { WIDTH = 70000 };
    static const quern_compat compats[] = {QUERN_COMPAT_NONE, QUERN_COMPAT_PILLOW,
                                           QUERN_COMPAT_PYTORCH, QUERN_COMPAT_OPENCV};
    static uint8_t image[WIDTH];
    static uint8_t out[224][224];
    memset(image + WIDTH / 2 - 3, 200, 6);
    for (size_t i = 0; i < 2 * COUNT_OF(compats); i++) {
        quern_preprocess_params params = {
            {i % 2 ? QUERN_NEAREST : QUERN_BILINEAR, .compat = compats[i / 2]},
            QUERN_FIT_CENTER_CROP,
            .short_side = 256};
        memset(out, 0, sizeof out);
        quern_placement place = run(pixels_of(image, QUERN_U8, 1, 1, WIDTH),
                                    pixels_of(out, QUERN_U8, 1, 224, 224), params);
        cr_expect_eq(place.w, (int64_t)256 * WIDTH);
        cr_expect(out[0][0] == 200 && memcmp(out, &out[0][1], sizeof out - 1) == 0, "case %zu", i);
    }
}

Test(reported, five_channels_are_letterboxed_like_any_others)
{
    uint8_t image[2][5] = {{1, 2, 3, 4, 5}, {1, 2, 3, 4, 5}};
    uint8_t out[4][2][5];
    run(pixels_of(image, QUERN_U8, 5, 1, 2), pixels_of(out, QUERN_U8, 5, 4, 2),
        (quern_preprocess_params){.fit = QUERN_FIT_LETTERBOX, .pad_value = {114, 114, 114, 114}});
    cr_expect(out[0][0][4] == 114 && out[1][1][4] == 5 && out[3][1][0] == 114);
}

Test(reported, a_letterbox_can_lie_at_the_top_left)
{
    uint8_t image[] = {9, 9};
    uint8_t out[3][4];
    quern_tensor src = pixels_of(image, QUERN_U8, 1, 1, 2);
    quern_tensor dst = pixels_of(out, QUERN_U8, 1, 3, 4);
    quern_preprocess_params params = {.pad_value = {114}};
    ASSERT_OK(quern_preprocess_batch(NULL, 1, &src, &dst, &(quern_region){.h = 2, .w = 4}, &params,
                                     NULL));
    cr_expect(out[0][0] == 9 && out[1][3] == 9 && out[2][0] == 114);
}

Test(fits, go_by_the_size_of_the_box)
{
    static uint8_t image[100][100];
    uint8_t out[8][8];
    quern_preprocess_params params = {.resize.box = {10.2, 20, 50.1, 30},
                                      .fit = QUERN_FIT_LETTERBOX};
    quern_placement place =
        run(pixels_of(image, QUERN_U8, 1, 100, 100), pixels_of(out, QUERN_U8, 1, 8, 8), params);
    cr_expect(place.top == 3 && place.left == 0 && place.h == 2 && place.w == 8);
}

Test(alpha, of_integers_resized_in_floats_is_opaque_at_their_top)
{
    uint8_t image[2][2] = {{200, 255}, {0, 0}};
    float out[2];
    run(pixels_of(image, QUERN_U8, 2, 1, 2), pixels_of(out, QUERN_F32, 2, 1, 1),
        (quern_preprocess_params){.resize.premultiply = 1, .resize_in_floats = 1});
    cr_expect(fabsf(out[0] - 200) < 1e-4F && out[1] == 127.5F);
}

Test(resizing_in_floats, still_wants_a_border_that_the_source_can_hold)
{
    uint8_t image[2] = {0};
    float out[4];
    quern_tensor src = pixels_of(image, QUERN_U8, 1, 1, 2);
    quern_tensor dst = pixels_of(out, QUERN_F32, 1, 1, 4);
    quern_preprocess_params params = {
        .resize = {.border = QUERN_BORDER_CONSTANT, .border_value = 300}, .resize_in_floats = 1};
    EXPECT_REFUSED(quern_preprocess(NULL, 1, &src, &dst, &params, NULL), QUERN_INVALID_ARGUMENT,
                   "border_value is 300; u8 holds");
}

Test(resizing_in_floats, is_named_where_a_framework_has_no_floats)
{
    uint8_t image[2] = {0};
    float out[4];
    quern_tensor src = pixels_of(image, QUERN_U8, 1, 1, 2);
    quern_tensor dst = pixels_of(out, QUERN_F32, 1, 1, 4);
    quern_preprocess_params params = {.resize.compat = QUERN_COMPAT_PILLOW, .resize_in_floats = 1};
    EXPECT_REFUSED(quern_preprocess(NULL, 1, &src, &dst, &params, NULL), QUERN_UNSUPPORTED,
                   "resize_in_floats makes the dtype f32");
}

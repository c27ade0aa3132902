#include <stdio.h>

#include "harness.h"

COMMAND_SUITE(resize);

#define RESIZE "resize in.npy -o out.npy "
#define PHOTOS "photos/rocket.jpg photos/chelsea.png photos/camera.png"

/* Options, and what the library must have been asked for. */
static const struct request {
    const char *options;
    quern_resize_params params;
    float scales[2]; /* of the input and the output */
    int32_t zero_points[2];
} requests[] = {
    {.options = ""},
    {"--filter nearest --coords align-corners",
     .params = {QUERN_NEAREST, .coords = QUERN_ALIGN_CORNERS}},
    {"--coords asymmetric", .params.coords = QUERN_ASYMMETRIC},
    {"--filter bicubic", .params.filter = QUERN_BICUBIC},
    {"--filter lanczos3", .params.filter = QUERN_LANCZOS3},
    {"--filter box", .params.filter = QUERN_BOX},
    {"--filter area", .params.filter = QUERN_AREA},
    {"--compat onnx --filter nearest --nearest-mode ceil --coords pytorch_half_pixel",
     .params = {QUERN_NEAREST, QUERN_PYTORCH_HALF_PIXEL, QUERN_COMPAT_ONNX,
                .nearest_mode = QUERN_NEAREST_CEIL}},
    {"--compat onnx --filter bicubic --cubic-coeff-a 0 --exclude-outside",
     .params = {QUERN_BICUBIC, .compat = QUERN_COMPAT_ONNX, .cubic_coeff_a = 1e-30F,
                .exclude_outside = 1}},
    {"--compat onnx --coords tf-crop-and-resize --roi 0.9,-0.25,0.1,1 --border-value 7",
     .params = {.coords = QUERN_TF_CROP_AND_RESIZE,
                .compat = QUERN_COMPAT_ONNX,
                .border_value = 7,
                .box = {0.9, -0.25, 0.1, 1}}},
    {"--antialias", .params.antialias = 1},
    {"--border constant --border-value 200",
     .params = {.border = QUERN_BORDER_CONSTANT, .border_value = 200}},
    {"--scale-factor 0.45,5/4", .params = {.scale_h = 0.45, .scale_w = 1.25}},
    {"--compat pytorch", .params.compat = QUERN_COMPAT_PYTORCH},
    {"--compat pillow", .params.compat = QUERN_COMPAT_PILLOW},
    {"--compat pillow-12", .params.compat = QUERN_COMPAT_PILLOW_12},
    {"--compat pillow-13", .params.compat = QUERN_COMPAT_PILLOW_13},
    {"--box 1.5,2,8,16.25", .params.box = {1.5, 2, 8, 16.25}},
    {"--compat opencv", .params.compat = QUERN_COMPAT_OPENCV},
    {"--compat tensorflow --coords half_pixel",
     .params = {.coords = QUERN_HALF_PIXEL, .compat = QUERN_COMPAT_TENSORFLOW}},
    {"--compat tflite --coords asymmetric",
     .params = {.coords = QUERN_ASYMMETRIC, .compat = QUERN_COMPAT_TFLITE}},
    {"--compat one --coords half-pixel",
     .params = {.coords = QUERN_HALF_PIXEL, .compat = QUERN_COMPAT_ONE}},
    {"--compat acl --input-scale 0.5 --input-zero-point 9 --output-scale 0.7",
     {.compat = QUERN_COMPAT_ACL},
     {0.5F, 0.7F},
     {9, 9}},
    {"--compat pytorch-quantized --input-scale 0.5 --output-zero-point 30",
     {.compat = QUERN_COMPAT_PYTORCH_QUANTIZED},
     {0.5F, 0.5F},
     {0, 30}},
};

Test(resize, options_reach_the_library)
{
    uint8_t input[2 * 3 * 17 * 9], expected[2 * 3 * 7 * 11];
    random_bytes(&(uint64_t){1}, input, sizeof input);
    for (size_t i = 0; i < 2 * COUNT_OF(requests); i++) {
        const struct request *request = &requests[i / 2];
        bool planar = i % 2;
        quern_layout layout = planar ? QUERN_NCHW : QUERN_NHWC;
        quern_tensor src = {input,
                            QUERN_U8,
                            layout,
                            2,
                            3,
                            17,
                            9,
                            .scale = request->scales[0],
                            request->zero_points[0]};
        quern_tensor dst = {expected,
                            QUERN_U8,
                            layout,
                            2,
                            3,
                            7,
                            11,
                            .scale = request->scales[1],
                            request->zero_points[1]};
        ASSERT_OK(quern_resize(NULL, &src, &dst, &request->params));
        write_npy("in.npy", "|u1", planar ? "(2, 3, 17, 9)" : "(2, 17, 9, 3)", input, sizeof input);
        assert_success(quern(RESIZE "--height 7 --width 11 %s %s", planar ? "--layout nchw" : "",
                             request->options));
        struct bytes got = read_npy("out.npy", "|u1", planar ? "(2, 3, 7, 11)" : "(2, 7, 11, 3)");
        cr_expect(got.size == sizeof expected && memcmp(got.data, expected, got.size) == 0, "%s",
                  request->options);
    }
}

Test(resize, floats_by_a_scale_factor)
{
    write_npy("in.npy", "<f4", "(1, 2)", (float[]){0, 8}, 2 * sizeof(float));
    assert_success(quern(RESIZE "--scale-factor 1,2"));
    expect_npy("out.npy", "<f4", "(1, 1, 4, 1)", (float[]){0, 2, 6, 8}, 4 * sizeof(float));
}

Test(resize, photos_give_the_same_pixels_in_every_form)
{
    assert_success(quern("resize " PHOTOS " --size 24,40 -o nhwc.npy"));
    assert_success(quern("resize " PHOTOS " --size 24,40 -o nchw.npy --layout nchw"));
    struct bytes nhwc = read_npy("nhwc.npy", "|u1", "(3, 24, 40, 3)");
    struct bytes nchw = read_npy("nchw.npy", "|u1", "(3, 3, 24, 40)");
    const size_t plane = 24 * 40;
    cr_assert(nhwc.size == 9 * plane && nchw.size == nhwc.size);
    for (size_t i = 0; i < nhwc.size; i++)
        cr_assert_eq(nhwc.data[i],
                     nchw.data[(i / (3 * plane) * 3 + i % 3) * plane + i / 3 % plane]);

    assert_success(quern("resize " PHOTOS " --size 24,40 -o out --layout nchw"));
    assert_success(
        quern("resize out/rocket.png out/chelsea.png out/camera.png --size 24,40 -o back.npy"));
    expect_same_file("back.npy", "nhwc.npy");
}

Test(resize, a_scale_factor_gives_each_picture_its_own_size)
{
    assert_success(quern("resize " PHOTOS " --scale-factor 1/8 -o out"));
    assert_success(quern("resize out/chelsea.png --scale-factor 1 -o out.npy"));
    read_npy("out.npy", "|u1", "(1, 37, 56, 3)");
    expect_failure(quern("resize " PHOTOS " --scale-factor 1/8 -o out.npy"), 1,
                   "chelsea.png: its result is 56 x 37 and the first is 80 x 53");
}

Test(resize, sizes_that_keep_the_proportions)
{
    const char *const cases[][2] = {
        {"--size 64x48", "(1, 48, 64, 3)"},
        {"--size '64 X 48'", "(1, 48, 64, 3)"},
        {"--size 64,48", "(1, 64, 48, 3)"},
        {"--width 100", "(1, 67, 100, 3)"},
        {"--height 100", "(1, 100, 150, 3)"},
        {"--width 1", "(1, 1, 1, 3)"},
        {"--short-side 64", "(1, 64, 96, 3)"},
        {"--short-side 64 --long-side 75", "(1, 50, 75, 3)"},
        {"--long-side 100", "(1, 66, 100, 3)"},
        {"--long-side 100 --rounding sam", "(1, 67, 100, 3)"},
        {"--pixel-budget 10000 --multiple 28", "(1, 56, 112, 3)"},
        {"--box 10,20,110,70 --width 30", "(1, 15, 30, 3)"},
        {"--box 10,20,110,70 --scale-factor 1", "(1, 50, 100, 3)"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) { /* of 300 x 451 */
        assert_success(quern("resize photos/chelsea.png -o out.npy %s", cases[i][0]));
        read_npy("out.npy", "|u1", cases[i][1]);
    }
}

Test(resize, pillow_13_is_not_pillow_12)
{
    const char *job = "resize files/rgb.png --size 40x5 --filter bicubic --compat";
    assert_success(quern("%s pillow-12 -o 12.npy", job));
    assert_success(quern("%s pillow-13 -o 13.npy", job));
    cr_expect_neq(checksum(read_file("12.npy")), checksum(read_file("13.npy")));
}

Test(resize, refusals)
{
    write_npy("in.npy", "|u1", "(2, 2)", "abcd", 4);
    expect_failure(quern(RESIZE), 2, "no size is given");
    expect_failure(quern(RESIZE "--height 4 --long-side 4"), 2, "the size is given twice");
    expect_failure(quern(RESIZE "--size 4x"), 2, "--size is '4x'");
    expect_failure(quern(RESIZE "--size 4 --box 1,1,1,2"), 2, "--box is '1,1,1,2'");
    expect_failure(quern(RESIZE "--size 4 --box 0,0,3,2"), 1, "box");
    expect_failure(quern(RESIZE "--size 4 --output-scale 2"), 2, "needs --input-scale");
    expect_failure(quern(RESIZE "--size 4 --input-scale 0"), 2, "--input-scale is '0'");
    expect_failure(quern(RESIZE "--scale-factor 1/0"), 2, "--scale-factor is '1/0'");
    expect_failure(quern(RESIZE "--size 4 --compat keras"), 2, "tensorflow, tflite");
    expect_failure(quern(RESIZE "--size 4 --compat tflite"), 1, "coords");
    expect_failure(quern(RESIZE "--size 9000000"), 1, "in.npy: too large for this machine");
    expect_listing(".", "in.npy");
}

#include "harness.h"

COMMAND_SUITE(preprocess);

#define PREPROCESS "preprocess in.npy -o out.npy "

static void check_recipe(char **row)
{
    assert_success(quern("preprocess %s %s -o out.npy", row[0], row[1]));
    cr_expect_eq(checksum(read_npy("out.npy", "<f4", row[2])), strtoul(row[3], NULL, 16),
                 "%s differs from the real package on %s", row[0], row[1]);
}

Test(preprocess, recipes_equal_the_recorded_packages)
{
    cr_assert_geq(for_each_row(SOURCE_ROOT "/tests/recipes/recorded.tsv", 4, check_recipe), 40);
}

Test(preprocess, every_field_has_a_flag)
{
    write_npy("in.npy", "|u1", "(2, 1, 1, 3)", (uint8_t[]){10, 20, 30, 2, 4, 6}, 6);
    assert_success(quern(PREPROCESS "--size 1,2 --fit letterbox --pad-value 2,4,22 --swap-red-blue "
                                    "--pixel-scale 1/2 --mean 1,2,3 --std 2,4,1"));
    const float real[] = {7, 0, 2, 0, 2, 8, 1, 0, 0, 0, -2, 8};
    expect_npy("out.npy", "<f4", "(2, 3, 1, 2)", real, sizeof real);

    assert_success(quern(
        PREPROCESS "--size 1 --dtype i8 --output-scale 2 --output-zero-point -3 --layout nhwc"));
    expect_npy("out.npy", "|i1", "(2, 1, 1, 3)", (int8_t[]){2, 7, 12, -2, -1, 0}, 6);

    write_npy("in.npy", "|u1", "(1, 1, 2)", (uint8_t[]){1, 2}, 2);
    assert_success(quern(PREPROCESS "--size 1,2 --input-layout nchw --channels 1 --dtype f16"));
    expect_npy("out.npy", "<f2", "(1, 1, 1, 2)", (uint16_t[]){0x3C00, 0x4000}, 4);
}

Test(preprocess, flags_override_a_preset_wherever_they_stand)
{
    assert_success(quern("preprocess --size 32 --mean 0 --preset siglip files/rgb.png -o a.npy"));
    assert_success(quern("preprocess --preset siglip files/rgb.png --size 32 --mean 0 -o b.npy"));
    read_npy("a.npy", "<f4", "(1, 3, 32, 32)");
    expect_same_file("a.npy", "b.npy");
}

Test(preprocess, a_batch_is_its_images_in_order)
{
    const char *const photos[] = {"photos/rocket.jpg", "photos/chelsea.png"};
    struct outcome outcome = quern(
        "preprocess --preset yolo --size 64 %s %s -o both.npy --placements", photos[0], photos[1]);
    assert_success(outcome);
    cr_expect_str_eq(outcome.out, "top\tleft\theight\twidth\tinput_height\tinput_width\tfile\n"
                                  "10\t0\t43\t64\t427\t640\tphotos/rocket.jpg\n"
                                  "10\t0\t43\t64\t300\t451\tphotos/chelsea.png\n");
    struct bytes both = read_npy("both.npy", "<f4", "(2, 3, 64, 64)");
    for (size_t i = 0; i < 2; i++) {
        assert_success(quern("preprocess --preset yolo --size 64 %s -o one.npy", photos[i]));
        expect_npy("one.npy", "<f4", "(1, 3, 64, 64)", both.data + i * both.size / 2,
                   both.size / 2);
    }
}

Test(preprocess, refusals)
{
    expect_failure(quern(PREPROCESS), 2, "add --preset NAME");
    expect_failure(quern(PREPROCESS "--preset resnet"), 2, "one of imagenet, clip, siglip, yolo");
    expect_failure(quern(PREPROCESS "--short-side 8 --fit center-crop"), 2, "needs a fixed --size");
    expect_failure(quern(PREPROCESS "--preset clip --pixel-budget 99"), 2, "with a fixed size");
    expect_failure(quern(PREPROCESS "--size 8 --multiple 4"), 2, "--multiple needs a size rule");
    expect_failure(quern(PREPROCESS "--size 8 --mean 1,2"), 2, "--mean is '1,2'");
    expect_failure(quern("preprocess files/rgb.png --preset clip -o out"), 1, "the result is f32");
    /* The wide picture holds this box, and the upright one does not. */
    expect_failure(
        quern("preprocess files/rgb.png files/exif-6.jpg --box 0,0,19,13 --size 8 -o out.npy"), 1,
        "quern: files/exif-6.jpg: ");
    expect_listing(".", "");
}

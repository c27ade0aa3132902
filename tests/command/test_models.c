/* Preprocessing whose shape follows the images: size rules, regions, boxes, patches and video. */
#include <quern/preset.h>
#include <stdio.h>
#include <sys/stat.h>

#include "harness.h"

COMMAND_SUITE(models);

#define PREPROCESS "preprocess in.npy -o out.npy "

/* The command's result for these samples is the library's for them as one batch. */
static void expect_one_batch(const char *name, const char *const *samples, size_t count)
{
    enum { MOST = 20 };
    quern_tensor images[MOST], dsts[MOST];
    quern_region regions[MOST];
    char files[768] = "", shape_text[64];
    for (size_t i = 0; i < count; i++) {
        bool upright = strstr(samples[i], "exif-6");
        assert_success(quern("unfold --kernel 1 %s -o pixels-%zu.npy", samples[i], i));
        (void)snprintf(shape_text, sizeof shape_text, "pixels-%zu.npy", i);
        images[i] = (quern_tensor){
            read_npy(shape_text, "|u1", upright ? "(1, 19, 13, 3)" : "(1, 13, 19, 3)").data,
            QUERN_U8,
            QUERN_NHWC,
            1,
            3,
            .h = upright ? 19 : 13,
            .w = upright ? 13 : 19};
        (void)snprintf(files + strlen(files), sizeof files - strlen(files), " %s", samples[i]);
    }
    quern_preset preset;
    quern_shape shape;
    ASSERT_OK(quern_preset_find(name, &preset));
    bool small = count > 2; /* a long job, at a size that keeps it quick */
    if (small && preset.rule == QUERN_SIZE_SHORT_SIDE)
        preset.params.short_side = 20;
    else if (small)
        preset.size = (quern_size){128, 128};
    ASSERT_OK(quern_preset_arrange(&preset, count, images, NULL, NULL, NULL, NULL, &shape));
    void *array = malloc((size_t)shape.bytes);
    ASSERT_OK(quern_preset_arrange(&preset, count, images, NULL, array, dsts, regions, NULL));
    ASSERT_OK(quern_preprocess_batch(NULL, count, images, dsts, regions, &preset.params, NULL));

    const char *size = preset.rule == QUERN_SIZE_SHORT_SIDE ? "--short-side 20" : "--size 128";
    struct outcome outcome = quern("preprocess --threads 1 --preset %s %s %s -o out.npy", name,
                                   small ? size : "", files);
    assert_success(outcome);
    cr_expect_str_empty(outcome.err);
    (void)snprintf(shape_text, sizeof shape_text, shape.rank == 2 ? "(%d, %d)" : "(%d, %d, %d, %d)",
                   (int)shape.dims[0], (int)shape.dims[1], (int)shape.dims[2], (int)shape.dims[3]);
    expect_npy("out.npy", "<f4", shape_text, array, (size_t)shape.bytes);
    free(array);
}

Test(models, every_preset_of_the_library)
{
    size_t i = 0;
    for (; quern_preset_name(i); i++)
        expect_one_batch(quern_preset_name(i),
                         (const char *[]){"files/rgb.png", "files/exif-6.jpg"}, 2);
    cr_expect_geq(i, 10);
}

Test(models, a_job_of_several_rounds_is_one_batch)
{
    const char *samples[18];
    for (size_t i = 0; i < COUNT_OF(samples); i++)
        samples[i] = "files/rgb.png";
    expect_one_batch("yolo-rect", samples, COUNT_OF(samples));
    samples[17] = "files/exif-6.jpg"; /* in the second round */
    expect_one_batch("yolo-rect", samples, COUNT_OF(samples));
    expect_one_batch("detr", samples, COUNT_OF(samples));
}

Test(models, a_pipe_serves_a_batch_that_is_measured_first)
{
    cr_assert_eq(mkfifo("pipe", 0600), 0);
    pid_t child = start_quern(NULL, "preprocess --short-side 9 files/rgb.png pipe -o piped.npy");
    struct bytes picture = read_file("files/exif-6.jpg");
    write_file("pipe", picture.data, picture.size);
    assert_success(finish_quern(child));
    assert_success(quern("preprocess --short-side 9 files/rgb.png files/exif-6.jpg -o named.npy"));
    read_npy("named.npy", "<f4", "(2, 3, 13, 13)");
    expect_same_file("piped.npy", "named.npy");
}

Test(models, regions_and_real_padding)
{
    const struct {
        const char *options;
        float values[4];
    } cases[] = {
        {"--fit letterbox --pad-value 5", {4, 8, 4, 4}},
        {"--fit letterbox --pad-value 5 --top-left", {8, 4, 4, 4}},
        {"--long-side 1 --pad-value 5 --pad-is-real", {8, 5, 5, 5}},
        {"--region 0,2,1,9 --pad-is-real", {0, 0, 8, 8}},
    };
    write_npy("in.npy", "|u1", "(1, 1)", "\x09", 1);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_success(quern(PREPROCESS "--channels 1 --size 1,4 --mean 1 %s", cases[i].options));
        expect_npy("out.npy", "<f4", "(1, 1, 1, 4)", cases[i].values, sizeof cases[i].values);
    }
}

Test(models, each_box_gives_a_result)
{
    write_npy("in.npy", "|u1", "(2, 1, 3, 1)", "abcdef", 6);
    const char *job =
        "preprocess in.npy --channels 1 --size 1 --dtype u8 --box 2,0,3,1 --box 0,0,1,1";
    assert_success(quern("%s -o out.npy", job));
    expect_npy("out.npy", "|u1", "(4, 1, 1, 1)", "cafd", 4);
    assert_success(
        quern("preprocess files/rgb.png files/gray.png --size 4 --dtype u8 --box 0,0,9,9 "
              "--box 5.5,2,19,13 -o crops"));
    expect_listing("crops", "gray-0.png|gray-1.png|rgb-0.png|rgb-1.png");
    assert_success(quern("resize files/gray.png --size 4 --box 5.5,2,19,13 -o one.png"));
    expect_same_file("crops/gray-1.png", "one.png");
}

Test(models, patches_merged_and_in_frames)
{
    write_npy("in.npy", "|u1", "(2, 4)", "abcdefgh", 8);
    const char *job = PREPROCESS "--channels 1 --dtype u8 --size 2,4";
    assert_success(quern("%s --patch 2", job));
    expect_npy("out.npy", "|u1", "(2, 4)", "abefcdgh", 8);
    assert_success(quern("%s --patch 1 --merge 2 --frames 2", job));
    expect_npy("out.npy", "|u1", "(8, 2)", "aabbeeffccddgghh", 16);
    expect_failure(quern("%s --patch 3", job), 1, "in.npy: ");
    expect_failure(quern("%s --merge 2", job), 2, "need --patch");
    expect_failure(quern("%s --patch 2 -o folder", job), 1, "patches are no picture");
}

Test(models, a_video_of_several_rounds)
{
    enum { FRAMES = 20000 }; /* three to a patch, so the last is repeated once */
    static uint8_t frames[FRAMES + 1];
    random_bytes(&(uint64_t){1}, frames, FRAMES);
    frames[FRAMES] = frames[FRAMES - 1];
    write_npy("in.npy", "|u1", "(20000, 1, 1, 1)", frames, FRAMES);
    assert_success(
        quern(PREPROCESS "--channels 1 --dtype u8 --size 1 --patch 1 --frames 3 --video"));
    expect_npy("out.npy", "|u1", "(6667, 3)", frames, sizeof frames);
    expect_failure(quern("preprocess files/rgb.png --preset qwen2-vl --video -o out.npy"), 1,
                   "--video takes one .npy file");
}

Test(models, five_channels_letterboxed)
{
    write_npy("in.npy", "|u1", "(1, 1, 5)", "\2\4\6\10\12", 5);
    assert_success(quern(PREPROCESS "--channels 5 --size 1,2 --fit letterbox --layout nhwc "
                                    "--mean 0,0,0,0,2 --std 2 --pad-value 2,2,2,4,8"));
    expect_npy("out.npy", "<f4", "(1, 1, 2, 5)", (float[]){1, 2, 3, 4, 4, 1, 1, 1, 2, 3}, 40);
    expect_failure(quern(PREPROCESS "--channels 5 --size 1 --std 1,2,3"), 2,
                   "each of the 5 --channels");
}

Test(models, refusals_point_at_the_options)
{
    const char *const cases[][2] = {
        {"preprocess files/version-1.npy --size 4", "version-1.npy: image.c is 5"},
        {"preprocess files/version-1.npy --size 4", "--channels sets"},
        {"preprocess files/rgb.png --preset detr --size 4", "raise --size"},
        {"preprocess files/rgb.png --preset qwen2-vl --max-pixels 99", "--pixel-budget would"},
        {"resize files/rgb.png --long-side 4 --rounding detr", "goes with --short-side"},
        {"resize files/rgba-16-bit.png --size 4 --keep-format --background 0", "only for 8 bits"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        expect_failure(quern("%s -o out.npy", cases[i][0]), 1, cases[i][1]);
    expect_listing(".", "");
}

Test(models, resizing_in_floats_does_not_round)
{
    write_npy("in.npy", "|u1", "(1, 2)", "\1\2", 2);
    assert_success(quern(PREPROCESS "--channels 1 --size 1 --resize-in-floats"));
    expect_npy("out.npy", "<f4", "(1, 1, 1, 1)", (float[]){1.5F}, 4);
}

Test(models, warnings_of_a_normalization_that_cannot_be_meant)
{
    const char *const cases[][2] = {
        {"--size 4 --mean 0.485,0.456,0.406 --std 0.229,0.224,0.225", "add --pixel-scale 1/255"},
        {"--preset siglip --size 4 --dtype u8", "from -1 to 1 are rounded and clipped to u8"},
        {"--preset yolo --size 4 --dtype i8", "add --output-scale"},
        {"--preset transformers-clip --size 4 --dtype u8", "add --output-scale"},
        {"--preset transformers-clip --size 4 --pixel-scale 1/255", "set --pixel-scale 1\n"},
        {"--preset clip --size 4 --mean 127.5 --std 127.5", "suits pixels from 0 to 255"},
        {"--size 4 --pixel-scale 1/65535", "8-bit pixels run to 255"},
        {"--size 4 --mean 0.5 --std 0.5 --pixel-scale 1", NULL},
        {"--size 4 --mean 127.5 --std 127.5", NULL},
        {"--size 4 --dtype u8", NULL},
        {"--size 4 --dtype i8 --mean 128", NULL},
        {"--preset siglip --size 4 --dtype i8 --output-scale 1/128", NULL},
        {"--preset yolo --size 4 --pixel-scale 1 --dtype u8", NULL},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct outcome outcome =
            quern("preprocess files/rgb.png files/420.jpg %s -o out.npy", cases[i][0]);
        expect_failure(outcome, 0, cases[i][1] ? cases[i][1] : "");
        cr_expect_eq(strchr(outcome.err, '\n'), strrchr(outcome.err, '\n'), "warned twice");
        cr_expect(cases[i][1] || !outcome.err[0], "%s: %s", cases[i][0], outcome.err);
    }
    expect_failure(
        quern("preprocess files/rgb-16-bit.png --keep-format --size 4 --pixel-scale 1/255 "
              "-o out.npy"),
        0, "add --pixel-scale 1/65535");
}

Test(models, a_size_option_is_never_ignored_in_silence)
{
    const struct {
        const char *options;
        int status;
        const char *words;
    } cases[] = {
        {"--size 4 --short-side 6", 0, "--short-side has no effect without --fit center-crop"},
        {"--preset qwen2-vl --short-side 56", 2, "--short-side has no effect"},
        {"--preset qwen2-vl --long-side 56", 2, "--long-side has no effect"},
        {"--preset qwen2-vl --size 28 --pixel-budget 9999", 2, "pixel-budget with a --size"},
        {"--preset detr --pixel-budget 9999", 2, "--pixel-budget has no effect"},
        {"--preset yolo-rect --long-side 64", 2, "--long-side has no effect"},
        {"--pixel-budget 9999 --short-side 8", 2, "--short-side has no effect"},
        {"--preset clip --rounding detr", 2, "--rounding has no effect"},
        {"--size 4 --short-side 6 --fit center-crop", 0, NULL},
        {"--preset imagenet --size 4 --fit stretch", 0, NULL},
        {"--preset detr --size-rule long-side --rounding sam --long-side 8", 0, NULL},
        {"--preset detr --size-rule pixel-budget --pixel-budget 64", 0, NULL},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct outcome outcome = quern("preprocess files/rgb.png %s -o out.npy", cases[i].options);
        expect_failure(outcome, cases[i].status, cases[i].words ? cases[i].words : "");
        cr_expect(cases[i].words || !outcome.err[0], "%s: %s", cases[i].options, outcome.err);
    }
}

Test(models, a_preset_that_lacks_16_bits_names_the_way_out)
{
    const char *job = "preprocess files/rgb-16-bit.png --keep-format --preset imagenet "
                      "--pixel-scale 1/65535 -o out.npy";
    expect_failure(quern("%s", job), 1, "--compat none has every filter for u8, u16 and f32");
    assert_success(quern("%s --compat none --antialias", job));
}

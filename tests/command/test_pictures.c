/* Pictures' own formats on the way in, and JPEG, PNG and WebP on the way out. */
#include <math.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "harness.h"

COMMAND_SUITE(pictures);

#define COPY "resize --scale-factor 1 --keep-format "

static void expect_start(const char *path, size_t offset, const char *signature)
{
    cr_expect_arr_eq(read_file(path).data + offset, signature, strlen(signature), "%s", path);
}

static double mean_error(const char *path, const char *other, const char *shape)
{
    assert_success(quern(COPY "%s %s -o both.npy", path, other));
    struct bytes both = read_npy("both.npy", "|u1", shape);
    size_t samples = both.size / 2;
    double sum = 0;
    for (size_t i = 0; i < samples; i++)
        sum += abs(both.data[i] - both.data[samples + i]);
    return sum / (double)samples;
}

Test(pictures, the_name_chooses_the_encoder_and_quality_counts)
{
    const struct {
        const char *name, *signature;
        size_t offset;
    } cases[] = {{"out.JPG", "\xFF\xD8\xFF", 0}, {"out.webp", "WEBPVP8 ", 8}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_success(quern(COPY "photos/chelsea.png -o %s", cases[i].name));
        expect_start(cases[i].name, cases[i].offset, cases[i].signature);
        cr_expect_lt(mean_error(cases[i].name, "photos/chelsea.png", "(2, 300, 451, 3)"), 2.5);
        assert_success(quern(COPY "photos/chelsea.png -o %s --quality 5", cases[i].name));
        cr_expect_gt(mean_error(cases[i].name, "photos/chelsea.png", "(2, 300, 451, 3)"), 4);
    }
    assert_success(quern(COPY "files/rgba.png -o alpha.webp --lossless"));
    cr_expect_eq(mean_error("alpha.webp", "files/rgba.png", "(2, 13, 19, 4)"), 0);
    assert_success(quern(COPY "files/gray.png -o gray.jpeg"));
    cr_expect_lt(mean_error("gray.jpeg", "files/gray.png", "(2, 13, 19, 1)"), 4);
}

Test(pictures, a_folder_in_a_format)
{
    assert_success(quern(COPY "files/rgb.png files/lossy.webp -o out --format jpeg"));
    assert_success(quern(COPY "files/gray-alpha.png -o out --format webp"));
    expect_listing("out", "gray-alpha.webp|lossy.jpg|rgb.jpg");
    expect_start("out/lossy.jpg", 0, "\xFF\xD8\xFF");
}

Test(pictures, no_folder_is_made_of_a_picture_name)
{
    const char *const refused[] = {"tif", "TIFF", "bmp", "gif", "avif", "heic", "jxl", "npz"};
    for (size_t i = 0; i < COUNT_OF(refused); i++)
        expect_failure(quern(COPY "files/rgb.png -o out.%s", refused[i]), 1, "the output must be");
    expect_failure(quern(COPY "files/rgb.png files/gray.png -o out.webp"), 1,
                   "a WebP holds one image");
    expect_listing(".", "");

    cr_assert(mkdir("old.webp", 0700) == 0 && mkdir("old.gif", 0700) == 0);
    const char *const folders[] = {"old.webp", "old.gif", "new.tiff/", "new.jpg/"};
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        assert_success(quern(COPY "files/rgb.png -o %s", folders[i]));
        expect_listing(folders[i], "rgb.png");
    }
}

Test(pictures, what_a_format_cannot_hold)
{
    expect_failure(quern(COPY "files/rgba.png -o out.jpg"), 1, "rgba.png: the result has alpha");
    expect_failure(quern(COPY "files/gray-16-bit.png -o out.webp"), 1, "the result is u16");
    expect_failure(quern("resize files/rgb.png --size 1,16384 -o out.webp"), 1,
                   "sides end at 16383");
    expect_failure(quern(COPY "files/rgb.png -o out.png --format webp"), 1,
                   "goes against this name");
    expect_failure(quern(COPY "files/rgb.png -o out --quality 50"), 1, "--quality is for JPEG");
    expect_failure(quern(COPY "files/rgb.png -o out.jpg --lossless"), 1, "cannot be --lossless");
    expect_failure(quern(COPY "files/rgb.png files/gray.png -o out.npy"), 1,
                   "gray.png: its result is u8 with c = 1");
    expect_listing(".", "");
}

static void limit_file_size(void)
{
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){8000, 8000});
}

Test(pictures, a_full_disk_stops_each_encoder)
{
    const char *const jobs[] = {COPY "photos/rocket.jpg -o out.jpg",
                                COPY "photos/rocket.jpg -o out.webp"};
    for (size_t i = 0; i < COUNT_OF(jobs); i++)
        expect_failure(finish_quern(start_quern(limit_file_size, jobs[i])), 1, "File too large");
    expect_listing(".", "");
}

Test(pictures, a_depth_of_1234_is_kept_or_its_loss_is_told)
{
    write_npy("in.npy", "<u2", "(2, 2)", (uint16_t[]){1234, 1234, 1234, 1234}, 8);
    assert_success(quern(COPY "in.npy -o depth.png"));
    expect_start("depth.png", 24, "\x10"); /* the header's bit depth */
    struct outcome outcome =
        quern("resize depth.png --size 3 --filter bicubic --keep-format -o small.png");
    cr_expect_str_empty(outcome.err);
    assert_success(quern("resize small.png --size 1 --keep-format -o out.npy"));
    expect_npy("out.npy", "<u2", "(1, 1, 1, 1)", (uint16_t[]){1234}, 2);

    expect_failure(quern("resize depth.png --size 1 -o out.npy"), 0,
                   "depth.png has 16 bits a sample");
    expect_npy("out.npy", "|u1", "(1, 1, 1, 3)", "\4\4\4", 3);

    assert_success(
        quern("preprocess depth.png --size 1 --keep-format --channels 1 --pixel-scale 1/2 "
              "-o out.npy"));
    expect_npy("out.npy", "<f4", "(1, 1, 1, 1)", (float[]){617}, 4);
}

Test(pictures, alpha_is_dropped_kept_weighed_or_laid_over_a_colour)
{
    /* Opaque white beside transparent black. */
    write_npy("in.npy", "|u1", "(1, 2, 4)", "\xFF\xFF\xFF\xFF\0\0\0\0", 8);
    assert_success(quern(COPY "in.npy -o edge.png"));
    expect_failure(quern("resize edge.png --size 1 -o out.npy"), 0, "edge.png has transparency");
    assert_success(quern("resize edge.png --size 1 --keep-alpha -o out.npy"));
    expect_npy("out.npy", "|u1", "(1, 1, 1, 4)", "\x80\x80\x80\x80", 4);
    assert_success(quern("resize edge.png --size 1 --premultiply -o out.npy"));
    expect_npy("out.npy", "|u1", "(1, 1, 1, 4)", "\xFF\xFF\xFF\x80", 4);
    assert_success(quern("resize edge.png --size 1,2 --background 10,20,30 -o out.npy"));
    expect_npy("out.npy", "|u1", "(1, 1, 2, 3)", "\xFF\xFF\xFF\x0A\x14\x1E", 6);
    assert_success(quern("preprocess edge.png --size 1,2 --background 7 -o out.npy"));
    expect_npy("out.npy", "<f4", "(1, 3, 1, 2)", (float[]){255, 7, 255, 7, 255, 7}, 24);

    assert_success(quern("resize edge.png --scale-factor 1 --background 10,20,30 -o out.npy"));
    expect_npy("out.npy", "|u1", "(1, 1, 2, 3)", "\xFF\xFF\xFF\x0A\x14\x1E", 6);

    /* Pictures without alpha may be among them. */
    assert_success(quern("resize files/rgb.png --size 4 -o plain.png"));
    const char *const options[] = {"--premultiply", "--background 255"};
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        assert_success(quern("resize edge.png files/rgb.png --size 4 %s -o out", options[i]));
        expect_same_file("out/rgb.png", "plain.png");
    }
}

Test(pictures, scaled_decoding_changes_the_values_a_little_and_the_geometry_not_at_all)
{
    const char *const jobs[] = {
        "resize --long-side 75 --antialias", "resize --scale-factor 0.1172 --antialias",
        "preprocess --size 50,75 --fit letterbox --antialias --dtype u8 --placements"};
    for (size_t i = 0; i < COUNT_OF(jobs); i++) {
        struct outcome full = quern("%s photos/rocket.jpg -o full.png", jobs[i]);
        struct outcome scaled =
            quern("%s photos/rocket.jpg --scaled-decoding -o scaled.png", jobs[i]);
        assert_success(scaled);
        cr_expect_str_eq(scaled.out, full.out);
        double error = mean_error("full.png", "scaled.png", "(2, 50, 75, 3)");
        cr_expect(error > 0 && error < 4, "%s: %g", jobs[i], error);
    }
}

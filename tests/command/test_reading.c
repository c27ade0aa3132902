/* Input files, good and bad. Unfolding by a kernel of one pixel shows what was read. */
#include <stdio.h>
#include <sys/stat.h>
#include <zlib.h>

#include "harness.h"

COMMAND_SUITE(reading);

#define COPY "unfold --kernel 1 -o out.npy "

static void check_sample(char **row)
{
    assert_success(quern(COPY "files/%s", row[0]));
    char shape[64];
    (void)snprintf(shape, sizeof shape, "(%s, %s, %s, %s)", row[1], row[2], row[3], row[4]);
    cr_expect_eq(checksum(read_npy("out.npy", NULL, shape)), strtoul(row[5], NULL, 16),
                 "%s is misread", row[0]);
}

Test(reading, files_are_read_as_pillow_and_numpy_read_them)
{
    cr_assert_geq(for_each_row("files/expected.tsv", 6, check_sample), 50);
}

Test(reading, a_missing_batch_axis_follows_the_layout)
{
    assert_success(quern(COPY "files/image.npy --layout nchw --output-layout nhwc"));
    read_npy("out.npy", "|i1", "(1, 4, 5, 3)");
    assert_success(quern(COPY "files/fortran-gray-image.npy --layout nchw"));
    read_npy("out.npy", "<u2", "(1, 1, 4, 5)");
}

Test(reading, every_dtype_keeps_its_name)
{
    const char *const dtypes[] = {"|u1", "|i1", "<u2", "<i2", "<i4",
                                  "<i8", "<f2", "<V2", "<f4", "<f8"};
    for (size_t i = 0; i < COUNT_OF(dtypes); i++) {
        size_t size = (size_t)(dtypes[i][2] - '0');
        write_npy("in.npy", dtypes[i], "(1, 1)", "abcdefgh", size);
        assert_success(quern(COPY "in.npy"));
        expect_npy("out.npy", dtypes[i], "(1, 1, 1, 1)", "abcdefgh", size);
    }
}

Test(reading, headers_of_other_writers)
{
    write_raw_npy("in.npy", "{\"shape\":(1L,2L,),\"fortran_order\":False,\"descr\":\"u1\"}", "ab",
                  2);
    assert_success(quern(COPY "in.npy"));
    expect_npy("out.npy", "|u1", "(1, 1, 2, 1)", "ab", 2);
}

Test(reading, an_empty_batch_stays_empty)
{
    write_npy("in.npy", "<f4", "(0, 4, 4, 3)", "", 0);
    assert_success(quern(COPY "in.npy"));
    expect_npy("out.npy", "<f4", "(0, 4, 4, 3)", "", 0);
}

Test(reading, tensors_of_several_rounds_in_both_orders)
{
    enum { IMAGES = 40000, PIXELS = 6 };
    static int32_t c_order[IMAGES * PIXELS], fortran_order[IMAGES * PIXELS];
    for (int i = 0; i < IMAGES * PIXELS; i++) {
        int image = i / PIXELS, y = i % PIXELS / 3, x = i % 3;
        c_order[i] = fortran_order[(x * 2 + y) * IMAGES + image] = i;
    }
    write_npy("c.npy", "<i4", "(40000, 2, 3, 1)", c_order, sizeof c_order);
    write_raw_npy("f.npy", "{'descr': '<i4', 'fortran_order': True, 'shape': (40000, 2, 3, 1)}",
                  fortran_order, sizeof fortran_order);
    for (const char *order = "cf"; *order; order++) {
        assert_success(quern(COPY "%c.npy", *order));
        expect_npy("out.npy", "<i4", "(40000, 2, 3, 1)", c_order, sizeof c_order);
    }
}

Test(reading, pipes_serve_as_files)
{
    const char *const samples[] = {"files/420.jpg", "files/rgb.png", "files/lossy.webp",
                                   "files/version-2.npy"};
    cr_assert_eq(mkfifo("pipe", 0600), 0);
    for (size_t i = 0; i < COUNT_OF(samples); i++) {
        assert_success(quern("unfold --kernel 1 -o direct.npy %s", samples[i]));
        struct bytes sample = read_file(samples[i]);
        pid_t child = start_quern(NULL, COPY "pipe");
        write_file("pipe", sample.data, sample.size);
        assert_success(finish_quern(child));
        expect_same_file("out.npy", "direct.npy");
    }
}

Test(reading, every_missing_file_is_named)
{
    struct outcome outcome = quern(COPY "gone.png files/rgb.png 'also gone.jpg'");
    expect_failure(outcome, 1, "gone.png: No such file");
    expect_failure(outcome, 1, "also gone.jpg: No such file");
    expect_listing(".", "");
}

Test(reading, truncated_files)
{
    const char *const samples[] = {"files/420.jpg",        "files/progressive.jpg",
                                   "files/interlaced.png", "files/exif.webp",
                                   "files/version-1.npy",  "files/fortran.npy"};
    for (size_t i = 0; i < COUNT_OF(samples); i++) {
        struct bytes sample = read_file(samples[i]);
        const size_t sizes[] = {1, 7, 9, 30, sample.size / 2, sample.size - 20, sample.size - 1};
        for (size_t k = 0; k < COUNT_OF(sizes); k++) {
            write_file("cut", sample.data, sizes[k]);
            expect_failure(quern(COPY "cut"), 1, "cut: the file is truncated");
        }
    }
    expect_listing(".", "cut");
}

Test(reading, foreign_files)
{
    const char *const contents[] = {"GIF89a......", "\x89HDF\r\n\x1a\n....", "\xFF\xFEtext",
                                    "\x93text......"};
    for (size_t i = 0; i < COUNT_OF(contents); i++) {
        write_file("odd.png", contents[i], strlen(contents[i]));
        expect_failure(quern(COPY "odd.png"), 1, "odd.png: not a JPEG, PNG or WebP file");
    }
    write_file("odd.png", "", 0);
    expect_failure(quern(COPY "files/rgb.png odd.png"), 1, "odd.png: the file is empty");
    expect_failure(quern(COPY "files/rgb.png files/image.npy"), 1,
                   "image.npy: a .npy tensor must be the only input");
}

Test(reading, damaged_pixels_are_not_made_up)
{
    struct bytes png = read_file("files/rgb.png"), jpeg = read_file("photos/rocket.jpg");
    png.data[png.size / 2] ^= 1;
    write_file("bad.png", png.data, png.size);
    expect_failure(quern(COPY "bad.png"), 1, "bad.png: damaged PNG");
    jpeg.data[jpeg.size / 2] = 0xFF;
    jpeg.data[jpeg.size / 2 + 1] = 0xD9; /* the end marker */
    write_file("bad.jpg", jpeg.data, jpeg.size);
    expect_failure(quern(COPY "bad.jpg"), 1, "bad.jpg: unreadable JPEG");
}

Test(reading, absurd_pictures)
{
    struct bytes png = read_file("files/rgb.png"), jpeg = read_file("files/420.jpg");
    png.data[16] = png.data[20] = 0x40; /* the top bytes of the width and the height */
    uLong crc = crc32(0, png.data + 12, 17);
    for (int i = 0; i < 4; i++)
        png.data[29 + i] = (uint8_t)(crc >> (24 - 8 * i));
    write_file("huge.png", png.data, png.size);
    expect_failure(quern(COPY "huge.png"), 1, "huge.png: too large: 1073741843 x 1073741837");

    png = read_file("files/xmp.png");
    png.data[33] = 0x61; /* the top byte of the text chunk's length */
    write_file("huge.png", png.data, png.size);
    expect_failure(quern(COPY "huge.png"), 1, "huge.png: too large: a PNG chunk claims");

    uint8_t *frame = memmem(jpeg.data, jpeg.size, "\xFF\xC0", 2);
    frame[5] = frame[7] = 0xF0;
    write_file("huge.jpg", jpeg.data, jpeg.size);
    expect_failure(quern(COPY "huge.jpg"), 1, "huge.jpg: too large: 61459 x 61453");

    expect_failure(quern(COPY "files/rgb.png --max-pixels 246"), 1, "--max-pixels is 246");
    assert_success(quern(COPY "files/rgb.png --max-pixels 247"));
}

Test(reading, unusable_tensors)
{
    const char *const cases[][3] = {
        {"<c8", "(1, 1)", "the dtype is '<c8'"},
        {"|O", "(1, 1)", "the dtype is '|O'"},
        {"|u1", "(8,)", "the array is 1-dimensional"},
        {"|u1", "(1, 1, 1, 1, 1)", "the array is 5-dimensional"},
        {"|u1", "(1, -1)", "the .npy header is damaged"},
        {"|u1", "(1 1)", "the .npy header is damaged"},
        {"|u1", "(99999999999, 0, 1, 1)", "its images are empty"},
        {"|u1", "(100000, 100000, 100000)", "the file is truncated"},
        {"|u1", "(4294967296, 4294967296)", "too large"},
        {"|u1", "(1, 99999999999999999999999)", "too large"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        write_npy("in.npy", cases[i][0], cases[i][1], "abcdefgh", 8);
        struct outcome outcome = quern(COPY "in.npy");
        expect_failure(outcome, 1, "in.npy: ");
        expect_failure(outcome, 1, cases[i][2]);
    }
    write_file("in.npy", "\x93NUMPY\4\0\0\0", 10);
    expect_failure(quern(COPY "in.npy"), 1, "the .npy version is 4");
}

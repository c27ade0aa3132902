/* One file's pixels: Pillow's values in every mode, and every way of turning them. */
#include "codec/samples.h"

/* Decodes into padded rows that end at a guard page, from a file that does too. */
static void expect_pixels(quern_file file, const quern_decode_params *params,
                          const quern_tensor *expected)
{
    size_t row = bytes_of(expected) / (size_t)expected->h, stride = row + 6;
    size_t bytes = stride * (size_t)(expected->h - 1) + row;
    for (int at_end = 0; at_end < 2; at_end++) {
        struct guarded input = guarded_alloc(file.size, at_end), out = guarded_alloc(bytes, at_end);
        quern_tensor image = *expected;
        image.data = memset(out.data, 0xA5, bytes);
        image.row_stride = (int64_t)stride;
        quern_file copy = {memcpy(input.data, file.data, file.size), file.size};
        cr_assert_eq(quern_decode(&copy, params, &image, NULL), QUERN_OK);
        for (size_t y = 0; y < (size_t)expected->h; y++) {
            cr_assert_arr_eq(out.data + y * stride, (uint8_t *)expected->data + y * row, row);
            cr_assert(y == 0 || !memcmp(out.data + y * stride - 6, "\xA5\xA5\xA5\xA5\xA5\xA5", 6));
        }
        guarded_free(&input);
        guarded_free(&out);
    }
}

static int64_t number(const char *text)
{
    return strtoll(text, NULL, 10);
}

/* `shape` is h, w, c and the checksum. */
static void expect_recorded(const char *name, quern_decode_params params, char **shape)
{
    quern_tensor image = decoded(sample(name), &params);
    cr_expect(
        image.h == number(shape[0]) && image.w == number(shape[1]) && image.c == number(shape[2]) &&
            checksum((struct bytes){image.data, bytes_of(&image)}) == strtoul(shape[3], NULL, 16),
        "%s is misread in mode %d, for a side of %d", name, params.mode, (int)params.min_h);
    expect_pixels(sample(name), &params, &image);
    free(image.data);
}

static void check_rgb(char **row)
{
    if (!strstr(row[0], ".npy"))
        expect_recorded(row[0], (quern_decode_params){0}, row + 2);
}

static void check_other_mode(char **row)
{
    expect_recorded(row[0],
                    (quern_decode_params){(quern_decode_mode)number(row[1]),
                                          .min_h = number(row[2]), .min_w = number(row[2])},
                    row + 3);
}

Test(decode, pixels_are_pillows)
{
    cr_assert_geq(for_each_row(SAMPLES "expected.tsv", 6, check_rgb), 60);
    cr_assert_geq(for_each_row(SAMPLES "decoded.tsv", 7, check_other_mode), 110);
}

/* By the EXIF standard's table of what the stored first row and first column show. */
static int64_t stored_index(int orientation, int64_t h, int64_t w, int64_t y, int64_t x)
{
    switch (orientation) {
    case 2: return y * w + (w - 1 - x);
    case 3: return (h - 1 - y) * w + (w - 1 - x);
    case 4: return (h - 1 - y) * w + x;
    case 5: return x * w + y;
    case 6: return (h - 1 - x) * w + y;
    case 7: return (h - 1 - x) * w + (w - 1 - y);
    case 8: return x * w + (w - 1 - y);
    default: return y * w + x;
    }
}

/* A long side meets the ends of the strips and runs that pictures are turned in. */
static int64_t random_side(uint64_t *seed, bool may_be_long)
{
    const int64_t sides[] = {
        1, 2, random_between(seed, 3, 12), random_between(seed, 3, 40), 257, 1024, 1025, 2060};
    return sides[random_between(seed, 0, may_be_long ? 7 : 3)];
}

Test(decode, every_orientation_of_every_pixel_format)
{
    uint64_t seed = 1;
    for (int trial = 0; trial < 2 * 8 * 8 * 4; trial++) {
        int orientation = trial % 8 + 1;
        quern_tensor stored = {NULL, trial / 32 % 2 ? QUERN_U16 : QUERN_U8, QUERN_NHWC, .n = 1,
                               .c = trial / 8 % 4 + 1};
        if (trial >= 8 * 8 * 4) { /* u8 RGB has loops of its own */
            stored.dtype = QUERN_U8;
            stored.c = 3;
        }
        stored.h = random_side(&seed, true);
        stored.w = random_side(&seed, stored.h < 257);
        size_t bytes = bytes_of(&stored), pixel = bytes / (size_t)(stored.h * stored.w);
        quern_tensor upright = stored;
        upright.h = orientation > 4 ? stored.w : stored.h;
        upright.w = orientation > 4 ? stored.h : stored.w;
        stored.data = malloc(bytes);
        upright.data = malloc(bytes);
        random_bytes(&seed, stored.data, bytes);
        for (int64_t i = 0; i < upright.h * upright.w; i++) {
            int64_t from =
                stored_index(orientation, stored.h, stored.w, i / upright.w, i % upright.w);
            memcpy((char *)upright.data + (size_t)i * pixel,
                   (char *)stored.data + (size_t)from * pixel, pixel);
        }
        quern_file file = make_png(&stored, orientation, trial / 64 % 2);
        expect_pixels(file, &(quern_decode_params){.mode = QUERN_DECODE_KEEP_FORMAT}, &upright);
        free((void *)file.data);
        free(stored.data);
        free(upright.data);
    }
}

Test(decode, the_header_tells_the_file_as_it_is)
{
    const struct {
        const char *name;
        quern_file_info info;
    } cases[] = {
        {"exif-6.jpg", {QUERN_OK, QUERN_FILE_JPEG, 19, 13, 3, 8, 6, .reduction = 1}},
        {"gray.jpg", {QUERN_OK, QUERN_FILE_JPEG, 13, 19, 1, 8, 1, .reduction = 1}},
        {"exif-after-pixels.png", {QUERN_OK, QUERN_FILE_PNG, 19, 13, 3, 8, 5, .reduction = 1}},
        {"rgba-16-bit.png", {QUERN_OK, QUERN_FILE_PNG, 7, 11, 4, 16, 1, .reduction = 1}},
        {"lossless-alpha.webp", {QUERN_OK, QUERN_FILE_WEBP, 19, 13, 4, 8, 7, .reduction = 1}},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        quern_file file = sample(cases[i].name);
        quern_file_info info;
        cr_assert_eq(quern_decode_header(&file, NULL, &info), QUERN_OK);
        cr_expect_arr_eq(&info, &cases[i].info, offsetof(quern_file_info, image), "%s",
                         cases[i].name);
        cr_expect(info.image.dtype == QUERN_U8 && info.image.c == 3 && !info.message[0]);
    }
}

Test(decode, the_least_size_is_of_the_upright_picture)
{
    quern_file file = sample("exif-6.jpg"); /* 19 high and 13 wide, once upright */
    quern_file_info info;
    cr_assert_eq(quern_decode_header(&file, &(quern_decode_params){.min_h = 4}, &info), QUERN_OK);
    cr_expect(info.reduction == 4 && info.image.h == 5 && info.image.w == 4 && info.h == 19);
    cr_assert_eq(quern_decode_header(&file, &(quern_decode_params){.min_w = 4}, &info), QUERN_OK);
    cr_expect(info.reduction == 2 && info.image.h == 10 && info.image.w == 7);
}

/* Bad files and bad arguments: a status, a message, and not a word on any stream. */
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zlib.h>

#include "codec/samples.h"

struct capture {
    int file, stderr_before;
};

static struct capture capture_streams(void)
{
    struct capture capture = {memfd_create("streams", 0), dup(STDERR_FILENO)};
    cr_assert(dup2(capture.file, STDOUT_FILENO) >= 0 && dup2(capture.file, STDERR_FILENO) >= 0);
    return capture;
}

static void expect_silence(struct capture capture)
{
    (void)fflush(NULL);
    dup2(capture.stderr_before, STDERR_FILENO);
    cr_expect_eq(lseek(capture.file, 0, SEEK_END), 0, "something was printed");
}

static quern_file_info try_decoding(quern_file file, const quern_decode_params *params)
{
    quern_file_info info;
    if (quern_decode_header(&file, params, &info) != QUERN_OK)
        return info;
    void *pixels = info.image.data = malloc(bytes_of(&info.image));
    quern_status status = quern_decode(&file, params, &info.image, &info);
    cr_assert_eq(status, info.status);
    free(pixels);
    return info;
}

static void expect_refusal(quern_file_info info, quern_status status, const char *words)
{
    cr_expect(info.status == status && strstr(info.message, words),
              "wanted %s about '%s', got %s: %s", quern_status_name(status), words,
              quern_status_name(info.status), info.message);
}

static const char *const kinds[] = {"420.jpg",   "progressive.jpg",      "interlaced.png",
                                    "xmp.png",   "lossy-alpha.webp",     "lossless.webp",
                                    "exif.webp", "animated-inset-5.webp"};

Test(refusals, a_file_cut_anywhere_is_truncated)
{
    struct capture capture = capture_streams();
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        quern_file whole = sample(kinds[i]);
        struct guarded block = guarded_alloc(whole.size, true);
        for (size_t size = 1; size < whole.size; size++) {
            quern_file cut = {memcpy(block.data + whole.size - size, whole.data, size), size};
            expect_refusal(try_decoding(cut, NULL), QUERN_INVALID_ARGUMENT, "is truncated");
        }
        guarded_free(&block);
    }
    expect_silence(capture);
}

Test(refusals, damage_anywhere_is_told_or_harmless)
{
    struct capture capture = capture_streams();
    const quern_decode_params params = {.max_pixels = 1 << 16};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        quern_file file = sample(kinds[i]);
        size_t refused = 0;
        for (uint8_t *byte = (uint8_t *)file.data; byte < (uint8_t *)file.data + file.size;
             byte++) {
            *byte ^= 0xFF;
            quern_file_info info = try_decoding(file, &params);
            cr_assert_eq(info.status == QUERN_OK, !info.message[0]);
            refused += info.status != QUERN_OK;
            *byte ^= 0xFF;
        }
        cr_expect_geq(refused, 20, "%s", kinds[i]);
    }
    expect_silence(capture);
}

Test(refusals, other_formats_are_named)
{
    const char *const cases[][2] = {{"GIF89a..", "but GIF"},
                                    {"....ftypheic....", "but HEIC"},
                                    {"RIFF....WAVEfmt ", "not a JPEG, PNG or WebP file"},
                                    {"G", "not a JPEG, PNG or WebP file"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        expect_refusal(try_decoding((quern_file){cases[i][0], strlen(cases[i][0])}, NULL),
                       QUERN_UNSUPPORTED, cases[i][1]);
    expect_refusal(try_decoding((quern_file){0}, NULL), QUERN_INVALID_ARGUMENT, "is empty");
}

Test(refusals, the_pixel_limit_holds_before_decoding)
{
    const char *const names[] = {"420.jpg", "rgb.png", "lossy.webp", "animated.webp"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        quern_file file = sample(names[i]);
        quern_file_info info;
        quern_decode_header(&file, &(quern_decode_params){.max_pixels = 246, .min_h = 1}, &info);
        expect_refusal(info, QUERN_TOO_LARGE, "max_pixels is 246");
        cr_expect_eq(info.h * info.w, 247);
        cr_expect_eq(try_decoding(file, &(quern_decode_params){.max_pixels = 247}).status,
                     QUERN_OK);
    }
    quern_file canvas = sample("animated.webp");
    memcpy((uint8_t *)canvas.data + 24, (uint8_t[]){0, 0x80, 0, 0, 0x80, 0}, 6);
    expect_refusal(try_decoding(canvas, NULL), QUERN_TOO_LARGE, "32769 x 32769");
}

/* `file` with `copies` of `insert` at `offset`. The caller frees the data. */
static quern_file with_copies(quern_file file, size_t offset, quern_file insert, int copies)
{
    char *data = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&data, &size);
    (void)fwrite(file.data, 1, offset, stream);
    for (int i = 0; i < copies; i++)
        (void)fwrite(insert.data, 1, insert.size, stream);
    (void)fwrite((const char *)file.data + offset, 1, file.size - offset, stream);
    cr_assert_eq(fclose(stream), 0);
    return (quern_file){data, size};
}

Test(refusals, a_jpeg_of_endless_scans)
{
    quern_file file = sample("progressive.jpg");
    const uint8_t *scan = memmem(file.data, file.size, "\xFF\xDA", 2);
    size_t offset = (size_t)(scan - (const uint8_t *)file.data);
    const uint8_t *next = memmem(scan, file.size - offset, "\xFF\xC4", 2);
    quern_file long_file =
        with_copies(file, offset, (quern_file){scan, (size_t)(next - scan)}, 500);
    expect_refusal(try_decoding(long_file, NULL), QUERN_TOO_LARGE, "more than 500 scans");
    free((void *)long_file.data);
}

Test(refusals, a_png_with_a_critical_chunk_of_its_own)
{
    uint8_t chunk[12] = "\0\0\0\0CgBI";
    uLong crc = crc32(0, chunk + 4, 4);
    for (int i = 0; i < 4; i++)
        chunk[8 + i] = (uint8_t)(crc >> (24 - 8 * i));
    quern_file file = with_copies(sample("rgb.png"), 8, (quern_file){chunk, sizeof chunk}, 1);
    expect_refusal(try_decoding(file, NULL), QUERN_INVALID_ARGUMENT, "marked critical");
    free((void *)file.data);
}

Test(refusals, wrong_params)
{
    quern_file file = sample("rgb.png");
    const struct {
        quern_decode_params params;
        const char *words;
    } cases[] = {{{.mode = (quern_decode_mode)3}, "params.mode is 3"},
                 {{.max_pixels = -1}, "params.max_pixels is -1"},
                 {{.min_w = -2}, "params.min_w is -2"},
                 {{.reserved[7] = 1}, "params.reserved[7]"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        expect_refusal(try_decoding(file, &cases[i].params), QUERN_INVALID_ARGUMENT,
                       cases[i].words);
    expect_refusal(try_decoding((quern_file){NULL, 1}, NULL), QUERN_INVALID_ARGUMENT, "is NULL");
    cr_expect_eq(quern_decode_header(&file, NULL, NULL), QUERN_INVALID_ARGUMENT);
    cr_expect_eq(quern_decode(&file, NULL, NULL, NULL), QUERN_INVALID_ARGUMENT);
}

Test(refusals, an_image_that_does_not_fit_is_left_alone)
{
    static uint8_t pixels[13 * 19 * 4], zeros[sizeof pixels];
    quern_file file = sample("420.jpg");
    const struct {
        quern_tensor image;
        const char *words;
    } cases[] = {
        {{pixels, QUERN_U8, QUERN_NHWC, .n = 1, .c = 3, .h = 19, .w = 13}, "h = 13 and w = 19"},
        {{pixels, QUERN_U8, QUERN_NCHW, .n = 1, .c = 3, .h = 13, .w = 19}, "u8 and NHWC"},
        {{NULL, QUERN_U8, QUERN_NHWC, .n = 1, .c = 3, .h = 13, .w = 19}, "image.data"},
        {{pixels, QUERN_U8, QUERN_NHWC, 1, 3, 13, 19, .row_stride = 56}, "image.row_stride is 56"},
        {{pixels, QUERN_U8, QUERN_NHWC, 1, 3, 13, 19, .pixel_stride = 4},
         "image.pixel_stride is 4"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        quern_file_info info;
        quern_decode(&file, NULL, &cases[i].image, &info);
        expect_refusal(info, QUERN_INVALID_ARGUMENT, cases[i].words);
    }
    cr_expect_arr_eq(pixels, zeros, sizeof pixels);
}

/* Decoding, over libjpeg-turbo's own time for the same file. The two take turns, and the median of
 * the pairs' ratios counts, which a drifting clock leaves alone. libjpeg-turbo turns nothing. */
#include <math.h>
#include <quern/codec.h>
#include <stdio.h> /* before jpeglib.h, which needs it */
#include <stdlib.h>
#include <time.h>

#include <jpeglib.h>

#include "support.h"

enum { MOST_PAIRS = 4096 };

static const struct decode_case {
    int64_t h, w;
    int orientation;
    bool progressive;
} cases[] = {
    {375, 500, 1, false},   {375, 500, 6, false},   {1080, 1920, 1, false}, {1080, 1920, 1, true},
    {3024, 4032, 1, false}, {3024, 4032, 3, false}, {3024, 4032, 6, false},
};

static double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static void check_decoding(quern_status status, const quern_file_info *info)
{
    if (status != QUERN_OK) {
        (void)fprintf(stderr, "%s\n", info->message);
        exit(EXIT_FAILURE);
    }
}

/* As a caller does it: the header first, and then the pixels. */
static quern_tensor decode_by_quern(const quern_file *file, void *pixels)
{
    quern_file_info info;
    check_decoding(quern_decode_header(file, NULL, &info), &info);
    quern_tensor image = info.image;
    image.data = pixels;
    check_decoding(quern_decode(file, NULL, &image, &info), &info);
    return image;
}

static void decode_by_libjpeg(const quern_file *file, JSAMPARRAY rows)
{
    struct jpeg_decompress_struct jpeg;
    struct jpeg_error_mgr errors;
    jpeg.err = jpeg_std_error(&errors);
    jpeg_create_decompress(&jpeg);
    jpeg_mem_src(&jpeg, file->data, file->size);
    jpeg_read_header(&jpeg, TRUE);
    jpeg_start_decompress(&jpeg);
    while (jpeg.output_scanline < jpeg.output_height)
        jpeg_read_scanlines(&jpeg, rows + jpeg.output_scanline,
                            jpeg.output_height - jpeg.output_scanline);
    jpeg_finish_decompress(&jpeg);
    jpeg_destroy_decompress(&jpeg);
}

/* Tiles the photograph, since an enlarged one would be smoother than a camera's. */
static void fill_with_photo(const quern_tensor *picture)
{
    static uint8_t bytes[1 << 18], pixels[427 * 640 * 3];
    FILE *stream = fopen(PHOTO, "rb");
    quern_file file = {bytes, stream ? fread(bytes, 1, sizeof bytes, stream) : 0};
    if (stream)
        (void)fclose(stream);
    quern_tensor photo = decode_by_quern(&file, pixels);
    for (int64_t y = 0; y < picture->h; y++) {
        for (int64_t x = 0; x < picture->w * 3; x++)
            ((uint8_t *)picture->data)[y * picture->w * 3 + x] =
                pixels[y % photo.h * photo.w * 3 + x % (photo.w * 3)];
    }
}

/* 4:2:0 at quality 90. The caller frees the data. */
static quern_file encode(const struct decode_case *shape, JSAMPARRAY rows)
{
    uint8_t exif[] = "Exif\0\0II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0?\0\0\0\0\0\0";
    exif[24] = (uint8_t)shape->orientation;
    struct jpeg_compress_struct jpeg;
    struct jpeg_error_mgr errors;
    unsigned char *data = NULL;
    unsigned long size = 0;
    jpeg.err = jpeg_std_error(&errors);
    jpeg_create_compress(&jpeg);
    jpeg_mem_dest(&jpeg, &data, &size);
    jpeg.image_height = (JDIMENSION)shape->h;
    jpeg.image_width = (JDIMENSION)shape->w;
    jpeg.input_components = 3;
    jpeg.in_color_space = JCS_RGB;
    jpeg_set_defaults(&jpeg);
    jpeg_set_quality(&jpeg, 90, TRUE);
    if (shape->progressive)
        jpeg_simple_progression(&jpeg);
    jpeg_start_compress(&jpeg, TRUE);
    jpeg_write_marker(&jpeg, JPEG_APP0 + 1, exif, sizeof exif);
    jpeg_write_scanlines(&jpeg, rows, jpeg.image_height);
    jpeg_finish_compress(&jpeg);
    jpeg_destroy_compress(&jpeg);
    return (quern_file){data, size};
}

static int compare_reals(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void run_decode(bench_state *state, const void *argument)
{
    const struct decode_case *shape = argument;
    quern_tensor picture = bench_tensor(QUERN_U8, QUERN_NHWC, 1, 3, shape->h, shape->w);
    JSAMPARRAY rows = malloc((size_t)shape->h * sizeof *rows);
    for (int64_t y = 0; y < shape->h; y++)
        rows[y] = (JSAMPROW)picture.data + y * shape->w * 3;
    fill_with_photo(&picture);
    quern_file file = encode(shape, rows);
    double ratios[MOST_PAIRS] = {0}, fastest = INFINITY;
    size_t pairs = 0;
    while (bench_running(state)) {
        double start = seconds_now();
        decode_by_quern(&file, picture.data);
        double middle = seconds_now();
        decode_by_libjpeg(&file, rows);
        if (pairs < MOST_PAIRS)
            ratios[pairs++] = (middle - start) / (seconds_now() - middle);
        fastest = fmin(fastest, middle - start);
    }
    qsort(ratios, pairs, sizeof *ratios, compare_reals);
    bench_report(state, "quern_ms", fastest * 1e3);
    bench_report(state, "over_libjpeg", ratios[pairs / 2]);
    free((void *)file.data);
    free(rows);
    free(picture.data);
}

BENCH_CASES(decode)
{
    for (const struct decode_case *shape = cases; shape < cases + COUNT_OF(cases); shape++)
        bench_add(run_decode, shape, "decode/%dx%d/%s/orientation:%d", (int)shape->w, (int)shape->h,
                  shape->progressive ? "progressive" : "baseline", shape->orientation);
}

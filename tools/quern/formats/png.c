/* PNG through libpng, which reports errors by longjmp. */
#include <errno.h>
#include <png.h>
#include <string.h>

#include "formats/orientation.h"
#include "formats/picture.h"

static _Noreturn void stop(png_structp png, const char *prefix, const char *cause)
{
    struct problem *problem = png_get_error_ptr(png);
    (void)PROBLEM(problem, "%s%s", prefix, cause);
    png_longjmp(png, 1);
}

static void on_read_error(png_structp png, const char *message)
{
    stop(png, "damaged PNG: ", message);
}

static void on_write_error(png_structp png, const char *message)
{
    stop(png, "", message);
}

/* Warnings are about colour profiles and other chunks that do not reach the pixels. */
static void on_warning(png_structp png, const char *message)
{
    (void)png;
    (void)message;
}

/* libpng allocates and clears what a metadata chunk claims to hold, before it reads any of it. */
static void check_chunk_header(png_structp png, png_const_bytep header)
{
    bool holds_pixels = memcmp(header + 4, "IDAT", 4) == 0 || memcmp(header + 4, "fdAT", 4) == 0;
    if (!holds_pixels && png_get_uint_32(header) > 64U << 20)
        stop(png, "too large: ", "a PNG chunk claims over 64 MiB of metadata");
}

static void read_bytes(png_structp png, png_bytep data, size_t bytes)
{
    FILE *file = png_get_io_ptr(png);
    if (fread(data, 1, bytes, file) != bytes)
        stop(png, "", short_read_cause(file));
    if ((png_get_io_state(png) & PNG_IO_CHUNK_HDR) && bytes == 8)
        check_chunk_header(png, data);
}

static void write_bytes(png_structp png, png_bytep data, size_t bytes)
{
    if (fwrite(data, 1, bytes, png_get_io_ptr(png)) != bytes)
        stop(png, "", strerror(errno));
}

static const char *find_text(png_structp png, png_infop info, const char *key)
{
    png_textp texts = NULL;
    for (int i = png_get_text(png, info, &texts, NULL) - 1; i >= 0; i--) {
        if (strcmp(texts[i].key, key) == 0)
            return texts[i].text;
    }
    return "";
}

static int find_orientation(png_structp png, png_infop info)
{
    png_bytep exif = NULL;
    png_uint_32 bytes = 0;
    int orientation = png_get_eXIf_1(png, info, &bytes, &exif)
                          ? exif_orientation(exif, bytes)
                          : exif_profile_orientation(find_text(png, info, "Raw profile type exif"));
    const char *xmp = find_text(png, info, "XML:com.adobe.xmp");
    return orientation != NO_ORIENTATION ? orientation : xmp_orientation(xmp, strlen(xmp));
}

static bool read_pixels(png_structp png, png_infop info, struct decoding *decoding)
{
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX); /* max_pixels is the limit */
    png_read_info(png, info);
    if (!allocate_picture(decoding, png_get_image_height(png, info),
                          png_get_image_width(png, info)))
        return false;
    /* Stored values are kept: no gamma, and alpha is dropped without blending. */
    png_set_expand(png);
    png_set_strip_16(png);
    png_set_strip_alpha(png);
    png_set_gray_to_rgb(png);
    int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);

    const quern_tensor *picture = &decoding->picture;
    for (int pass = 0; pass < passes; pass++) {
        for (int64_t y = 0; y < picture->h; y++)
            png_read_row(png, (png_bytep)picture->data + y * picture->w * 3, NULL);
    }
    png_read_end(png, info); /* metadata may follow the pixels */
    decoding->orientation = find_orientation(png, info);
    return true;
}

static bool try_reading(png_structp png, png_infop info, struct decoding *decoding)
{
    if (setjmp(png_jmpbuf(png)))
        return false;
    png_byte signature[8] = {0};
    size_t bytes = fread(signature, 1, sizeof signature, decoding->file);
    if (png_sig_cmp(signature, 0, bytes) != 0)
        return PROBLEM(decoding->problem, FOREIGN_FILE);
    png_set_sig_bytes(png, (int)bytes);
    png_set_read_fn(png, decoding->file, read_bytes);
    return read_pixels(png, info, decoding);
}

bool decode_png(struct decoding *decoding)
{
    png_structp png =
        png_create_read_struct(PNG_LIBPNG_VER_STRING, decoding->problem, on_read_error, on_warning);
    png_infop info = png_create_info_struct(png);
    bool ok = info ? try_reading(png, info, decoding) : PROBLEM(decoding->problem, "out of memory");
    png_destroy_read_struct(&png, &info, NULL);
    return ok;
}

static bool try_writing(png_structp png, png_infop info, FILE *file, const quern_tensor *picture)
{
    static const int colour_types[] = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA,
                                       PNG_COLOR_TYPE_RGB, PNG_COLOR_TYPE_RGB_ALPHA};
    if (setjmp(png_jmpbuf(png)))
        return false;
    png_set_write_fn(png, file, write_bytes, NULL);
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_set_IHDR(png, info, (png_uint_32)picture->w, (png_uint_32)picture->h, 8,
                 colour_types[picture->c - 1], PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT,
                 PNG_FILTER_TYPE_DEFAULT);
    /* Compression takes most of a job's time, and photographs gain little from higher levels. */
    png_set_compression_level(png, 2);
    png_write_info(png, info);
    for (int64_t y = 0; y < picture->h; y++)
        png_write_row(png, (png_const_bytep)picture->data + y * picture->w * picture->c);
    png_write_end(png, NULL);
    return true;
}

bool write_png(FILE *file, const quern_tensor *picture, struct problem *problem)
{
    png_structp png =
        png_create_write_struct(PNG_LIBPNG_VER_STRING, problem, on_write_error, on_warning);
    png_infop info = png_create_info_struct(png);
    bool ok = info ? try_writing(png, info, file, picture) : PROBLEM(problem, "out of memory");
    png_destroy_write_struct(&png, &info);
    return ok;
}

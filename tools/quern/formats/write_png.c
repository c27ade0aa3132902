/* PNG through libpng, which reports errors by longjmp. */
#include <errno.h>
#include <png.h>
#include <string.h>

#include "formats/npy.h"
#include "formats/write_picture.h"

static _Noreturn void on_write_error(png_structp png, const char *message)
{
    struct problem *problem = png_get_error_ptr(png);
    (void)PROBLEM(problem, "%s", message);
    png_longjmp(png, 1);
}

static void on_warning(png_structp png, const char *message)
{
    (void)png;
    (void)message;
}

static void write_bytes(png_structp png, png_bytep data, size_t bytes)
{
    if (fwrite(data, 1, bytes, png_get_io_ptr(png)) != bytes)
        on_write_error(png, strerror(errno));
}

static bool try_writing(png_structp png, png_infop info, FILE *file, const quern_tensor *picture)
{
    static const int colour_types[] = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA,
                                       PNG_COLOR_TYPE_RGB, PNG_COLOR_TYPE_RGB_ALPHA};
    if (setjmp(png_jmpbuf(png)))
        return false;
    png_set_write_fn(png, file, write_bytes, NULL);
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_set_IHDR(png, info, (png_uint_32)picture->w, (png_uint_32)picture->h,
                 8 * (int)dtype_bytes(picture->dtype), colour_types[picture->c - 1],
                 PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    /* Compression takes most of a job's time, and photographs gain little from higher levels. */
    png_set_compression_level(png, 2);
    png_write_info(png, info);
    if (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__)
        png_set_swap(png);
    int64_t row_bytes = picture->w * picture->c * dtype_bytes(picture->dtype);
    for (int64_t y = 0; y < picture->h; y++)
        png_write_row(png, (png_const_bytep)picture->data + y * row_bytes);
    png_write_end(png, NULL);
    return true;
}

bool write_png(FILE *file, const quern_tensor *picture, const struct encoding *encoding,
               struct problem *problem)
{
    (void)encoding;
    png_structp png =
        png_create_write_struct(PNG_LIBPNG_VER_STRING, problem, on_write_error, on_warning);
    png_infop info = png_create_info_struct(png);
    bool ok = info ? try_writing(png, info, file, picture) : PROBLEM(problem, "out of memory");
    png_destroy_write_struct(&png, &info);
    return ok;
}

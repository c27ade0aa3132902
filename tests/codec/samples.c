#include "codec/samples.h"

#include <png.h>
#include <stdio.h>

quern_file sample(const char *name)
{
    char path[512];
    (void)snprintf(path, sizeof path, "%s%s", strchr(name, '/') ? SOURCE_ROOT "/" : SAMPLES, name);
    struct bytes bytes = read_file(path);
    return (quern_file){bytes.data, bytes.size};
}

size_t bytes_of(const quern_tensor *tensor)
{
    return (size_t)(tensor->h * tensor->w * tensor->c) * (tensor->dtype == QUERN_U16 ? 2 : 1);
}

quern_tensor decoded(quern_file file, const quern_decode_params *params)
{
    quern_file_info info;
    cr_assert_eq(quern_decode_header(&file, params, &info), QUERN_OK, "%s", info.message);
    quern_tensor image = info.image;
    image.data = malloc(bytes_of(&image));
    cr_assert_eq(quern_decode(&file, params, &image, &info), QUERN_OK, "%s", info.message);
    return image;
}

quern_file make_png(const quern_tensor *picture, int orientation, bool interlaced)
{
    static const int types[] = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA, PNG_COLOR_TYPE_RGB,
                                PNG_COLOR_TYPE_RGB_ALPHA};
    uint8_t exif[] = "II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0?\0\0\0\0\0\0";
    exif[18] = (uint8_t)orientation;
    char *data = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&data, &size);
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, NULL, NULL);
    png_infop info = png_create_info_struct(png);
    png_init_io(png, stream);
    png_set_compression_level(png, 1);
    png_set_IHDR(png, info, (png_uint_32)picture->w, (png_uint_32)picture->h,
                 picture->dtype == QUERN_U16 ? 16 : 8, types[picture->c - 1], interlaced, 0, 0);
    png_write_info(png, info);
    png_set_swap(png);
    size_t row_bytes = bytes_of(picture) / (size_t)picture->h;
    for (int64_t y = 0, rows = png_set_interlace_handling(png) * picture->h; y < rows; y++)
        png_write_row(png, (uint8_t *)picture->data + (size_t)(y % picture->h) * row_bytes);
    png_write_chunk(png, (const uint8_t *)"eXIf", exif, sizeof exif);
    png_write_end(png, NULL);
    png_destroy_write_struct(&png, &info);
    cr_assert_eq(fclose(stream), 0);
    return (quern_file){data, size};
}

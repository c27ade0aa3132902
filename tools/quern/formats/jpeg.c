/* JPEG through libjpeg-turbo, with the default settings that Pillow also uses. */
#include <setjmp.h>
#include <stdio.h> /* before jpeglib.h, which needs it */
#include <string.h>

#include <jpeglib.h>

#include <jerror.h>

#include "formats/orientation.h"
#include "formats/picture.h"

struct reader {
    struct jpeg_decompress_struct jpeg;
    struct jpeg_error_mgr errors;
    jmp_buf on_error;
    struct decoding *decoding;
};

static _Noreturn void stop(j_common_ptr jpeg)
{
    struct reader *reader = jpeg->client_data;
    struct decoding *decoding = reader->decoding;
    char message[JMSG_LENGTH_MAX];
    jpeg->err->format_message(jpeg, message);
    if (jpeg->err->msg_code == JWRN_JPEG_EOF)
        (void)PROBLEM(decoding->problem, "%s", short_read_cause(decoding->file));
    else if (jpeg->err->msg_code == JERR_NO_SOI)
        (void)PROBLEM(decoding->problem, FOREIGN_FILE);
    else if (jpeg->err->msg_code == JERR_IMAGE_TOO_BIG)
        (void)PROBLEM(decoding->problem, "too large: %s", message);
    else
        (void)PROBLEM(decoding->problem, "unreadable JPEG: %s", message);
    longjmp(reader->on_error, 1);
}

/* After these warnings libjpeg would make pixels up. The others, such as stray bytes between
 * segments, are common in cameras' files and harmless. */
static void on_message(j_common_ptr jpeg, int level)
{
    (void)level;
    int code = jpeg->err->msg_code;
    if (code == JWRN_JPEG_EOF || code == JWRN_HIT_MARKER || code == JWRN_HUFF_BAD_CODE ||
        code == JWRN_MUST_RESYNC)
        stop(jpeg);
}

static bool starts_with(jpeg_saved_marker_ptr marker, const char *name)
{
    return marker->data_length > strlen(name) && memcmp(marker->data, name, strlen(name) + 1) == 0;
}

static int find_orientation(j_decompress_ptr jpeg)
{
    int exif = NO_ORIENTATION, xmp = NO_ORIENTATION;
    for (jpeg_saved_marker_ptr marker = jpeg->marker_list; marker; marker = marker->next) {
        if (exif == NO_ORIENTATION && starts_with(marker, "Exif"))
            exif = exif_orientation(marker->data, marker->data_length);
        if (starts_with(marker, "http://ns.adobe.com/xap/1.0/"))
            xmp = xmp_orientation(marker->data, marker->data_length);
    }
    return exif != NO_ORIENTATION ? exif : xmp;
}

/* Inks are stored inverted, as Adobe writes them, so a colour is its sample times black's. */
static void cmyk_to_rgb(const JSAMPLE *cmyk, JSAMPLE *rgb, int64_t pixels)
{
    for (int64_t x = 0; x < pixels; x++) {
        for (int c = 0; c < 3; c++)
            rgb[3 * x + c] = (JSAMPLE)((cmyk[4 * x + c] * cmyk[4 * x + 3] + 127) / 255);
    }
}

static bool read_pixels(j_decompress_ptr jpeg, struct decoding *decoding)
{
    jpeg_stdio_src(jpeg, decoding->file);
    jpeg_save_markers(jpeg, JPEG_APP0 + 1, 0xFFFF);
    jpeg_read_header(jpeg, TRUE);
    decoding->orientation = find_orientation(jpeg);
    if (!allocate_picture(decoding, jpeg->image_height, jpeg->image_width))
        return false;

    JSAMPARRAY inks = NULL;
    if (jpeg->out_color_space == JCS_CMYK)
        inks = jpeg->mem->alloc_sarray((j_common_ptr)jpeg, JPOOL_IMAGE, 4 * jpeg->image_width, 1);
    else
        jpeg->out_color_space = JCS_RGB;
    jpeg_start_decompress(jpeg);
    const quern_tensor *picture = &decoding->picture;
    for (int64_t y = 0; y < picture->h; y++) {
        JSAMPROW row = (JSAMPROW)picture->data + y * picture->w * 3;
        jpeg_read_scanlines(jpeg, inks ? inks : &row, 1);
        if (inks)
            cmyk_to_rgb(inks[0], row, picture->w);
    }
    jpeg_finish_decompress(jpeg);
    return true;
}

static bool try_reading(struct reader *reader)
{
    if (setjmp(reader->on_error))
        return false;
    jpeg_create_decompress(&reader->jpeg);
    return read_pixels(&reader->jpeg, reader->decoding);
}

bool decode_jpeg(struct decoding *decoding)
{
    struct reader reader = {.decoding = decoding};
    reader.jpeg.client_data = &reader;
    reader.jpeg.err = jpeg_std_error(&reader.errors);
    reader.errors.error_exit = stop;
    reader.errors.emit_message = on_message;
    bool ok = try_reading(&reader);
    jpeg_destroy_decompress(&reader.jpeg);
    return ok;
}

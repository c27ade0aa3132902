/* JPEG through libjpeg-turbo, with the default settings that Pillow also uses. */
#include <setjmp.h>
#include <stdio.h> /* before jpeglib.h, which needs it */
#include <string.h>

#include <jpeglib.h>

#include <jerror.h>

#include "decoding.h"
#include "orientation.h"

/* Each scan of a progressive file costs a pass over the picture, and may take only a few bytes.
 * Encoders write about ten. */
enum { MAX_SCANS = 500 };

struct reader {
    struct jpeg_decompress_struct jpeg;
    struct jpeg_error_mgr errors;
    struct jpeg_progress_mgr progress;
    jmp_buf on_error;
    struct decoding *decoding;
};

static _Noreturn void stop(j_common_ptr jpeg)
{
    struct reader *reader = jpeg->client_data;
    quern_file_info *info = reader->decoding->info;
    char message[JMSG_LENGTH_MAX];
    jpeg->err->format_message(jpeg, message);
    switch (jpeg->err->msg_code) {
    case JWRN_JPEG_EOF: quern_file_failed(info, QUERN_INVALID_ARGUMENT, TRUNCATED); break;
    case JERR_OUT_OF_MEMORY: quern_file_failed(info, QUERN_OUT_OF_MEMORY, "out of memory"); break;
    case JERR_IMAGE_TOO_BIG:
        quern_file_failed(info, QUERN_TOO_LARGE, "too large: %s", message);
        break;
    default: quern_file_failed(info, QUERN_INVALID_ARGUMENT, "unreadable JPEG: %s", message);
    }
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

static void limit_scans(j_common_ptr jpeg)
{
    struct reader *reader = jpeg->client_data;
    if (reader->jpeg.input_scan_number <= MAX_SCANS)
        return;
    quern_file_failed(reader->decoding->info, QUERN_TOO_LARGE,
                      "too large: a JPEG of more than %d scans", MAX_SCANS);
    longjmp(reader->on_error, 1);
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
            exif = quern_exif_orientation(marker->data, marker->data_length);
        if (starts_with(marker, "http://ns.adobe.com/xap/1.0/"))
            xmp = quern_xmp_orientation(marker->data, marker->data_length);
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

static void read_pixels(j_decompress_ptr jpeg, const struct decoding *decoding)
{
    const struct row_writer *rows = &decoding->rows;
    JSAMPARRAY inks = NULL;
    if (jpeg->out_color_space == JCS_CMYK)
        inks = jpeg->mem->alloc_sarray((j_common_ptr)jpeg, JPOOL_IMAGE, 4 * jpeg->image_width, 1);
    else
        jpeg->out_color_space = decoding->info->image.c == 1 ? JCS_GRAYSCALE : JCS_RGB;
    jpeg->scale_num = 1;
    jpeg->scale_denom = (unsigned)decoding->info->reduction;
    jpeg_start_decompress(jpeg);
    for (int64_t y = 0; y < rows->h; y++) {
        JSAMPROW row = row_address(rows, y);
        jpeg_read_scanlines(jpeg, inks ? inks : &row, 1);
        if (inks)
            cmyk_to_rgb(inks[0], row, rows->w);
        quern_finish_row(rows, y);
    }
    jpeg_finish_decompress(jpeg);
}

static void try_reading(struct reader *reader)
{
    if (setjmp(reader->on_error))
        return;
    j_decompress_ptr jpeg = &reader->jpeg;
    jpeg_create_decompress(jpeg);
    jpeg->progress = &reader->progress;
    jpeg_mem_src(jpeg, reader->decoding->data, reader->decoding->size);
    jpeg_save_markers(jpeg, JPEG_APP0 + 1, 0xFFFF);
    jpeg_read_header(jpeg, TRUE);
    struct header header = {jpeg->image_height, jpeg->image_width,
                            .channels = jpeg->num_components == 1 ? 1 : 3, .bits = 8,
                            .orientation = find_orientation(jpeg)};
    if (quern_accept_header(reader->decoding, header))
        read_pixels(jpeg, reader->decoding);
}

void quern_read_jpeg(struct decoding *decoding)
{
    struct reader reader = {.progress.progress_monitor = limit_scans, .decoding = decoding};
    reader.jpeg.client_data = &reader;
    reader.jpeg.err = jpeg_std_error(&reader.errors);
    reader.errors.error_exit = stop;
    reader.errors.emit_message = on_message;
    try_reading(&reader);
    jpeg_destroy_decompress(&reader.jpeg);
}

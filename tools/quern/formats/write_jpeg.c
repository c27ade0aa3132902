/* JPEG through libjpeg-turbo, which reports errors by longjmp. */
#include <errno.h>
#include <setjmp.h>
#include <stdio.h> /* before jpeglib.h, which needs it */
#include <string.h>

#include <jpeglib.h>

#include <jerror.h>

#include "formats/write_picture.h"

struct writer {
    struct jpeg_compress_struct jpeg;
    struct jpeg_error_mgr errors;
    jmp_buf on_error;
    struct problem *problem;
};

static _Noreturn void stop(j_common_ptr jpeg)
{
    struct writer *writer = jpeg->client_data;
    if (jpeg->err->msg_code == JERR_FILE_WRITE)
        (void)PROBLEM(writer->problem, "%s", strerror(errno));
    else
        jpeg->err->format_message(jpeg, writer->problem->text);
    longjmp(writer->on_error, 1);
}

static bool try_writing(struct writer *writer, FILE *file, const quern_tensor *picture, int quality)
{
    if (setjmp(writer->on_error))
        return false;
    j_compress_ptr jpeg = &writer->jpeg;
    jpeg_create_compress(jpeg);
    jpeg_stdio_dest(jpeg, file);
    jpeg->image_width = (JDIMENSION)picture->w;
    jpeg->image_height = (JDIMENSION)picture->h;
    jpeg->input_components = (int)picture->c;
    jpeg->in_color_space = picture->c == 1 ? JCS_GRAYSCALE : JCS_RGB;
    jpeg_set_defaults(jpeg);
    jpeg_set_quality(jpeg, quality, TRUE);
    jpeg_start_compress(jpeg, TRUE);
    for (int64_t y = 0; y < picture->h; y++) {
        JSAMPROW row = (JSAMPROW)picture->data + y * picture->w * picture->c;
        jpeg_write_scanlines(jpeg, &row, 1);
    }
    jpeg_finish_compress(jpeg);
    return true;
}

bool write_jpeg(FILE *file, const quern_tensor *picture, const struct encoding *encoding,
                struct problem *problem)
{
    struct writer writer = {.problem = problem};
    writer.jpeg.client_data = &writer;
    writer.jpeg.err = jpeg_std_error(&writer.errors);
    writer.errors.error_exit = stop;
    bool ok = try_writing(&writer, file, picture, encoding->quality);
    jpeg_destroy_compress(&writer.jpeg);
    return ok;
}

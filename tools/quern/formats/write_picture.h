/* Encoders for the pictures that the command writes. */
#ifndef QUERN_TOOL_WRITE_PICTURE_H
#define QUERN_TOOL_WRITE_PICTURE_H

#include <quern/codec.h>

#include "formats/problem.h"

struct encoding {
    quern_file_format format;
    int32_t quality;  /* of JPEG and lossy WebP, from 1 to 100 */
    int32_t lossless; /* for WebP */
};

/* The format that a name's extension stands for, in either case. */
quern_file_format format_of_name(const char *name);
/* Without the dot. */
const char *format_extension(quern_file_format format);
const char *format_title(quern_file_format format);

/* Whether the format has room for such a picture. */
bool format_holds(quern_file_format format, const quern_tensor *picture, struct problem *problem);

/* `picture` is dense NHWC: gray, gray and alpha, RGB or RGBA, and the format holds it. */
bool write_picture(FILE *file, const quern_tensor *picture, const struct encoding *encoding,
                   struct problem *problem);

/* ---- Between write_picture and the encoders ---- */

typedef bool encoder(FILE *file, const quern_tensor *picture, const struct encoding *encoding,
                     struct problem *problem);
encoder write_jpeg, write_png, write_webp;

#endif

/* PNG and JPEG files, read as Pillow's exif_transpose(...).convert("RGB") reads them. */
#ifndef QUERN_TOOL_PICTURE_H
#define QUERN_TOOL_PICTURE_H

#include <quern/quern.h>

#include "formats/problem.h"

enum format { FORMAT_FOREIGN, FORMAT_EMPTY, FORMAT_PNG, FORMAT_JPEG, FORMAT_NPY };

#define FOREIGN_FILE "not a PNG, JPEG or .npy file"

/* Guesses from the first byte and puts it back, so that pipes work. Readers check the rest. */
enum format peek_format(FILE *file);

/* Gives an upright, dense u8 NHWC tensor of 3 channels, whose data the caller frees. */
bool read_picture(FILE *file, int64_t max_pixels, quern_tensor *picture, struct problem *problem);

/* `picture` is dense u8 NHWC with 1 to 4 channels: gray, gray and alpha, RGB or RGBA. */
bool write_png(FILE *file, const quern_tensor *picture, struct problem *problem);

/* ---- Between read_picture and the decoders ---- */

struct decoding {
    FILE *file;
    int64_t max_pixels;
    struct problem *problem;
    quern_tensor picture; /* as stored, not yet turned */
    int orientation;
};

bool allocate_picture(struct decoding *decoding, int64_t h, int64_t w);
bool decode_png(struct decoding *decoding);
bool decode_jpeg(struct decoding *decoding);

#endif

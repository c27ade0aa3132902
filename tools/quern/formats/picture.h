/* Picture files, read through libquern-codec. */
#ifndef QUERN_TOOL_PICTURE_H
#define QUERN_TOOL_PICTURE_H

#include <quern/codec.h>

#include "formats/problem.h"

/* Guesses from the first byte and puts it back, so that pipes work. */
bool starts_as_npy(FILE *file);

/* Gives an upright, dense u8 NHWC tensor of 3 channels, whose data the caller frees. */
bool read_picture(FILE *file, int64_t max_pixels, quern_tensor *picture, struct problem *problem);

/* `picture` is dense u8 NHWC with 1 to 4 channels: gray, gray and alpha, RGB or RGBA. */
bool write_png(FILE *file, const quern_tensor *picture, struct problem *problem);

#endif

/* Picture files, read into memory and decoded by libquern-codec. */
#ifndef QUERN_TOOL_READ_PICTURE_H
#define QUERN_TOOL_READ_PICTURE_H

#include <quern/codec.h>

#include "formats/problem.h"

/* Fills a zeroed `bytes`, whose data the caller frees in either case. */
bool read_picture_bytes(FILE *file, quern_file *bytes, struct problem *problem);

bool read_picture_header(const quern_file *bytes, const quern_decode_params *params,
                         quern_file_info *info, struct problem *problem);

/* Gives a dense NHWC tensor, whose data the caller frees in either case. */
bool decode_picture(const quern_file *bytes, const quern_decode_params *params,
                    quern_tensor *picture, struct problem *problem);

#endif

/* Between the entry points and the readers of each format. A reader parses the header, hands it to
 * quern_accept_header, and goes on to the pixels only if that says so. */
#ifndef QUERN_CODEC_DECODING_H
#define QUERN_CODEC_DECODING_H

#include <quern/codec.h>
#include <stdbool.h>

#include "row_writer.h"

#define TRUNCATED "the file is truncated"

struct decoding {
    const uint8_t *data;
    size_t size;
    const quern_decode_params *params;
    const quern_tensor *image; /* NULL = the header alone is wanted */
    quern_file_info *info;
    struct row_writer rows;
};

/* A picture as its file stores it, before it is turned. */
struct header {
    int64_t h, w;
    int channels, bits, orientation;
    bool needs_all_rows; /* the reader does not finish one row after another */
};

/* Records a failure, and is false. */
__attribute__((cold, format(printf, 3, 4))) bool
quern_file_failed(quern_file_info *info, quern_status status, const char *format, ...);

bool quern_check_decode_params(const quern_decode_params *params, quern_file_info *info);

/* Fills the info. True if the pixels are to be read now, as info->image says, into `rows`. */
bool quern_accept_header(struct decoding *decoding, struct header header);

void quern_read_jpeg(struct decoding *decoding);
void quern_read_png(struct decoding *decoding);
void quern_read_webp(struct decoding *decoding);

#endif

/* Files for the codec's tests: the recorded samples, and PNGs that are made on the spot. */
#ifndef QUERN_TESTS_SAMPLES_H
#define QUERN_TESTS_SAMPLES_H

#include <quern/codec.h>

#include "codec/files.h"

#define SAMPLES SOURCE_ROOT "/tests/command/files/"

/* A name in tests/command/files, or one that starts with "photos/". */
quern_file sample(const char *name);

/* Asserts success. The caller frees the data. */
quern_tensor decoded(quern_file file, const quern_decode_params *params);
size_t bytes_of(const quern_tensor *tensor);

/* Of a dense NHWC `picture`, u8 or u16, with EXIF after the pixels. The caller frees the data. */
quern_file make_png(const quern_tensor *picture, int orientation, bool interlaced);

#endif

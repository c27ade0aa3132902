#include "formats/picture.h"

#include <inttypes.h>
#include <stdlib.h>

#include "formats/orientation.h"
#include "formats/pages.h"

enum format peek_format(FILE *file)
{
    switch (ungetc(getc(file), file)) {
    case EOF: return FORMAT_EMPTY;
    case 0x89: return FORMAT_PNG;
    case 0xFF: return FORMAT_JPEG;
    case 0x93: return FORMAT_NPY;
    default: return FORMAT_FOREIGN;
    }
}

bool allocate_picture(struct decoding *decoding, int64_t h, int64_t w)
{
    if (h * w > decoding->max_pixels)
        return PROBLEM(decoding->problem,
                       "too large: %" PRId64 " x %" PRId64 " pixels, and --max-pixels is %" PRId64,
                       w, h, decoding->max_pixels);
    decoding->picture = (quern_tensor){
        allocate_pixels((size_t)(h * w) * 3), QUERN_U8, QUERN_NHWC, .n = 1, .c = 3, .h = h, .w = w};
    return decoding->picture.data ||
           PROBLEM(decoding->problem, "out of memory for %" PRId64 " x %" PRId64 " pixels", w, h);
}

static bool decode(struct decoding *decoding)
{
    FILE *file = decoding->file;
    switch (peek_format(file)) {
    case FORMAT_PNG: return decode_png(decoding);
    case FORMAT_JPEG: return decode_jpeg(decoding);
    case FORMAT_NPY: return PROBLEM(decoding->problem, "a .npy tensor must be the only input");
    case FORMAT_EMPTY:
        return PROBLEM(decoding->problem, "%s",
                       ferror(file) ? short_read_cause(file) : "the file is empty");
    default: return PROBLEM(decoding->problem, FOREIGN_FILE);
    }
}

bool read_picture(FILE *file, int64_t max_pixels, quern_tensor *picture, struct problem *problem)
{
    struct decoding decoding = {file, max_pixels, .problem = problem};
    if (decode(&decoding) && (turn_upright(&decoding.picture, decoding.orientation) ||
                              PROBLEM(problem, "out of memory for turning the picture"))) {
        *picture = decoding.picture;
        return true;
    }
    free(decoding.picture.data);
    return false;
}

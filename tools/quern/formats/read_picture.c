#include "formats/read_picture.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "formats/npy.h"
#include "formats/pages.h"

/* Enough to tell a file's format. */
enum { FIRST_BYTES = 64 };

/* Reads on to the end, or until there are `capacity` bytes. */
static bool read_up_to(FILE *file, size_t capacity, quern_file *bytes, struct problem *problem)
{
    uint8_t *data = realloc((void *)bytes->data, capacity);
    if (!data)
        return PROBLEM(problem, "out of memory for the file's %zu bytes", capacity);
    bytes->data = data;
    bytes->size += fread(data + bytes->size, 1, capacity - bytes->size, file);
    return !ferror(file) || PROBLEM(problem, "%s", strerror(errno));
}

/* A file of another kind, which may be a film or an endless device, is read no further than its
 * first bytes. */
bool read_picture_bytes(FILE *file, quern_file *bytes, struct problem *problem)
{
    quern_file_info info;
    struct stat status;
    if (!read_up_to(file, FIRST_BYTES, bytes, problem))
        return false;
    if (bytes->size >= 6 && memcmp(bytes->data, "\x93NUMPY", 6) == 0)
        return PROBLEM(problem, "a .npy tensor must be the only input");
    if (quern_decode_header(bytes, NULL, &info) == QUERN_UNSUPPORTED)
        return PROBLEM(problem, "%s", info.message);
    size_t expected = fstat(fileno(file), &status) == 0 ? (size_t)status.st_size : 0;
    while (!feof(file)) {
        size_t capacity = expected > bytes->size ? expected + 1 : 2 * bytes->size;
        if (!read_up_to(file, capacity, bytes, problem))
            return false;
    }
    return true;
}

bool read_picture_header(const quern_file *bytes, const quern_decode_params *params,
                         quern_file_info *info, struct problem *problem)
{
    if (quern_decode_header(bytes, params, info) == QUERN_OK)
        return true;
    if (info->h * info->w > params->max_pixels)
        return PROBLEM(problem,
                       "too large: %" PRId64 " x %" PRId64 " pixels, and --max-pixels is %" PRId64,
                       info->w, info->h, params->max_pixels);
    return PROBLEM(problem, "%s", info->message);
}

bool decode_picture(const quern_file *bytes, const quern_decode_params *params,
                    quern_tensor *picture, struct problem *problem)
{
    quern_file_info info;
    if (!read_picture_header(bytes, params, &info, problem))
        return false;
    *picture = info.image;
    picture->data = allocate_pixels((size_t)tensor_bytes(picture));
    if (!picture->data)
        return PROBLEM(problem, "out of memory for %" PRId64 " x %" PRId64 " pixels", info.w,
                       info.h);
    return quern_decode(bytes, params, picture, &info) == QUERN_OK ||
           PROBLEM(problem, "%s", info.message);
}

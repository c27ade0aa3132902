/* Gives arbitrary bytes to the command's readers: .npy, EXIF, XMP, and whole pictures. */
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "formats/npy.h"
#include "formats/picture.h"
#include "orientation.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

enum { MAX_PIXELS = 1 << 12 };

/* A header that is accepted promises data, which must read the same at once and in two rounds. */
static void read_batch(FILE *file, const struct npy *npy)
{
    size_t bytes = (size_t)tensor_bytes(&npy->tensor);
    if (bytes == 0)
        return;
    int64_t n = npy->tensor.n, half = n / 2;
    uint8_t *whole = malloc(bytes), *halves = malloc(bytes);
    struct problem problem;
    bool ok = read_npy_images(file, npy, 0, n, whole, &problem) &&
              fseeko(file, npy->data_offset, SEEK_SET) == 0 &&
              read_npy_images(file, npy, 0, half, halves, &problem) &&
              read_npy_images(file, npy, half, n - half, halves + bytes / n * half, &problem);
    if (!ok || memcmp(whole, halves, bytes) != 0)
        abort();
    free(whole);
    free(halves);
}

static void read_as_file(FILE *file, quern_layout layout)
{
    struct problem problem = {""};
    struct npy npy;
    quern_tensor picture = {0};
    bool is_npy = starts_as_npy(file);
    bool ok = is_npy ? read_npy_header(file, layout, &npy, &problem)
                     : read_picture(file, MAX_PIXELS, &picture, &problem);
    assert(ok == !problem.text[0]);
    assert(picture.h * picture.w <= MAX_PIXELS);
    if (ok && is_npy)
        read_batch(file, &npy);
    free(picture.data);
}

static void check_orientation(int orientation)
{
    if (orientation < NO_ORIENTATION || orientation > 8)
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size == 0)
        return 0;
    check_orientation(quern_exif_orientation(data, size));
    check_orientation(quern_xmp_orientation(data, size));
    char *text = strndup((const char *)data, size);
    check_orientation(quern_exif_profile_orientation(text));
    free(text);

    FILE *file = fmemopen((void *)data, size, "rb");
    read_as_file(file, size % 2 ? QUERN_NCHW : QUERN_NHWC);
    (void)fclose(file);
    return 0;
}

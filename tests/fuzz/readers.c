/* Gives arbitrary bytes to the codec, to its parsers of EXIF and XMP, and to the .npy reader. */
#include <assert.h>
#include <quern/codec.h>
#include <stdlib.h>
#include <string.h>

#include "formats/npy.h"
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

static void read_as_npy(FILE *file, quern_layout layout)
{
    struct problem problem = {""};
    struct npy npy;
    bool ok = read_npy_header(file, layout, &npy, &problem);
    assert(ok == !problem.text[0]);
    if (ok)
        read_batch(file, &npy);
}

/* A picture that decodes has every byte written: two fillings give the same pixels. */
static void read_as_picture(const quern_file *file, const quern_decode_params *params)
{
    quern_file_info info;
    quern_status status = quern_decode_header(file, params, &info);
    assert(status == info.status && (status == QUERN_OK) == !info.message[0]);
    if (status != QUERN_OK)
        return;
    assert(info.h * info.w <= MAX_PIXELS);
    size_t bytes = (size_t)tensor_bytes(&info.image);
    quern_tensor images[2] = {info.image, info.image};
    for (int i = 0; i < 2; i++) {
        images[i].data = memset(malloc(bytes), -i, bytes);
        status = quern_decode(file, params, &images[i], &info);
        assert(status == info.status && (status == QUERN_OK) == !info.message[0]);
    }
    if (status == QUERN_OK && memcmp(images[0].data, images[1].data, bytes) != 0)
        abort();
    free(images[0].data);
    free(images[1].data);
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

    for (int mode = QUERN_DECODE_RGB; mode <= QUERN_DECODE_KEEP_FORMAT; mode++) {
        quern_decode_params params = {(quern_decode_mode)mode, .max_pixels = MAX_PIXELS,
                                      .min_h = (int64_t)(size + (size_t)mode) % 4};
        read_as_picture(&(quern_file){data, size}, &params);
    }
    FILE *file = fmemopen((void *)data, size, "rb");
    read_as_npy(file, size % 2 ? QUERN_NCHW : QUERN_NHWC);
    (void)fclose(file);
    return 0;
}

/* WebP through libwebp. */
#include <errno.h>
#include <string.h>
#include <webp/encode.h>

#include "formats/write_picture.h"

static int write_bytes(const uint8_t *data, size_t bytes, const WebPPicture *webp)
{
    *(int *)webp->user_data = bytes == 0 || fwrite(data, bytes, 1, webp->custom_ptr) ? 0 : errno;
    return *(int *)webp->user_data == 0;
}

/* WebP has no gray, so that becomes RGB. */
static void pack_argb(const quern_tensor *picture, const WebPPicture *webp)
{
    const uint8_t *pixel = picture->data;
    int64_t step = picture->c >= 3;
    for (int64_t y = 0; y < picture->h; y++) {
        for (int64_t x = 0; x < picture->w; x++, pixel += picture->c) {
            uint32_t alpha = picture->c % 2 == 0 ? pixel[picture->c - 1] : 0xFF;
            webp->argb[y * webp->argb_stride + x] =
                alpha << 24 | (uint32_t)(pixel[0] << 16 | pixel[step] << 8 | pixel[2 * step]);
        }
    }
}

bool write_webp(FILE *file, const quern_tensor *picture, const struct encoding *encoding,
                struct problem *problem)
{
    WebPConfig config;
    WebPPicture webp;
    if (!WebPConfigInit(&config) || !WebPPictureInit(&webp))
        return PROBLEM(problem, "libwebp is not the release that its header names");
    config.lossless = encoding->lossless;
    config.exact = encoding->lossless; /* or the colours of transparent pixels are lost */
    if (!encoding->lossless)
        config.quality = (float)encoding->quality;
    int write_error = 0;
    webp.use_argb = 1;
    webp.width = (int)picture->w;
    webp.height = (int)picture->h;
    webp.writer = write_bytes;
    webp.custom_ptr = file;
    webp.user_data = &write_error;
    if (!WebPPictureAlloc(&webp))
        return PROBLEM(problem, "out of memory");
    pack_argb(picture, &webp);
    bool ok = WebPEncode(&config, &webp);
    WebPPictureFree(&webp);
    if (write_error)
        return PROBLEM(problem, "%s", strerror(write_error));
    return ok || PROBLEM(problem, "libwebp's encoder failed with code %d", (int)webp.error_code);
}

/* One file: its format, the checks of the arguments and the header, and the call of its reader. */
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "decoding.h"
#include "orientation.h"

/* More than any camera gives, and under a gigabyte as RGB. */
enum { DEFAULT_MAX_PIXELS = 16384 * 16384 };

/* In a signature, '?' stands for any byte. Formats without a reader are here to be named. */
static const struct format {
    const char *signature, *name;
    quern_file_format format;
    void (*read)(struct decoding *decoding);
} formats[] = {
    {"\xFF\xD8", "JPEG", QUERN_FILE_JPEG, quern_read_jpeg},
    {"\x89PNG\r\n\x1A\n", "PNG", QUERN_FILE_PNG, quern_read_png},
    {"RIFF????WEBP", "WebP", QUERN_FILE_WEBP, quern_read_webp},
    {"GIF8", .name = "GIF"},
    {"II*", .name = "TIFF"},
    {"MM?*", .name = "TIFF"},
    {"????ftypavi", .name = "AVIF"},
    {"????ftyphei", .name = "HEIC"},
    {"\xFF\x0A", .name = "JPEG XL"},
    {"????JXL ", .name = "JPEG XL"},
    {0},
};

bool quern_file_failed(quern_file_info *info, quern_status status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(info->message, sizeof info->message, format, arguments);
    va_end(arguments);
    info->status = status;
    return false;
}

#define INVALID(info, ...) quern_file_failed(info, QUERN_INVALID_ARGUMENT, __VA_ARGS__)

static bool check_not_negative(quern_file_info *info, const char *field, int64_t value)
{
    return value >= 0 || INVALID(info, "%s is %" PRId64 "; it must be at least 0", field, value);
}

static bool check_reserved(quern_file_info *info, const char *owner, const uint64_t *words,
                           size_t bytes)
{
    for (size_t i = 0; i < bytes / sizeof *words; i++) {
        if (words[i])
            return INVALID(info, "%s.reserved[%zu] is %" PRIu64 "; it must be 0", owner, i,
                           words[i]);
    }
    return true;
}

bool quern_check_decode_params(const quern_decode_params *params, quern_file_info *info)
{
    if ((unsigned)params->mode > QUERN_DECODE_KEEP_FORMAT)
        return INVALID(info, "params.mode is %d; it must be from 0 to %d", (int)params->mode,
                       QUERN_DECODE_KEEP_FORMAT);
    return check_not_negative(info, "params.max_pixels", params->max_pixels) &&
           check_not_negative(info, "params.min_h", params->min_h) &&
           check_not_negative(info, "params.min_w", params->min_w) &&
           check_reserved(info, "params", params->reserved, sizeof params->reserved);
}

static bool check_image(const quern_tensor *image, quern_file_info *info)
{
    const quern_tensor *wanted = &info->image;
    int64_t sample = wanted->dtype == QUERN_U16 ? 2 : 1, pixel = sample * wanted->c;
    if (image->dtype != wanted->dtype || image->layout != QUERN_NHWC || image->n != 1 ||
        image->c != wanted->c || image->h != wanted->h || image->w != wanted->w)
        return INVALID(
            info, "image must be %s and NHWC, with n = 1, c = %d, h = %" PRId64 " and w = %" PRId64,
            sample == 2 ? "u16" : "u8", (int)wanted->c, wanted->h, wanted->w);
    if (!image->data || (uintptr_t)image->data % (uintptr_t)sample != 0)
        return INVALID(info, "image.data is NULL, or not aligned to its dtype");
    if (image->pixel_stride != 0 && image->pixel_stride != pixel)
        return INVALID(info, "image.pixel_stride is %" PRId64 "; it must be 0 or %" PRId64,
                       image->pixel_stride, pixel);
    int64_t stride = image->row_stride;
    if (stride != 0 && (stride < pixel * image->w || stride > INT32_MAX || stride % sample != 0))
        return INVALID(info,
                       "image.row_stride is %" PRId64
                       "; it must be 0, or whole samples from %" PRId64 " bytes to under 2 GiB",
                       stride, pixel * image->w);
    return check_reserved(info, "image", image->reserved, sizeof image->reserved);
}

static int choose_reduction(const quern_file_info *info, const quern_decode_params *params)
{
    if (info->format != QUERN_FILE_JPEG || (params->min_h == 0 && params->min_w == 0))
        return 1;
    int reduction = 8;
    while (reduction > 1 &&
           (info->h / reduction < params->min_h || info->w / reduction < params->min_w))
        reduction /= 2;
    return reduction;
}

static quern_tensor describe_image(const quern_file_info *info, quern_decode_mode mode)
{
    bool as_stored = mode == QUERN_DECODE_KEEP_FORMAT;
    bool alpha = mode == QUERN_DECODE_KEEP_ALPHA && info->channels % 2 == 0;
    return (quern_tensor){.dtype = as_stored && info->bits == 16 ? QUERN_U16 : QUERN_U8,
                          .layout = QUERN_NHWC,
                          .n = 1,
                          .c = as_stored ? info->channels : 3 + alpha,
                          .h = (info->h + info->reduction - 1) / info->reduction,
                          .w = (info->w + info->reduction - 1) / info->reduction};
}

bool quern_accept_header(struct decoding *decoding, struct header header)
{
    quern_file_info *info = decoding->info;
    const quern_decode_params *params = decoding->params;
    info->orientation = header.orientation == NO_ORIENTATION ? 1 : header.orientation;
    info->h = is_transposed(info->orientation) ? header.w : header.h;
    info->w = is_transposed(info->orientation) ? header.h : header.w;
    info->channels = header.channels;
    info->bits = header.bits;
    int64_t limit = params->max_pixels ? params->max_pixels : DEFAULT_MAX_PIXELS;
    /* Whatever the caller allows, the size in bytes must not overflow. */
    limit = limit < PTRDIFF_MAX / 16 ? limit : PTRDIFF_MAX / 16;
    if (info->h * info->w > limit)
        return quern_file_failed(info, QUERN_TOO_LARGE,
                                 "too large: %" PRId64 " x %" PRId64
                                 " pixels, and max_pixels is %" PRId64,
                                 info->w, info->h, limit);
    info->reduction = choose_reduction(info, params);
    info->image = describe_image(info, params->mode);
    if (!decoding->image || !check_image(decoding->image, info))
        return false;
    return quern_open_rows(&decoding->rows, decoding->image, info->orientation,
                           header.needs_all_rows) ||
           quern_file_failed(info, QUERN_OUT_OF_MEMORY, "out of memory for turning the picture");
}

/* Whether the file agrees with the signature, as far as both go. */
static bool agrees(const struct decoding *decoding, const char *signature)
{
    for (size_t i = 0; signature[i] && i < decoding->size; i++) {
        if (signature[i] != '?' && (uint8_t)signature[i] != decoding->data[i])
            return false;
    }
    return true;
}

static void read_by_signature(struct decoding *decoding)
{
    quern_file_info *info = decoding->info;
    const struct format *format = formats;
    while (format->signature && !agrees(decoding, format->signature))
        format++;
    bool whole = format->signature && decoding->size >= strlen(format->signature);
    info->format = format->format;
    if (format->read && whole)
        format->read(decoding);
    else if (format->read)
        INVALID(info, TRUNCATED);
    else if (whole)
        quern_file_failed(info, QUERN_UNSUPPORTED, "not a JPEG, PNG or WebP file, but %s",
                          format->name);
    else
        quern_file_failed(info, QUERN_UNSUPPORTED, "not a JPEG, PNG or WebP file");
}

static quern_status read_file(const quern_file *file, const quern_decode_params *params,
                              const quern_tensor *image, quern_file_info *info)
{
    static const quern_decode_params defaults;
    params = params ? params : &defaults;
    *info = (quern_file_info){0};
    if (!file || (!file->data && file->size > 0)) {
        INVALID(info, "file or file.data is NULL");
    } else if (file->size == 0) {
        INVALID(info, "the file is empty");
    } else if (quern_check_decode_params(params, info)) {
        struct decoding decoding = {file->data, file->size, params, image, .info = info};
        read_by_signature(&decoding);
        quern_close_rows(&decoding.rows);
    }
    return info->status;
}

quern_status quern_decode_header(const quern_file *file, const quern_decode_params *params,
                                 quern_file_info *info)
{
    return info ? read_file(file, params, NULL, info) : QUERN_INVALID_ARGUMENT;
}

quern_status quern_decode(const quern_file *file, const quern_decode_params *params,
                          const quern_tensor *image, quern_file_info *info)
{
    /* A copy, as `image` may well point at info->image. */
    quern_tensor given = image ? *image : (quern_tensor){0};
    quern_file_info unwanted;
    return read_file(file, params, &given, info ? info : &unwanted);
}

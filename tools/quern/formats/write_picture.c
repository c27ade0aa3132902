#include "formats/write_picture.h"

#include <inttypes.h>
#include <string.h>

#include "cli/names.h"

static const struct format {
    const char *title, *extensions[5];
    int64_t longest_side;
    bool holds_alpha, holds_u16;
    encoder *write;
} formats[] = {
    [QUERN_FILE_JPEG] = {"JPEG", {"jpg", "jpeg", "jpe", "jfif"}, 65500, false, false, write_jpeg},
    [QUERN_FILE_PNG] = {"PNG", {"png"}, INT32_MAX, true, true, write_png},
    [QUERN_FILE_WEBP] = {"WebP", {"webp"}, 16383, true, false, write_webp},
};

quern_file_format format_of_name(const char *name)
{
    const char *dot = strrchr(name, '.');
    for (size_t i = QUERN_FILE_JPEG; dot && i < sizeof formats / sizeof *formats; i++) {
        for (const char *const *extension = formats[i].extensions; *extension; extension++) {
            if (strcasecmp(dot + 1, *extension) == 0)
                return (quern_file_format)i;
        }
    }
    return QUERN_FILE_UNKNOWN;
}

const char *format_extension(quern_file_format format)
{
    return formats[format].extensions[0];
}

const char *format_title(quern_file_format format)
{
    return formats[format].title;
}

bool format_holds(quern_file_format format, const quern_tensor *picture, struct problem *problem)
{
    const struct format *traits = &formats[format];
    bool u16 = picture->dtype == QUERN_U16;
    if ((picture->dtype != QUERN_U8 && !(u16 && traits->holds_u16)) || picture->c > 4)
        return PROBLEM(problem,
                       "the result is %s with %" PRId64 " channels, and a %s holds u8%s with 1 to "
                       "4; write %s",
                       name_of(dtype_names, (int)picture->dtype), picture->c, traits->title,
                       traits->holds_u16 ? " or u16" : "",
                       u16 && picture->c <= 4 ? "a PNG" : "a .npy file");
    if (picture->c % 2 == 0 && !traits->holds_alpha)
        return PROBLEM(problem,
                       "the result has alpha, which a %s cannot hold; add --background, or write "
                       "PNG or WebP",
                       traits->title);
    if (picture->h > traits->longest_side || picture->w > traits->longest_side)
        return PROBLEM(problem,
                       "the result is %" PRId64 " x %" PRId64 ", and a %s's sides end at %" PRId64,
                       picture->w, picture->h, traits->title, traits->longest_side);
    return true;
}

bool write_picture(FILE *file, const quern_tensor *picture, const struct encoding *encoding,
                   struct problem *problem)
{
    return formats[encoding->format].write(file, picture, encoding, problem);
}

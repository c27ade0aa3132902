#include "formats/orientation.h"

#include <ctype.h>
#include <libexif/exif-data.h>
#include <stdlib.h>
#include <string.h>

#include "formats/pages.h"

static const uint8_t exif_prefix[6] = "Exif\0";

/* The most that libexif reads. */
enum { MAX_EXIF_BYTES = 0xFFFE };

static int orientation_entry(ExifData *data)
{
    const ExifEntry *entry = exif_content_get_entry(data->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION);
    if (!entry || !entry->data || entry->size < exif_format_get_size(entry->format))
        return NO_ORIENTATION;
    ExifByteOrder order = exif_data_get_byte_order(data);
    ExifLong value = NO_ORIENTATION;
    if (entry->format == EXIF_FORMAT_SHORT || entry->format == EXIF_FORMAT_SSHORT)
        value = exif_get_short(entry->data, order);
    else if (entry->format == EXIF_FORMAT_LONG || entry->format == EXIF_FORMAT_SLONG)
        value = exif_get_long(entry->data, order);
    /* A tag that holds nonsense leaves the picture as it is, whatever XMP says. */
    return value >= 1 && value <= 8 ? (int)value : 1;
}

int exif_orientation(const uint8_t *exif, size_t bytes)
{
    while (bytes >= sizeof exif_prefix && memcmp(exif, exif_prefix, sizeof exif_prefix) == 0) {
        exif += sizeof exif_prefix;
        bytes -= sizeof exif_prefix;
    }
    uint8_t prefixed[sizeof exif_prefix + MAX_EXIF_BYTES];
    bytes = bytes < MAX_EXIF_BYTES ? bytes : MAX_EXIF_BYTES;
    memcpy(prefixed, exif_prefix, sizeof exif_prefix);
    memcpy(prefixed + sizeof exif_prefix, exif, bytes);

    ExifData *data = exif_data_new();
    if (!data)
        return NO_ORIENTATION;
    /* Following the specification would make up the tags that are missing. */
    exif_data_unset_option(data, EXIF_DATA_OPTION_FOLLOW_SPECIFICATION);
    exif_data_load_data(data, prefixed, (unsigned)(sizeof exif_prefix + bytes));
    int orientation = orientation_entry(data);
    exif_data_unref(data);
    return orientation;
}

int exif_profile_orientation(const char *text)
{
    for (int lines = 0; *text && lines < 3; text++)
        lines += *text == '\n';
    uint8_t exif[MAX_EXIF_BYTES];
    size_t bytes = 0;
    for (; bytes < sizeof exif; text += 2) {
        text += strspn(text, " \r\n");
        if (!isxdigit((unsigned char)text[0]) || !isxdigit((unsigned char)text[1]))
            break;
        exif[bytes++] = (uint8_t)strtol((char[]){text[0], text[1], '\0'}, NULL, 16);
    }
    return exif_orientation(exif, bytes);
}

int xmp_orientation(const void *xmp, size_t bytes)
{
    static const char *const spellings[] = {"tiff:Orientation=\"", "tiff:Orientation>"};
    for (size_t i = 0; i < 2; i++) {
        size_t length = strlen(spellings[i]);
        const char *found = bytes > length ? memmem(xmp, bytes - 1, spellings[i], length) : NULL;
        if (found && found[length] >= '1' && found[length] <= '8')
            return found[length] - '0';
    }
    return NO_ORIENTATION;
}

bool turn_upright(quern_tensor *picture, int orientation)
{
    if (orientation <= 1)
        return true;
    bool transposed = orientation >= 5;
    bool from_right = orientation == 2 || orientation == 3 || orientation >= 7;
    bool from_bottom = orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
    int64_t row_bytes = picture->w * 3;
    const uint8_t *corner = (const uint8_t *)picture->data + (from_right ? row_bytes - 3 : 0) +
                            (from_bottom ? (picture->h - 1) * row_bytes : 0);
    int64_t across = from_right ? -3 : 3, down = from_bottom ? -row_bytes : row_bytes;
    int64_t x_step = transposed ? down : across, y_step = transposed ? across : down;
    int64_t h = transposed ? picture->w : picture->h, w = transposed ? picture->h : picture->w;

    uint8_t *upright = allocate_pixels((size_t)(h * w) * 3);
    if (!upright)
        return false;
    /* Columns of a quarter turn come from as many rows, which stay in cache for a narrow strip. */
    int64_t strip = transposed ? 64 : w;
    for (int64_t left = 0; left < w; left += strip) {
        int64_t right = left + strip < w ? left + strip : w;
        for (int64_t y = 0; y < h; y++) {
            for (int64_t x = left; x < right; x++)
                memcpy(upright + (y * w + x) * 3, corner + y * y_step + x * x_step, 3);
        }
    }
    free(picture->data);
    picture->data = upright;
    picture->h = h;
    picture->w = w;
    return true;
}

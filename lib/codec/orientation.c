#include "orientation.h"

#include <ctype.h>
#include <libexif/exif-data.h>
#include <stdlib.h>
#include <string.h>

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

/* `exif` starts with one exif_prefix. */
static int parse_exif(const uint8_t *exif, size_t bytes)
{
    ExifData *data = exif_data_new();
    if (!data)
        return NO_ORIENTATION;
    /* Following the specification would make up the tags that are missing. */
    exif_data_unset_option(data, EXIF_DATA_OPTION_FOLLOW_SPECIFICATION);
    exif_data_load_data(data, exif, (unsigned)bytes);
    int orientation = orientation_entry(data);
    exif_data_unref(data);
    return orientation;
}

int quern_exif_orientation(const uint8_t *exif, size_t bytes)
{
    while (bytes >= sizeof exif_prefix && memcmp(exif, exif_prefix, sizeof exif_prefix) == 0) {
        exif += sizeof exif_prefix;
        bytes -= sizeof exif_prefix;
    }
    bytes = bytes < MAX_EXIF_BYTES ? bytes : MAX_EXIF_BYTES;
    uint8_t *prefixed = bytes > 0 ? malloc(sizeof exif_prefix + bytes) : NULL;
    if (!prefixed)
        return NO_ORIENTATION;
    memcpy(prefixed, exif_prefix, sizeof exif_prefix);
    memcpy(prefixed + sizeof exif_prefix, exif, bytes);
    int orientation = parse_exif(prefixed, sizeof exif_prefix + bytes);
    free(prefixed);
    return orientation;
}

int quern_exif_profile_orientation(const char *text)
{
    for (int lines = 0; *text && lines < 3; text++)
        lines += *text == '\n';
    uint8_t *exif = *text ? malloc(MAX_EXIF_BYTES) : NULL;
    if (!exif)
        return NO_ORIENTATION;
    size_t bytes = 0;
    for (; bytes < MAX_EXIF_BYTES; text += 2) {
        text += strspn(text, " \r\n");
        if (!isxdigit((unsigned char)text[0]) || !isxdigit((unsigned char)text[1]))
            break;
        exif[bytes++] = (uint8_t)strtol((char[]){text[0], text[1], '\0'}, NULL, 16);
    }
    int orientation = quern_exif_orientation(exif, bytes);
    free(exif);
    return orientation;
}

int quern_xmp_orientation(const void *xmp, size_t bytes)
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

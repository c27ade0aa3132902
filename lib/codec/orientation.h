/* Which way is up: EXIF's orientations 1 to 8, from the places where Pillow looks for them. */
#ifndef QUERN_CODEC_ORIENTATION_H
#define QUERN_CODEC_ORIENTATION_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The answer for metadata that says nothing, or is damaged. */
enum { NO_ORIENTATION = 0 };

/* TIFF data, with or without the "Exif\0\0" that JPEG puts before it. */
int quern_exif_orientation(const uint8_t *exif, size_t bytes);
/* The same in hexadecimal after three lines of heading, as ImageMagick puts it in a PNG. */
int quern_exif_profile_orientation(const char *text);
int quern_xmp_orientation(const void *xmp, size_t bytes);

/* Whether stored rows become columns. */
static inline bool is_transposed(int orientation)
{
    return orientation >= 5;
}

#endif

/* Which way is up: EXIF's orientations 1 to 8, from the places where Pillow looks for them. */
#ifndef QUERN_TOOL_ORIENTATION_H
#define QUERN_TOOL_ORIENTATION_H

#include <quern/quern.h>
#include <stdbool.h>

/* The readers' answer for metadata that says nothing, or is damaged. */
enum { NO_ORIENTATION = 0 };

/* TIFF data, with or without the "Exif\0\0" that JPEG puts before it. */
int exif_orientation(const uint8_t *exif, size_t bytes);
/* The same in hexadecimal after three lines of heading, as ImageMagick puts it in a PNG. */
int exif_profile_orientation(const char *text);
int xmp_orientation(const void *xmp, size_t bytes);

/* May replace the data of `picture`, which is dense RGB on the heap. False if memory ran out. */
bool turn_upright(quern_tensor *picture, int orientation);

#endif

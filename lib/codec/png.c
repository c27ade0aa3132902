/* PNG through libpng, which reports errors by longjmp.
 *
 * The orientation may follow the pixels, yet the header must tell it without decoding them. So
 * libpng is given only the chunks that matter, with the metadata moved to the front. That also
 * keeps it from inflating any number of compressed texts and colour profiles. */
#include <png.h>
#include <stdlib.h>
#include <string.h>

#include "decoding.h"
#include "orientation.h"

#define EXIF_PROFILE_KEY "Raw profile type exif"
#define XMP_KEY "XML:com.adobe.xmp"

/* In the order that libpng gets them. Each is one chunk, but for the signature and the pixels. */
enum part { SIGNATURE, IHDR, PLTE, TRNS, EXIF, EXIF_PROFILE, XMP, IDAT, IEND, PARTS };

/* A chunk's length, type and checksum. */
enum { SIGNATURE_BYTES = 8, CHUNK_OVERHEAD = 12, MAX_METADATA_BYTES = 64 << 20 };

struct reader {
    struct decoding *decoding;
    struct span {
        const uint8_t *data;
        size_t size;
    } parts[PARTS]; /* what is left to read of each */
    bool out_of_memory;
};

static bool has_type(struct span chunk, const char *type)
{
    return memcmp(chunk.data + 4, type, 4) == 0;
}

static bool is_text(struct span chunk, const char *key)
{
    return (has_type(chunk, "tEXt") || has_type(chunk, "zTXt") || has_type(chunk, "iTXt")) &&
           chunk.size - CHUNK_OVERHEAD > strlen(key) &&
           memcmp(chunk.data + 8, key, strlen(key) + 1) == 0;
}

/* PARTS if the chunk is of no use. */
static enum part part_of(struct span chunk)
{
    static const char *const types[PARTS] = {[IHDR] = "IHDR", [PLTE] = "PLTE", [TRNS] = "tRNS",
                                             [EXIF] = "eXIf", [IDAT] = "IDAT", [IEND] = "IEND"};
    for (enum part part = IHDR; part < PARTS; part++) {
        if (types[part] && has_type(chunk, types[part]))
            return part;
    }
    if (is_text(chunk, EXIF_PROFILE_KEY))
        return EXIF_PROFILE;
    return is_text(chunk, XMP_KEY) ? XMP : PARTS;
}

static bool take_chunk(struct reader *reader, struct span chunk)
{
    enum part part = part_of(chunk);
    bool critical = !(chunk.data[4] & 0x20);
    if (part == PARTS)
        return !critical || quern_file_failed(reader->decoding->info, QUERN_INVALID_ARGUMENT,
                                              "damaged PNG: an unknown chunk is marked critical");
    struct span *kept = &reader->parts[part];
    bool is_text_part = part == EXIF_PROFILE || part == XMP; /* the last of a key counts */
    bool is_too_late = part <= TRNS && reader->parts[IDAT].data;
    if (part == IDAT && kept->data && kept->data + kept->size == chunk.data)
        kept->size += chunk.size;
    else if (is_text_part || (!kept->data && !is_too_late))
        *kept = chunk;
    return true;
}

static bool find_parts(struct reader *reader)
{
    const struct decoding *decoding = reader->decoding;
    reader->parts[SIGNATURE] = (struct span){decoding->data, SIGNATURE_BYTES};
    for (size_t at = SIGNATURE_BYTES; !reader->parts[IEND].data;) {
        struct span chunk = {decoding->data + at, decoding->size - at};
        if (chunk.size < CHUNK_OVERHEAD)
            return quern_file_failed(decoding->info, QUERN_INVALID_ARGUMENT, TRUNCATED);
        size_t length = png_get_uint_32(chunk.data);
        if (length > MAX_METADATA_BYTES && !has_type(chunk, "IDAT") && !has_type(chunk, "fdAT"))
            return quern_file_failed(decoding->info, QUERN_TOO_LARGE,
                                     "too large: a PNG chunk claims over 64 MiB of metadata");
        if (length > chunk.size - CHUNK_OVERHEAD)
            return quern_file_failed(decoding->info, QUERN_INVALID_ARGUMENT, TRUNCATED);
        chunk.size = length + CHUNK_OVERHEAD;
        if (!take_chunk(reader, chunk))
            return false;
        at += chunk.size;
    }
    return true;
}

static _Noreturn void on_error(png_structp png, const char *message)
{
    const struct reader *reader = png_get_error_ptr(png);
    quern_file_info *info = reader->decoding->info;
    if (reader->out_of_memory)
        quern_file_failed(info, QUERN_OUT_OF_MEMORY, "out of memory");
    else
        quern_file_failed(info, QUERN_INVALID_ARGUMENT, "damaged PNG: %s", message);
    png_longjmp(png, 1);
}

/* Warnings are about metadata that libpng then ignores. */
static void on_warning(png_structp png, const char *message)
{
    (void)png;
    (void)message;
}

static png_voidp allocate(png_structp png, png_alloc_size_t bytes)
{
    struct reader *reader = png_get_mem_ptr(png);
    void *memory = malloc(bytes);
    reader->out_of_memory |= !memory;
    return memory;
}

/* No read of libpng's goes past the end of a chunk. */
static void read_bytes(png_structp png, png_bytep data, size_t bytes)
{
    struct reader *reader = png_get_io_ptr(png);
    struct span *part = reader->parts;
    while (part->size == 0 && part < &reader->parts[IEND])
        part++;
    if (bytes > part->size)
        png_error(png, "a chunk is missing");
    memcpy(data, part->data, bytes);
    part->data += bytes;
    part->size -= bytes;
}

static const char *find_text(png_structp png, png_infop info, const char *key)
{
    png_textp texts = NULL;
    for (int i = png_get_text(png, info, &texts, NULL) - 1; i >= 0; i--) {
        if (strcmp(texts[i].key, key) == 0)
            return texts[i].text;
    }
    return "";
}

static int find_orientation(png_structp png, png_infop info)
{
    png_bytep exif = NULL;
    png_uint_32 bytes = 0;
    int orientation = png_get_eXIf_1(png, info, &bytes, &exif)
                          ? quern_exif_orientation(exif, bytes)
                          : quern_exif_profile_orientation(find_text(png, info, EXIF_PROFILE_KEY));
    const char *xmp = find_text(png, info, XMP_KEY);
    return orientation != NO_ORIENTATION ? orientation : quern_xmp_orientation(xmp, strlen(xmp));
}

static struct header read_header(png_structp png, png_infop info)
{
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX); /* max_pixels is the limit */
    png_read_info(png, info);
    int type = png_get_color_type(png, info);
    bool alpha = (type & PNG_COLOR_MASK_ALPHA) || png_get_valid(png, info, PNG_INFO_tRNS);
    return (struct header){
        .h = png_get_image_height(png, info),
        .w = png_get_image_width(png, info),
        .channels = (type & PNG_COLOR_MASK_COLOR ? 3 : 1) + alpha,
        .bits = png_get_bit_depth(png, info) == 16 ? 16 : 8,
        .orientation = find_orientation(png, info),
        .needs_all_rows = png_get_interlace_type(png, info) != PNG_INTERLACE_NONE,
    };
}

/* Stored values are kept: there is no gamma, and no blending. */
static void read_pixels(png_structp png, png_infop info, const struct decoding *decoding)
{
    const quern_tensor *image = &decoding->info->image;
    png_set_expand(png);
    if (image->dtype == QUERN_U8)
        png_set_strip_16(png);
    else if (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__)
        png_set_swap(png);
    if (image->c % 2 == 1)
        png_set_strip_alpha(png);
    if (image->c >= 3)
        png_set_gray_to_rgb(png);
    int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);

    const struct row_writer *rows = &decoding->rows;
    if (png_get_rowbytes(png, info) != (size_t)(rows->w * rows->pixel_bytes))
        png_error(png, "its rows are not as its header says");
    for (int pass = 1; pass <= passes; pass++) {
        for (int64_t y = 0; y < rows->h; y++) {
            png_read_row(png, row_address(rows, y), NULL);
            if (pass == passes)
                quern_finish_row(rows, y);
        }
    }
    png_read_end(png, info);
}

static void try_reading(png_structp png, png_infop info, struct reader *reader)
{
    if (setjmp(png_jmpbuf(png)))
        return;
    png_set_read_fn(png, reader, read_bytes);
    if (quern_accept_header(reader->decoding, read_header(png, info)))
        read_pixels(png, info, reader->decoding);
}

void quern_read_png(struct decoding *decoding)
{
    struct reader reader = {.decoding = decoding};
    if (!find_parts(&reader))
        return;
    png_structp png = png_create_read_struct_2(PNG_LIBPNG_VER_STRING, &reader, on_error, on_warning,
                                               &reader, allocate, NULL);
    png_infop info = png_create_info_struct(png);
    if (info)
        try_reading(png, info, &reader);
    else
        quern_file_failed(decoding->info, QUERN_OUT_OF_MEMORY, "out of memory");
    png_destroy_read_struct(&png, &info, NULL);
}

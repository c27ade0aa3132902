/* libquern-codec: JPEG, PNG and WebP files in memory to upright pixels, with Pillow's values.
 *
 * The rules of quern.h hold here, with two exceptions. A failure is told in the file's
 * quern_file_info, and not by quern_last_error(). And damage that shows only during decoding
 * leaves quern_decode's image partly written. */
#ifndef QUERN_CODEC_H
#define QUERN_CODEC_H

#include <quern/preset.h>
#include <quern/quern.h>

#ifdef __cplusplus
extern "C" {
#endif

#ifdef __GNUC__
#pragma GCC visibility push(default)
#endif

/* All the bytes of one file. They are only read, and must not change during a call. */
typedef struct quern_file {
    const void *data;
    size_t size;
} quern_file;

typedef enum quern_file_format {
    QUERN_FILE_UNKNOWN = 0,
    QUERN_FILE_JPEG = 1,
    QUERN_FILE_PNG = 2,
    QUERN_FILE_WEBP = 3 /* of an animation, the first frame is decoded */
} quern_file_format;

typedef enum quern_decode_mode {
    QUERN_DECODE_RGB = 0,        /* u8 RGB; alpha is dropped, without blending */
    QUERN_DECODE_KEEP_ALPHA = 1, /* u8 RGB, or RGBA if the file has any transparency */
    QUERN_DECODE_KEEP_FORMAT = 2 /* gray or RGB, with the file's alpha; u16 if it has 16 bits */
} quern_decode_mode;

typedef struct quern_decode_params {
    quern_decode_mode mode;
    /* Scaled decoding for a batch: min_h and min_w rise to the size that a file is resized to. */
    int32_t reduce_to_output;
    int64_t max_pixels; /* a larger picture is refused undecoded; 0 = 16384 * 16384 */
    /* Scaled decoding, which changes the result: a JPEG is reduced 2, 4 or 8 times, as far as
     * leaves it this large once upright, as by Pillow's draft(). 0 x 0 = never; one 0 = any. */
    int64_t min_h, min_w;
    uint64_t reserved[8];
} quern_decode_params;

/* What a call found out about a file. The calls only write it. */
typedef struct quern_file_info {
    /* QUERN_UNSUPPORTED: another format. QUERN_INVALID_ARGUMENT: empty, truncated or damaged, or a
     * wrong argument. QUERN_TOO_LARGE: over a limit. */
    quern_status status;
    quern_file_format format;
    int64_t h, w;        /* upright, at full size; also set for a picture over max_pixels */
    int32_t channels;    /* as QUERN_DECODE_KEEP_FORMAT gives: 1 or 3, and one more for alpha */
    int32_t bits;        /* likewise: 8 or 16 */
    int32_t orientation; /* EXIF's 1 to 8, which decoding undoes */
    int32_t reduction;   /* by scaled decoding: 1, 2, 4 or 8 */
    quern_tensor image;  /* what these params decode to: dense NHWC, n = 1, data = NULL */
    char message[256];   /* the cause of a failure; otherwise empty */
    uint64_t reserved[8];
} quern_file_info;

/* Fills `info` without decoding any pixel, and returns its status. */
quern_status quern_decode_header(const quern_file *file, const quern_decode_params *params,
                                 quern_file_info *info);

/* Decodes on the calling thread. `image` is quern_decode_header's info.image for the same params,
 * with the caller's memory as its data, and any row_stride. `info` may be NULL. */
quern_status quern_decode(const quern_file *file, const quern_decode_params *params,
                          const quern_tensor *image, quern_file_info *info);

/* ---- A batch of files to a model's input ----
 *
 * The array is the one that quern_preset_arrange describes. A preset that composites gets the
 * files' alpha. `regions` may be NULL; a region's box is of the upright picture at full size, and
 * its rectangle, unless all 0, overrides the preset's placing. A file with a box is never reduced.
 *
 * `infos` has `count` entries. A file that fails does not fail the call: its info says why, its
 * part of the array is zero bytes, and its placement is the whole of that part. If it failed
 * before decoding, that part is as large as that of the batch's smallest sound picture.
 * A call that fails writes nothing to `data`, and leaves its cause in every info. */

/* Reads the headers alone. */
quern_status quern_files_shape(size_t count, const quern_file *files, const quern_region *regions,
                               const quern_preset *preset, const quern_decode_params *params,
                               quern_shape *shape, quern_file_info *infos);

/* Decodes and preprocesses on the context's team, one file at a time on each thread. `data` has
 * room for `bytes`, which must be at least the shape's. `placements` may be NULL. */
quern_status quern_preprocess_files(quern_context *context, size_t count, const quern_file *files,
                                    const quern_region *regions, const quern_preset *preset,
                                    const quern_decode_params *params, void *data, int64_t bytes,
                                    quern_placement *placements, quern_file_info *infos);

#ifdef __GNUC__
#pragma GCC visibility pop
#endif

#ifdef __cplusplus
}
#endif

#endif

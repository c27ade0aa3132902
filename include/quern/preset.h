/* Models' preprocessing by name, and the rules by which models choose an image's size.
 *
 *     quern_preset preset;
 *     quern_shape shape;
 *     quern_preset_find("detr", &preset);
 *     quern_preset_arrange(&preset, count, images, NULL, NULL, NULL, NULL, &shape);
 *     void *input = malloc(shape.bytes);
 *     quern_preset_arrange(&preset, count, images, NULL, input, dsts, regions, NULL);
 *     quern_preprocess_batch(NULL, count, images, dsts, regions, &preset.params, placements);
 *
 * docs/presets.md says what each preset equals. A call that fails writes nothing. */
#ifndef QUERN_PRESET_H
#define QUERN_PRESET_H

#include <quern/quern.h>

#ifdef __cplusplus
extern "C" {
#endif

#ifdef __GNUC__
#pragma GCC visibility push(default)
#endif

/* ---- Size rules: what an image of h x w is resized to. No side comes out as less than 1. ---- */

typedef struct quern_size {
    int64_t h, w;
} quern_size;

/* Whose rounding a rule follows, where models differ by a pixel. */
typedef enum quern_size_rounding {
    QUERN_ROUND_AS_TORCHVISION = 0, /* downwards; for either side */
    QUERN_ROUND_AS_DETR = 1,        /* for the shorter side */
    QUERN_ROUND_AS_SAM = 2          /* for the longer side: to the nearest */
} quern_size_rounding;

/* The shorter side becomes short_side, unless the longer would pass long_side; 0 = no cap. */
quern_status quern_size_by_short_side(int64_t h, int64_t w, int64_t short_side, int64_t long_side,
                                      quern_size_rounding rounding, quern_size *resized);

quern_status quern_size_by_long_side(int64_t h, int64_t w, int64_t long_side,
                                     quern_size_rounding rounding, quern_size *resized);

/* Qwen-VL's: sides that are multiples of `multiple`, with about min_pixels to max_pixels in all;
 * 0 = no such bound. As there, an aspect ratio over 200 is refused. */
quern_status quern_size_by_pixel_budget(int64_t h, int64_t w, int64_t multiple, int64_t min_pixels,
                                        int64_t max_pixels, quern_size *resized);

/* Ultralytics': a letterbox of max_h x max_w, less all the whole multiples of `multiple` in its
 * padding. `placement` is the resized image's rectangle in `output`, and may be NULL. */
quern_status quern_size_by_smallest_rectangle(int64_t h, int64_t w, int64_t max_h, int64_t max_w,
                                              int64_t multiple, quern_size *output,
                                              quern_placement *placement);

/* ---- Presets ---- */

typedef enum quern_size_rule {
    /* Each output is `size`, and params.fit places the image. */
    QUERN_SIZE_FIXED = 0,
    /* By params.short_side and long_side, or by long_side alone. The image lies at the top left of
     * an output of `size`. If that is 0 x 0, the output is the least multiple that holds every
     * image of the batch or, with patches, its own image. */
    QUERN_SIZE_SHORT_SIDE = 1,
    QUERN_SIZE_LONG_SIDE = 2,
    /* By min_pixels and max_pixels, unless `size` is set, which makes it FIXED. Without patches,
     * the images lie at the top left of outputs that hold them all. */
    QUERN_SIZE_PIXEL_BUDGET = 3,
    /* Within `size`, if all the images have one size; otherwise FIXED. */
    QUERN_SIZE_SMALLEST_RECTANGLE = 4
} quern_size_rule;

/* A plain value: copy it and change any field, or fill one in from zero. */
typedef struct quern_preset {
    const char *name; /* never freed; the library does not read it */
    quern_preprocess_params params;

    quern_size size; /* of each image's output, as `rule` says */
    quern_size_rule rule;
    quern_size_rounding rounding;
    int64_t long_side;
    int64_t min_pixels, max_pixels;
    int64_t multiple; /* of the sides that a rule chooses; 0 = a block of merged patches, or 1 */

    /* The output's elements, as in a quern_tensor. */
    quern_dtype dtype;   /* 0 = f32 */
    quern_layout layout; /* 0 = NCHW */
    int64_t c;           /* 0 = 3 */
    float scale;
    int32_t zero_point;

    uint64_t reserved[12];
} quern_preset;

/* The presets' names, from index 0, and then NULL. */
const char *quern_preset_name(size_t index);
/* Copies a preset out. In `name`, capitals count as small letters, and '_' as '-'. */
quern_status quern_preset_find(const char *name, quern_preset *preset);

/* A dense array: (n, c, h, w) or (n, h, w, c); with patches, (patches, elements of a patch). */
typedef struct quern_shape {
    int64_t rank;
    int64_t dims[8]; /* 0 past the rank */
    int64_t bytes;
    uint64_t reserved[4];
} quern_shape;

/* Works out the arguments of quern_preprocess_batch that put `count` images into one dense array
 * at `data`, each straight after the one before, and that array's shape.
 *
 * Only n, h and w of an image are read, so it need not be decoded yet. Where an image has a box, or
 * params.resize has, the rule takes the box's size, to the nearest pixel. A region's h and w stay 0
 * where params.fit places the image. `boxes`, `dsts` and `regions` have `count` entries. They and
 * `shape` may be NULL; so may `data`, which leaves each destination's NULL. */
quern_status quern_preset_arrange(const quern_preset *preset, size_t count,
                                  const quern_tensor *images, const quern_box *boxes, void *data,
                                  quern_tensor *dsts, quern_region *regions, quern_shape *shape);

#ifdef __GNUC__
#pragma GCC visibility pop
#endif

#ifdef __cplusplus
}
#endif

#endif

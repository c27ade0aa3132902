/* The table of presets. docs/presets.md says what each equals. */
#include <quern/preset.h>
#include <stdio.h>
#include <string.h>

#include "base/status.h"
#include "base/util.h"

/* transformers' processors on torchvision leave the pixels unscaled, and multiply the mean and std
 * by 255 in float32. `k` is that factor, or 1. */
#define IMAGENET_MEAN_STD(k)                                                                       \
    .mean = {0.485F * (k), 0.456F * (k), 0.406F * (k)},                                            \
    .std = {0.229F * (k), 0.224F * (k), 0.225F * (k)}
#define CLIP_MEAN_STD(k)                                                                           \
    .mean = {0.48145466F * (k), 0.4578275F * (k), 0.40821073F * (k)},                              \
    .std = {0.26862954F * (k), 0.26130258F * (k), 0.27577711F * (k)}
#define SIGLIP_MEAN_STD(k)                                                                         \
    .mean = {0.5F * (k), 0.5F * (k), 0.5F * (k)}, .std = {0.5F * (k), 0.5F * (k), 0.5F * (k)}

#define BY_PILLOW_12(kind) .resize = {.filter = (kind), .compat = QUERN_COMPAT_PILLOW_12}
#define BY_TORCHVISION(kind)                                                                       \
    .resize = {.filter = (kind), .compat = QUERN_COMPAT_PYTORCH, .antialias = 1}
#define YOLO_LETTERBOX                                                                             \
    .resize = {.filter = QUERN_BILINEAR, .compat = QUERN_COMPAT_OPENCV},                           \
    .fit = QUERN_FIT_LETTERBOX, .pixel_scale = 1.0 / 255, .pad_value = {114, 114, 114}

/* A crop's short side of 0 follows the size. */
static const quern_preset presets[] = {
    {.name = "imagenet",
     .params = {BY_PILLOW_12(QUERN_BILINEAR), .fit = QUERN_FIT_CENTER_CROP, .short_side = 256,
                .pixel_scale = 1.0 / 255, IMAGENET_MEAN_STD(1)},
     .size = {224, 224}},
    {.name = "clip",
     .params = {BY_PILLOW_12(QUERN_BICUBIC), .fit = QUERN_FIT_CENTER_CROP_FLOOR,
                .pixel_scale = 1.0 / 255, CLIP_MEAN_STD(1)},
     .size = {224, 224}},
    {.name = "siglip",
     .params = {BY_PILLOW_12(QUERN_BICUBIC), .pixel_scale = 1.0 / 255, SIGLIP_MEAN_STD(1)},
     .size = {224, 224}},
    {.name = "yolo", .params = {YOLO_LETTERBOX}, .size = {640, 640}},
    {.name = "transformers-clip",
     .params = {BY_TORCHVISION(QUERN_BICUBIC), .fit = QUERN_FIT_CENTER_CROP_FLOOR,
                CLIP_MEAN_STD(255)},
     .size = {224, 224}},
    {.name = "transformers-siglip",
     .params = {BY_TORCHVISION(QUERN_BICUBIC), SIGLIP_MEAN_STD(255)},
     .size = {224, 224}},
    {.name = "torchvision-imagenet",
     .params = {BY_TORCHVISION(QUERN_BILINEAR), .fit = QUERN_FIT_CENTER_CROP, .short_side = 256,
                .pixel_scale = 1.0F / 255, /* ToDtype multiplies in float32 */
                IMAGENET_MEAN_STD(1)},
     .size = {224, 224}},
    {.name = "qwen2-vl",
     .params = {BY_TORCHVISION(QUERN_BICUBIC), CLIP_MEAN_STD(255), .patch_h = 14, .patch_w = 14,
                .merge = 2, .frames = 2},
     .rule = QUERN_SIZE_PIXEL_BUDGET,
     .min_pixels = INT64_C(56) * 56,
     .max_pixels = INT64_C(28) * 28 * 1280},
    {.name = "detr",
     .params = {BY_TORCHVISION(QUERN_BILINEAR), .short_side = 800, IMAGENET_MEAN_STD(255),
                .pad_is_real = 1},
     .rule = QUERN_SIZE_SHORT_SIDE,
     .rounding = QUERN_ROUND_AS_DETR,
     .long_side = 1333},
    {.name = "yolo-rect",
     .params = {YOLO_LETTERBOX},
     .size = {640, 640},
     .rule = QUERN_SIZE_SMALLEST_RECTANGLE,
     .multiple = 32},
};

const char *quern_preset_name(size_t index)
{
    return index < COUNT_OF(presets) ? presets[index].name : NULL;
}

/* Not tolower(), which follows the host's locale. */
static int canonical_letter(char letter)
{
    if (letter == '_')
        return '-';
    return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
}

static bool spells(const char *given, const char *name)
{
    for (; *name && canonical_letter(*given) == *name; name++)
        given++;
    return !*given && !*name;
}

static quern_status refuse_name(const char *name)
{
    char names[384] = "";
    for (size_t i = 0; i < COUNT_OF(presets); i++) {
        size_t used = strlen(names);
        (void)snprintf(names + used, sizeof names - used, "%s%s", i ? ", " : "", presets[i].name);
    }
    return FAIL(QUERN_INVALID_ARGUMENT, "there is no preset \"%.64s\"; there are %s", name, names);
}

quern_status quern_preset_find(const char *name, quern_preset *preset)
{
    if (!name || !preset)
        return FAIL(QUERN_INVALID_ARGUMENT, "%s is NULL", name ? "preset" : "name");
    for (size_t i = 0; i < COUNT_OF(presets); i++) {
        if (spells(name, presets[i].name)) {
            *preset = presets[i];
            return QUERN_OK;
        }
    }
    return refuse_name(name);
}

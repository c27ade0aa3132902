/* quern_preset_arrange: from a preset and the images' sizes to destinations in one dense array. */
#include <inttypes.h>
#include <math.h>
#include <quern/preset.h>

#include "base/fp_mode.h"
#include "base/status.h"
#include "base/util.h"
#include "filter/geometry.h"
#include "tensor/view.h"

struct batch {
    quern_preset preset; /* with the defaults filled in */
    size_t count;
    const quern_tensor *images;
    const quern_box *boxes;
    quern_size patch; /* 0 x 0 = none */
    quern_size block; /* of merged patches, in pixels; 1 x 1 without patches */
    int64_t frames;
    int64_t element_size;
    quern_size common; /* of every output; 0 x 0 where each has its own */
};

/* One image's output, and its resized pixels there: 0 x 0 where params.fit places them. */
struct item {
    int64_t n;
    quern_size size;
    quern_placement place;
};

/* ---- The preset ---- */

static quern_tensor output_of(const quern_preset *preset, int64_t n, quern_size size)
{
    return (quern_tensor){.dtype = preset->dtype,
                          .layout = preset->layout,
                          .n = n,
                          .c = preset->c,
                          .h = size.h,
                          .w = size.w,
                          .scale = preset->scale,
                          .zero_point = preset->zero_point};
}

static quern_status settle_elements(struct batch *batch)
{
    quern_preset *preset = &batch->preset;
    preset->dtype = preset->dtype ? preset->dtype : QUERN_F32;
    preset->layout = preset->layout ? preset->layout : QUERN_NCHW;
    preset->c = preset->c ? preset->c : 3;
    quern_tensor pixel = output_of(preset, 1, (quern_size){1, 1});
    struct view view;
    TRY(quern_view_of(&pixel, "preset", DESTINATION, &view));
    batch->element_size = view.element_size;
    return QUERN_OK;
}

static quern_status settle_patches(struct batch *batch)
{
    batch->block = (quern_size){1, 1};
    batch->frames = 1;
    const quern_preprocess_params *params = &batch->preset.params;
    TRY(check_length("preset.params.merge", params->merge, 0));
    TRY(check_length("preset.params.frames", params->frames, 0));
    batch->frames = max64(params->frames, 1);
    if (!params->patch_h && !params->patch_w)
        return QUERN_OK;
    TRY(check_length("preset.params.patch_h", params->patch_h, 1));
    TRY(check_length("preset.params.patch_w", params->patch_w, 1));
    const int64_t merge = max64(params->merge, 1);
    batch->patch = (quern_size){params->patch_h, params->patch_w};
    batch->block = (quern_size){params->patch_h * merge, params->patch_w * merge};
    return QUERN_OK;
}

static quern_status settle_rule(struct batch *batch)
{
    quern_preset *preset = &batch->preset;
    TRY(quern_check_enum("preset", "rule", (int)preset->rule, QUERN_SIZE_SMALLEST_RECTANGLE));
    TRY(check_length("preset.multiple", preset->multiple, 0));
    if (!preset->multiple)
        preset->multiple = max64(batch->block.h, batch->block.w);
    bool sized = preset->size.h || preset->size.w;
    if (sized && preset->rule == QUERN_SIZE_PIXEL_BUDGET)
        preset->rule = QUERN_SIZE_FIXED;
    if (sized || preset->rule == QUERN_SIZE_FIXED ||
        preset->rule == QUERN_SIZE_SMALLEST_RECTANGLE) {
        TRY(check_length("preset.size.h", preset->size.h, 1));
        TRY(check_length("preset.size.w", preset->size.w, 1));
    }
    batch->common = preset->size;
    return QUERN_OK;
}

/* ---- One image ---- */

/* The image's own box, or else the preset's. */
static quern_box box_of(const struct batch *batch, size_t index)
{
    bool given = batch->boxes && !is_whole_image(batch->boxes[index]);
    return given ? batch->boxes[index] : batch->preset.params.resize.box;
}

/* Of what is resized: the image, or its box. */
static quern_status source_size(const struct batch *batch, size_t index, quern_size *size)
{
    const quern_tensor *image = &batch->images[index];
    TRY(check_length("image.h", image->h, 1));
    TRY(check_length("image.w", image->w, 1));
    *size = (quern_size){image->h, image->w};
    quern_box box = box_of(batch, index);
    TRY(quern_check_box(box, "box", &(struct view){.h = image->h, .w = image->w}));
    if (!is_whole_image(box))
        *size = (quern_size){max64(llrint(box.bottom - box.top), 1),
                             max64(llrint(box.right - box.left), 1)};
    return QUERN_OK;
}

static quern_status apply_rule(const quern_preset *preset, quern_size source, struct item *item)
{
    quern_size resized = {0};
    switch (preset->rule) {
    case QUERN_SIZE_FIXED: item->size = preset->size; return QUERN_OK;
    case QUERN_SIZE_SMALLEST_RECTANGLE:
        return quern_size_by_smallest_rectangle(source.h, source.w, preset->size.h, preset->size.w,
                                                preset->multiple, &item->size, &item->place);
    case QUERN_SIZE_SHORT_SIDE:
        TRY(quern_size_by_short_side(source.h, source.w, preset->params.short_side,
                                     preset->long_side, preset->rounding, &resized));
        break;
    case QUERN_SIZE_LONG_SIDE:
        TRY(quern_size_by_long_side(source.h, source.w, preset->long_side, preset->rounding,
                                    &resized));
        break;
    case QUERN_SIZE_PIXEL_BUDGET:
        TRY(quern_size_by_pixel_budget(source.h, source.w, preset->multiple, preset->min_pixels,
                                       preset->max_pixels, &resized));
        break;
    }
    item->place = (quern_placement){.h = resized.h, .w = resized.w};
    item->size =
        (quern_size){round_up(resized.h, preset->multiple), round_up(resized.w, preset->multiple)};
    return QUERN_OK;
}

static quern_status check_item(const struct batch *batch, const struct item *item)
{
    TRY(check_length("the output's h", item->size.h, 1));
    TRY(check_length("the output's w", item->size.w, 1));
    if (item->place.h > item->size.h || item->place.w > item->size.w)
        return FAIL(QUERN_INVALID_ARGUMENT,
                    "preset.size is %" PRId64 " x %" PRId64 "; it must hold the resized image, of "
                    "%" PRId64 " x %" PRId64 ", or be 0 x 0",
                    item->size.h, item->size.w, item->place.h, item->place.w);
    if (item->size.h % batch->block.h || item->size.w % batch->block.w)
        return FAIL(QUERN_INVALID_ARGUMENT,
                    "the output is %" PRId64 " x %" PRId64 "; it must be whole blocks of patches, "
                    "of %" PRId64 " x %" PRId64,
                    item->size.h, item->size.w, batch->block.h, batch->block.w);
    return QUERN_OK;
}

static quern_status describe_item(const struct batch *batch, size_t index, struct item *item)
{
    quern_size source;
    TRY(check_length("image.n", batch->images[index].n, 1));
    TRY(source_size(batch, index, &source));
    *item = (struct item){.n = round_up(batch->images[index].n, batch->frames)};
    TRY(apply_rule(&batch->preset, source, item));
    if (batch->common.h)
        item->size = batch->common;
    return check_item(batch, item);
}

/* As describe_item, with the image's index in a refusal. */
static quern_status item_of(const struct batch *batch, size_t index, struct item *item)
{
    quern_status status = describe_item(batch, index, item);
    if (status != QUERN_OK)
        quern_locate_error("image", index);
    return status;
}

static int64_t elements_of(const struct batch *batch, const struct item *item)
{
    return saturating_mul(saturating_mul(item->n, batch->preset.c), item->size.h * item->size.w);
}

/* ---- The batch ---- */

/* False, too, if an image is at fault, which a later pass reports. */
static bool has_one_source_size(const struct batch *batch)
{
    quern_size first = {0};
    for (size_t i = 0; i < batch->count; i++) {
        quern_size size;
        if (source_size(batch, i, &size) != QUERN_OK)
            return false;
        first = i ? first : size;
        if (size.h != first.h || size.w != first.w)
            return false;
    }
    return batch->count > 0;
}

static quern_status settle_common_size(struct batch *batch)
{
    if (batch->preset.rule == QUERN_SIZE_SMALLEST_RECTANGLE) {
        if (has_one_source_size(batch))
            batch->common = (quern_size){0};
        else
            batch->preset.rule = QUERN_SIZE_FIXED;
    }
    if (batch->common.h || batch->patch.h)
        return QUERN_OK;
    quern_size largest = {0};
    for (size_t i = 0; i < batch->count; i++) {
        struct item item;
        TRY(item_of(batch, i, &item));
        largest = (quern_size){max64(largest.h, item.size.h), max64(largest.w, item.size.w)};
    }
    batch->common = largest;
    return QUERN_OK;
}

static quern_status measure(const struct batch *batch, quern_shape *shape)
{
    int64_t n = 0;
    int64_t elements = 0;
    for (size_t i = 0; i < batch->count; i++) {
        struct item item;
        TRY(item_of(batch, i, &item));
        n = saturating_add(n, item.n);
        elements = saturating_add(elements, elements_of(batch, &item));
    }
    const int64_t c = batch->preset.c;
    const quern_size size = batch->common;
    if (batch->patch.h) {
        int64_t row = elements_of(batch, &(struct item){.n = batch->frames, .size = batch->patch});
        *shape = (quern_shape){.rank = 2, .dims = {elements / row, row}};
    } else if (batch->preset.layout == QUERN_NCHW) {
        *shape = (quern_shape){.rank = 4, .dims = {n, c, size.h, size.w}};
    } else {
        *shape = (quern_shape){.rank = 4, .dims = {n, size.h, size.w, c}};
    }
    shape->bytes = saturating_mul(elements, batch->element_size);
    if (shape->bytes >= PTRDIFF_MAX)
        return FAIL(QUERN_TOO_LARGE, "the output of %zu images has more bytes than memory can",
                    batch->count);
    return QUERN_OK;
}

static void fill(const struct batch *batch, uint8_t *data, quern_tensor *dsts,
                 quern_region *regions)
{
    for (size_t i = 0; i < batch->count; i++) {
        struct item item = {0};
        (void)item_of(batch, i, &item); /* it passed before */
        if (dsts) {
            dsts[i] = output_of(&batch->preset, item.n, item.size);
            dsts[i].data = data;
        }
        if (regions)
            regions[i] = (quern_region){.box = box_of(batch, i),
                                        .top = item.place.top,
                                        .left = item.place.left,
                                        .h = item.place.h,
                                        .w = item.place.w};
        if (data)
            data += elements_of(batch, &item) * batch->element_size;
    }
}

static quern_status settle(struct batch *batch, quern_shape *shape)
{
    TRY(quern_check_reserved("preset", batch->preset.reserved, COUNT_OF(batch->preset.reserved)));
    TRY(settle_elements(batch));
    TRY(settle_patches(batch));
    TRY(settle_rule(batch));
    TRY(settle_common_size(batch));
    return measure(batch, shape);
}

quern_status quern_preset_arrange(const quern_preset *preset, size_t count,
                                  const quern_tensor *images, const quern_box *boxes, void *data,
                                  quern_tensor *dsts, quern_region *regions, quern_shape *shape)
{
    if (!preset)
        return FAIL(QUERN_INVALID_ARGUMENT, "preset is NULL; it must point to a preset");
    if (count && !images)
        return FAIL(QUERN_INVALID_ARGUMENT, "images is NULL; it must point to %zu tensors", count);
    struct batch batch = {.preset = *preset, .count = count, .images = images, .boxes = boxes};
    quern_shape measured;
    fp_mode mode = quern_fp_enter();
    quern_status status = settle(&batch, &measured);
    if (status == QUERN_OK) {
        fill(&batch, data, dsts, regions);
        if (shape)
            *shape = measured;
    }
    quern_fp_leave(mode);
    return status;
}

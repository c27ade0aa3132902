#include "api/preprocess/batch_trials.h"

#include <math.h>

/* ---- Drawing ---- */

static void draw_params(uint64_t *state, struct batch_trial *trial, int64_t channels)
{
    static const int patches[] = {1, 2, 3, 3, 14, 14, 16, 65};
    struct preprocess_trial plain = random_preprocess_trial(state, QUERN_F32, QUERN_NCHW);
    quern_preprocess_params *params = &trial->params;
    *params = plain.params;
    const quern_compat compat = params->resize.compat;
    params->short_side = one_in(state, 2) ? 0 : random_between(state, 1, 40);
    params->pad_is_real = one_in(state, 2);
    params->resize_in_floats =
        (compat == QUERN_COMPAT_NONE || compat == QUERN_COMPAT_PYTORCH) && one_in(state, 3);
    params->composite = channels <= 3 && channels != 2 && one_in(state, 2);
    /* Once in floats, the reference's image would not say what is opaque. */
    params->resize.premultiply = !params->resize_in_floats && one_in(state, 4);
    if (params->resize.premultiply)
        params->resize.border_value = 0; /* any other is refused */
    for (int c = 0; c < 3; c++)
        params->background[c] = (float)random_between(state, 0, 255);
    params->frames = one_in(state, 2) ? 0 : (int32_t)random_between(state, 1, 3);
    if (one_in(state, 2)) {
        params->patch_h = PICK(state, patches);
        params->patch_w = one_in(state, 2) ? params->patch_h : PICK(state, patches);
        params->merge =
            (int32_t)random_between(state, 0, params->patch_h * params->patch_w > 1000 ? 1 : 3);
    }
    trial->lists_channels = channels > 4 || one_in(state, 4);
    for (int64_t c = 0; c < channels; c++) {
        float more = c < 4 ? 0 : (float)c;
        trial->channels[c] = (quern_channel){params->mean[c % 4] + more, params->std[c % 4],
                                             .pad_value = params->pad_value[c % 4] + more};
    }
}

static struct operand draw_image(uint64_t *state, const quern_preprocess_params *params,
                                 int64_t channels)
{
    static const quern_dtype dtypes[] = {QUERN_U8, QUERN_U8, QUERN_U16, QUERN_F32};
    struct operand image = {.spacing = (enum spacing)random_between(state, 0, SPACING_COUNT - 1)};
    image.shape = (quern_tensor){
        .dtype = params->resize.compat == QUERN_COMPAT_NONE ? PICK(state, dtypes) : QUERN_U8,
        .layout = one_in(state, 3) ? QUERN_NCHW : QUERN_NHWC,
        .n = one_in(state, 4) ? random_between(state, 2, 4) : 1,
        .c = channels,
        .h = random_between(state, 1, 45),
        .w = random_between(state, 1, one_in(state, 30) ? 1500 : 45)};
    if (channels == 3)
        image.shape.c = random_between(state, 1, 4);
    if (image.shape.c == 2 && channels == 3 && !params->composite)
        image.shape.c = 4;
    if (channels == 1 && params->composite && one_in(state, 2))
        image.shape.c = 2;
    return image;
}

static int64_t draw_side(uint64_t *state, int64_t block, int64_t most)
{
    return block * random_between(state, 1, max64(most / block, 1));
}

static struct entry draw_entry(uint64_t *state, const quern_preprocess_params *params,
                               int64_t channels)
{
    static const quern_dtype dtypes[] = {QUERN_F32,  QUERN_F32, QUERN_F16,
                                         QUERN_BF16, QUERN_U8,  QUERN_I8};
    const int64_t merge = max64(params->merge, 1);
    const bool wide = one_in(state, 25) && params->patch_h <= 3; /* for several strips */
    struct entry entry = {.image = draw_image(state, params, channels), .seed = random_bits(state)};
    quern_tensor *dst = &entry.dst.shape;
    *dst =
        (quern_tensor){.dtype = PICK(state, dtypes),
                       .layout = one_in(state, 2) ? QUERN_NCHW : QUERN_NHWC,
                       .n = round_up(entry.image.shape.n, max64(params->frames, 1)),
                       .c = channels,
                       .h = draw_side(state, max64(params->patch_h, 1) * merge, wide ? 4 : 24),
                       .w = draw_side(state, max64(params->patch_w, 1) * merge, wide ? 7000 : 40)};
    entry.dst.spacing =
        params->patch_h ? DENSE : (enum spacing)random_between(state, 0, SPACING_COUNT - 1);
    if (one_in(state, 2))
        entry.region.box = random_box(state, &entry.image.shape,
                                      quern_framework(params->resize.compat)->boxes == BOXES_CROP);
    /* A crop of a wide output would be resized whole by the reference. */
    if (wide || entry.image.shape.w > 45 || one_in(state, 2)) {
        entry.region.top = random_between(state, -9, dst->h / 2 + 1);
        entry.region.left = random_between(state, -9, dst->w / 2 + 1);
        entry.region.h = random_between(state, 1, dst->h + 20);
        entry.region.w = random_between(state, 1, dst->w + 20);
    }
    return entry;
}

struct batch_trial random_batch_trial(uint64_t *state)
{
    static const int64_t counts[] = {1, 2, 3, 3, 3, 3, 4, 5, MOST_CHANNELS};
    struct batch_trial trial = {.count = (size_t)random_between(state, 1, MAX_ENTRIES)};
    const int64_t channels = PICK(state, counts);
    draw_params(state, &trial, channels);
    for (size_t i = 0; i < trial.count; i++) {
        trial.entries[i] = draw_entry(state, &trial.params, channels);
        if (!i || one_in(state, 2))
            continue;
        /* The same sizes share tables, unless the regions differ. */
        trial.entries[i] = trial.entries[i - 1];
        trial.entries[i].seed += one_in(state, 2);
        trial.entries[i].region.left += trial.entries[i].region.w && one_in(state, 2);
    }
    return trial;
}

/* ---- The steps ---- */

static void set_value(quern_tensor *array, int64_t index, double value)
{
    if (array->dtype == QUERN_F64)
        ((double *)array->data)[index] = value;
    else if (array->dtype == QUERN_F32)
        ((float *)array->data)[index] = (float)value;
    else if (array->dtype == QUERN_U16)
        ((uint16_t *)array->data)[index] = (uint16_t)value;
    else
        ((uint8_t *)array->data)[index] = (uint8_t)value;
}

static double over(quern_dtype dtype, double colour, double alpha, float background)
{
    if (dtype == QUERN_F32)
        return (float)colour * (float)alpha + background * (1 - (float)alpha);
    const double opaque = quern_dtype_info(dtype)->high;
    return round((colour * alpha + background * (opaque - alpha)) / opaque);
}

/* What is resized: the image over its background, and in floats, as asked. */
static quern_tensor prepared_image(const quern_preprocess_params *params, const struct entry *entry)
{
    quern_tensor image = random_array(&entry->image.shape, ORDINARY, entry->seed);
    quern_tensor shape = image;
    const bool composites = params->composite && (image.c == 2 || image.c == 4);
    shape.c = composites ? entry->dst.shape.c : image.c;
    shape.dtype = params->resize_in_floats ? QUERN_F32 : image.dtype;
    quern_tensor prepared = new_array(&shape);
    for (int64_t i = 0; i < element_count(&prepared); i++) {
        const int64_t c = i % shape.c;
        const int64_t pixel = i / shape.c * image.c;
        set_value(&prepared, i,
                  composites ? over(image.dtype, value_at(&image, pixel + min64(c, image.c - 2)),
                                    value_at(&image, pixel + image.c - 1), params->background[c])
                             : value_at(&image, i));
    }
    free(image.data);
    return prepared;
}

static quern_tensor resized_image(const quern_preprocess_params *params, const struct entry *entry,
                                  quern_placement place)
{
    quern_tensor prepared = prepared_image(params, entry);
    struct trial whole = {.params = params->resize, .src.shape = prepared, .dst.shape = prepared};
    whole.params.box = entry->region.box;
    whole.dst.shape.data = NULL;
    whole.dst.shape.h = place.h;
    whole.dst.shape.w = place.w;
    quern_tensor resized = run_trial(NULL, &whole, &prepared);
    free(prepared.data);
    return resized;
}

quern_tensor expected_output(const struct batch_trial *trial, const struct entry *entry,
                             quern_placement place)
{
    const quern_preprocess_params *params = &trial->params;
    quern_tensor resized = resized_image(params, entry, place);
    quern_tensor shape = entry->dst.shape;
    shape.dtype = QUERN_F64;
    quern_tensor output = new_array(&shape);
    for (int64_t i = 0; i < element_count(&output); i++) {
        const int64_t c = i % shape.c;
        const int64_t x = i / shape.c % shape.w - place.left;
        const int64_t y = i / shape.c / shape.w % shape.h - place.top;
        const int64_t frame = min64(i / shape.c / shape.w / shape.h, resized.n - 1);
        const int64_t from = resized.c == 1                                  ? 0
                             : params->swap_red_blue && shape.c > 2 && c < 3 ? 2 - c
                                                                             : c;
        const bool inside = x >= 0 && x < place.w && y >= 0 && y < place.h;
        const quern_channel channel = trial->channels[c];
        double pixel =
            inside ? value_at(&resized, ((frame * place.h + y) * place.w + x) * resized.c + from)
                   : channel.pad_value;
        float real = (float)pixel;
        if (inside || !params->pad_is_real)
            real = ((float)(pixel * (params->pixel_scale > 0 ? params->pixel_scale : 1)) -
                    channel.mean) /
                   (channel.std != 0 ? channel.std : 1);
        set_value(&output, i, nearest_in(entry->dst.shape.dtype, real));
    }
    free(resized.data);
    return output;
}

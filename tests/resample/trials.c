#include "resample/trials.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

static bool takes_any_geometry(const struct kind *kind)
{
    return kind->compat != QUERN_COMPAT_ONNX &&
           (kind->compat != QUERN_COMPAT_OPENCV || kind->row->filters != 1U << QUERN_AREA);
}

bool next_kind(struct kind *kind)
{
    while (next_of_all_kinds(kind)) {
        if (takes_any_geometry(kind))
            return true;
    }
    return false;
}

bool next_of_all_kinds(struct kind *kind)
{
    const struct framework *framework = quern_framework(kind->compat);
    kind->row = kind->row ? kind->row : framework->rows;
    do {
        if (kind->dtype++ == QUERN_I64) {
            kind->row++;
            kind->dtype = QUERN_F32;
        }
        if (kind->row < framework->rows + framework->row_count)
            continue;
        if ((int)++kind->compat == COMPAT_COUNT)
            return false;
        framework = quern_framework(kind->compat);
        kind->row = framework->rows;
    } while (!kind->row || !(kind->row->dtypes >> kind->dtype & 1));
    return true;
}

static unsigned random_member(uint64_t *state, unsigned set)
{
    for (;;) {
        unsigned member = (unsigned)random_between(state, 0, QUERN_I64);
        if (set >> member & 1)
            return member;
    }
}

static enum spacing random_spacing(uint64_t *state)
{
    return one_in(state, 2) ? DENSE : (enum spacing)random_between(state, 1, SPACING_COUNT - 1);
}

static quern_layout random_layout(uint64_t *state)
{
    return one_in(state, 2) ? QUERN_NCHW : QUERN_NHWC;
}

/* ---- Geometry ---- */

/* A count of units whose bytes are at, just below or just above some vectors of 16, 32 or 64. */
static int64_t near_vectors(uint64_t *state, int64_t unit_bytes, int64_t most_vectors)
{
    int64_t bytes = random_between(state, 1, most_vectors) * (16 << random_between(state, 0, 2));
    return max64(bytes / unit_bytes + random_between(state, -1, 1), 1);
}

static int64_t random_channels(uint64_t *state, int64_t element_size)
{
    static const int64_t few[] = {1, 1, 1, 2, 3, 3, 3, 4, 4, 5, 6, 7};
    if (one_in(state, 3))
        return one_in(state, 4) ? random_between(state, 8, 80)
                                : near_vectors(state, element_size, 2);
    return PICK(state, few);
}

static int64_t random_width(uint64_t *state, int64_t pixel_bytes)
{
    switch (random_between(state, 0, 7)) {
    case 0:
    case 1: return random_between(state, 1, 9);
    case 2:
    case 3: return random_between(state, 1, 150);
    case 4: return near_vectors(state, 1, 2) << random_between(state, 0, 6); /* tiles and strips */
    default: return near_vectors(state, pixel_bytes, 6);
    }
}

/* Convolutions take rows in bands of a vector or less. */
static int64_t random_height(uint64_t *state)
{
    return one_in(state, 3) ? near_vectors(state, one_in(state, 2) ? 1 : 4, 2)
                            : random_between(state, 1, 12);
}

/* Outputs for each input. */
static double random_ratio(uint64_t *state, bool dyadic)
{
    static const double short_fractions[] = {2, 2, 2, 0.5, 0.5, 0.5, 4, 0.25, 1, 8, 0.125, 1 / 3.0};
    if (dyadic || one_in(state, 8))
        return PICK(state, short_fractions);
    return one_in(state, 4) ? exp(random_real(state, log(1 / 40.0), log(8)))
                            : random_real(state, 0.3, 2.5);
}

/* Sets both sides of an axis, with about `wanted` outputs. */
static void fit_axis(int64_t wanted, double ratio, bool dyadic, quern_coords coords, int64_t *n,
                     int64_t *m)
{
    int64_t ends = dyadic && coords == QUERN_ALIGN_CORNERS;
    *n = max64(llround((double)(wanted - ends) / ratio), 1) + ends;
    *m = dyadic ? max64(llround((double)(*n - ends) * ratio), 1) + ends : wanted;
}

static void draw_sizes(uint64_t *state, struct trial *trial)
{
    quern_tensor *src = &trial->src.shape;
    quern_tensor *dst = &trial->dst.shape;
    int64_t element_size = item_bytes(src->dtype);
    bool dyadic = one_in(state, 3);
    double ratio = random_ratio(state, dyadic);
    src->n = dst->n = one_in(state, 5) ? random_between(state, 2, 3) : 1;
    src->c = dst->c = random_channels(state, element_size);
    fit_axis(random_width(state, src->layout == QUERN_NHWC ? src->c * element_size : element_size),
             ratio, dyadic, trial->params.coords, &src->w, &dst->w);
    fit_axis(random_height(state), one_in(state, 2) ? ratio : random_ratio(state, dyadic), dyadic,
             trial->params.coords, &src->h, &dst->h);
}

quern_box random_box(uint64_t *state, const quern_tensor *image, bool whole_pixels)
{
    double edges[4];
    for (int i = 0; i < 2; i++) {
        const double side = (double)(i ? image->h : image->w);
        edges[i] = one_in(state, 5) ? 0 : random_real(state, 0, 0.6 * side);
        edges[i + 2] = one_in(state, 5) ? side : random_real(state, edges[i] + 0.01, side);
    }
    if (whole_pixels)
        return (quern_box){floor(edges[0]), floor(edges[1]), ceil(edges[2]), ceil(edges[3])};
    return (quern_box){edges[0], edges[1], edges[2], edges[3]};
}

/* ---- Parameters ---- */

static double random_stored_value(uint64_t *state, quern_dtype dtype)
{
    const struct dtype_info *info = quern_dtype_info(dtype);
    if (info->is_float)
        return random_real(state, -2, 2);
    return (double)random_between(state, (int64_t)fmax(info->low, INT32_MIN),
                                  (int64_t)fmin(info->high, INT32_MAX));
}

static void draw_quantization(uint64_t *state, struct trial *trial, unsigned traits)
{
    static const float gains[] = {1, 2, 0.5F, 1.0000001F, 3, 0.01F, 100};
    quern_tensor *src = &trial->src.shape;
    quern_tensor *dst = &trial->dst.shape;
    if (is_float(src->dtype) || traits & UNQUANTIZED || (!(traits & QUANTIZED) && one_in(state, 2)))
        return;
    src->scale = dst->scale = one_in(state, 3) ? 0.125F : (float)random_real(state, 0.001, 2);
    src->zero_point = dst->zero_point = (int32_t)random_stored_value(state, src->dtype);
    bool copies = traits & COPIES && src->h == dst->h && src->w == dst->w;
    if (!(traits & REQUANTIZES) || copies || one_in(state, traits & QUANTIZED ? 2 : 4))
        return;
    dst->scale /= one_in(state, 2) ? PICK(state, gains) : (float)random_real(state, 0.3, 2);
    if (one_in(state, 2))
        dst->zero_point = (int32_t)random_stored_value(state, src->dtype);
}

static quern_resize_params random_params(uint64_t *state, struct kind kind)
{
    unsigned traits = kind.row->traits;
    quern_resize_params params = {.compat = kind.compat};
    params.filter = (quern_filter)random_member(state, kind.row->filters);
    params.antialias = (traits & ANTIALIASED) != 0;
    params.coords = (quern_coords)random_member(state, kind.row->coords);
    if (traits & BORDERS && one_in(state, 3)) {
        params.border = QUERN_BORDER_CONSTANT;
        params.border_value = random_stored_value(state, kind.dtype);
    }
    return params;
}

/* Most agree with the sizes but for their rounding; some do not at all. */
static double random_factor(uint64_t *state, int64_t n, int64_t m)
{
    double factor = ((double)m + random_real(state, 0, 1)) / (double)n;
    return one_in(state, 4) ? factor * random_real(state, 0.5, 2) : factor;
}

struct trial random_trial(uint64_t *state, struct kind kind, int64_t elements)
{
    struct trial trial = {.params = random_params(state, kind)};
    quern_tensor *src = &trial.src.shape;
    quern_tensor *dst = &trial.dst.shape;
    *src = *dst = (quern_tensor){.dtype = kind.dtype, .layout = random_layout(state)};
    do
        draw_sizes(state, &trial);
    while (element_count(dst) > elements || element_count(src) > 6 * elements);
    if (kind.row->traits & SCALES && one_in(state, 6)) {
        trial.params.scale_h = random_factor(state, src->h, dst->h);
        trial.params.scale_w = random_factor(state, src->w, dst->w);
    }
    draw_quantization(state, &trial, kind.row->traits);
    trial.src.spacing = random_spacing(state);
    trial.dst.spacing = random_spacing(state);
    trial.content = one_in(state, 2) ? ORDINARY : one_in(state, 2) ? EXTREME : CLOSE;
    trial.seed = random_bits(state);
    return trial;
}

struct trial plain_trial(quern_dtype dtype, quern_resize_params params, int64_t h, int64_t w,
                         int64_t out_h, int64_t out_w)
{
    struct trial trial = {.params = params};
    trial.src.shape = trial.dst.shape =
        (quern_tensor){.dtype = dtype, .layout = QUERN_NHWC, .n = 1, .c = 1, .h = h, .w = w};
    trial.dst.shape.h = out_h;
    trial.dst.shape.w = out_w;
    return trial;
}

/* ---- Preprocessing ---- */

static struct operand random_image(uint64_t *state, const struct preprocess_trial *trial)
{
    static const int64_t channels[] = {1, 3, 3, 4};
    const quern_tensor *batch = &trial->batch.shape;
    struct operand image = {.shape.n = 1, .spacing = random_spacing(state)};
    double ratio = one_in(state, 6) ? 1 : random_real(state, 0.4, 2.5);
    bool floats = trial->params.resize.compat == QUERN_COMPAT_NONE && one_in(state, 3);
    image.shape.dtype = floats ? QUERN_F32 : QUERN_U8;
    image.shape.layout = random_layout(state);
    image.shape.c = batch->c == 3 ? PICK(state, channels) : batch->c;
    image.shape.w = max64(llround((double)batch->w * ratio), 1);
    image.shape.h = max64(llround((double)batch->h * ratio * random_real(state, 0.6, 1.6)), 1);
    return image;
}

static void draw_normalization(uint64_t *state, quern_preprocess_params *params)
{
    static const double pixel_scales[] = {0, 1 / 255.0, 1 / 255.0, 1 / 127.5, 0.5};
    bool plain = one_in(state, 5);
    params->pixel_scale = one_in(state, 6) ? random_real(state, 0, 2) : PICK(state, pixel_scales);
    for (int i = 0; i < 4; i++) {
        params->mean[i] = plain ? 0 : (float)random_real(state, -1, 1);
        params->std[i] = plain ? 0 : (float)random_real(state, 0.1, 2);
        params->pad_value[i] = (float)random_between(state, 0, 255);
    }
    /* Results this small defeat the fast formulas. */
    if (!plain && one_in(state, 10))
        params->std[0] *= 1e38F;
}

struct preprocess_trial random_preprocess_trial(uint64_t *state, quern_dtype dtype,
                                                quern_layout layout)
{
    static const int64_t channels[] = {1, 3, 3, 3, 4};
    static const quern_resize_params ways[] = {
        {.filter = QUERN_BILINEAR},
        {.filter = QUERN_BILINEAR, .border = QUERN_BORDER_CONSTANT, .border_value = 9},
        {.filter = QUERN_NEAREST},
        {.filter = QUERN_BICUBIC, .coords = QUERN_ALIGN_CORNERS},
        {.filter = QUERN_BILINEAR, .antialias = 1},
        {.filter = QUERN_BICUBIC, .compat = QUERN_COMPAT_PILLOW},
        {.filter = QUERN_NEAREST, .compat = QUERN_COMPAT_PILLOW},
        {.filter = QUERN_BILINEAR, .compat = QUERN_COMPAT_PYTORCH, .antialias = 1},
        {.filter = QUERN_BICUBIC, .compat = QUERN_COMPAT_PYTORCH},
        {.filter = QUERN_BILINEAR, .compat = QUERN_COMPAT_OPENCV},
        {.filter = QUERN_BILINEAR, .compat = QUERN_COMPAT_TFLITE, .coords = QUERN_HALF_PIXEL},
    };
    struct preprocess_trial trial = {.params.resize = PICK(state, ways)};
    quern_tensor *batch = &trial.batch.shape;
    *batch = (quern_tensor){.dtype = dtype, .layout = layout, .c = PICK(state, channels)};
    batch->n = one_in(state, 3) ? random_between(state, 2, MAX_IMAGES) : 1;
    batch->w = one_in(state, 12) ? random_between(state, 250, 270) : random_between(state, 1, 70);
    batch->h = random_between(state, 1, min64(600 / batch->w, 40));
    if (!is_float(dtype) && !one_in(state, 4)) {
        batch->scale = one_in(state, 2) ? 0.03125F : (float)random_real(state, 0.005, 2);
        batch->zero_point = (int32_t)random_stored_value(state, dtype);
    }
    trial.batch.spacing = random_spacing(state);
    trial.params.fit = (quern_fit)random_between(state, 0, QUERN_FIT_CENTER_CROP_FLOOR);
    trial.params.swap_red_blue = one_in(state, 3);
    if (one_in(state, 2) && batch->w < 4 * batch->h && batch->h < 4 * batch->w)
        trial.params.short_side = max64(batch->h, batch->w) + random_between(state, 0, 7);
    draw_normalization(state, &trial.params);
    for (int64_t i = 0; i < batch->n; i++)
        trial.images[i] = random_image(state, &trial);
    trial.content = one_in(state, 4) ? EXTREME : ORDINARY;
    trial.seed = random_bits(state);
    return trial;
}

/* ---- Running ---- */

struct held hold_operand(const struct operand *operand, const quern_tensor *values, uint64_t seed)
{
    return hold(values ? values : &operand->shape, operand->shape.layout, operand->spacing, seed);
}

quern_tensor source_of(const struct trial *trial)
{
    return random_array(&trial->src.shape, trial->content, trial->seed);
}

quern_tensor recorded_input(const struct trial *trial)
{
    quern_tensor array = new_array(&trial->src.shape);
    int64_t element_size = item_bytes(array.dtype);
    int64_t shift = 64 - 8 * element_size + (array.dtype == QUERN_I32 ? 8 : 0);
    uint64_t state = trial->seed;
    uint8_t *to = array.data;
    for (int64_t left = element_count(&array); left > 0; left--) {
        int64_t value = (int64_t)random_bits(&state) >> shift;
        for (int64_t i = 0; i < element_size; i++)
            *to++ = (uint8_t)(value >> 8 * i);
    }
    return array;
}

quern_tensor run_trial(quern_context *context, const struct trial *trial, const quern_tensor *src)
{
    struct held from = hold_operand(&trial->src, src, trial->seed);
    struct held to = hold_operand(&trial->dst, NULL, ~trial->seed);
    if (quern_resize(context, &from.tensor, &to.tensor, &trial->params) != QUERN_OK)
        cr_assert_fail("%s: %s", describe_trial(trial), quern_last_error());
    release(&from);
    return collect(&to);
}

quern_tensor image_of(const struct preprocess_trial *trial, int64_t index)
{
    return random_array(&trial->images[index].shape, trial->content, trial->seed + (uint64_t)index);
}

quern_tensor run_preprocess_trial(quern_context *context, const struct preprocess_trial *trial,
                                  quern_placement *placements)
{
    struct held held[MAX_IMAGES];
    quern_tensor images[MAX_IMAGES];
    struct held batch = hold_operand(&trial->batch, NULL, ~trial->seed);
    for (int64_t i = 0; i < batch.tensor.n; i++) {
        quern_tensor values = image_of(trial, i);
        held[i] = hold_operand(&trial->images[i], &values, trial->seed + (uint64_t)i);
        images[i] = held[i].tensor;
        free(values.data);
    }
    if (quern_preprocess(context, (size_t)batch.tensor.n, images, &batch.tensor, &trial->params,
                         placements) != QUERN_OK)
        cr_assert_fail("%s: %s", describe_preprocess_trial(trial), quern_last_error());
    for (int64_t i = 0; i < batch.tensor.n; i++)
        release(&held[i]);
    return collect(&batch);
}

/* ---- Describing ---- */

static char description[1024];

#define APPEND(...)                                                                                \
    (void)snprintf(description + strlen(description), sizeof description - strlen(description),    \
                   __VA_ARGS__)

static void describe_params(const quern_resize_params *params)
{
    description[0] = '\0';
    APPEND("%s %s, coords %d, antialias %d, border %d of %g, factors %.17g %.17g",
           quern_framework(params->compat)->name, quern_filter_traits(params->filter)->name,
           params->coords, params->antialias, params->border, params->border_value, params->scale_h,
           params->scale_w);
    APPEND(", box %.17g %.17g %.17g %.17g", params->box.left, params->box.top, params->box.right,
           params->box.bottom);
    APPEND(", nearest mode %d, a %g, exclude %d", params->nearest_mode,
           (double)params->cubic_coeff_a, params->exclude_outside);
}

static void describe_operand(const char *role, const struct operand *operand)
{
    static const char *const spacings[] = {"dense", "padded", "sparse", "shuffled"};
    const quern_tensor *t = &operand->shape;
    APPEND(
        "; %s %s %s %s n %" PRId64 " c %" PRId64 " h %" PRId64 " w %" PRId64 " scale %.9g zero %d",
        role, spacings[operand->spacing], t->layout == QUERN_NCHW ? "NCHW" : "NHWC",
        quern_dtype_info(t->dtype)->name, t->n, t->c, t->h, t->w, (double)t->scale, t->zero_point);
}

const char *describe_trial(const struct trial *trial)
{
    describe_params(&trial->params);
    describe_operand("from", &trial->src);
    describe_operand("to", &trial->dst);
    APPEND("; content %d", trial->content);
    return description;
}

const char *describe_preprocess_trial(const struct preprocess_trial *trial)
{
    const quern_preprocess_params *params = &trial->params;
    describe_params(&params->resize);
    for (int64_t i = 0; i < trial->batch.shape.n; i++)
        describe_operand("from", &trial->images[i]);
    describe_operand("to", &trial->batch);
    APPEND("; fit %d, short side %" PRId64 ", swap %d, pixel scale %g, content %d", params->fit,
           params->short_side, params->swap_red_blue, params->pixel_scale, trial->content);
    return description;
}

#include "arguments.h"

#include <float.h>
#include <math.h>
#include <stdbool.h>
#include <string.h>

#include "buffers.h"

#define TAKE_ONE_OF(input, options)                                                                \
    ((options)[take_choice((input), sizeof(options) / sizeof((options)[0]))])

enum { RAW = 255, EDGE = 254, SMALL = 253 };

int take_choice(struct input *input, int count)
{
    return input->at < input->end ? *input->at++ % count : 0;
}

static uint64_t take_bits(struct input *input)
{
    uint64_t bits = 0;
    for (int i = 0; i < 8; i++)
        bits |= (uint64_t)take_choice(input, 256) << 8 * i;
    return bits;
}

int64_t take_whole(struct input *input, int64_t plausible)
{
    switch (take_choice(input, 256)) {
    case RAW: return (int64_t)take_bits(input);
    case EDGE: {
        uint64_t power = UINT64_C(1) << take_choice(input, 64);
        return (int64_t)(power + (uint64_t)take_choice(input, 17) - 8);
    }
    case SMALL: return take_choice(input, 256) - 16;
    default: return plausible;
    }
}

double take_real(struct input *input, double plausible)
{
    static const double edges[] = {-0.0,    INFINITY,     -INFINITY, NAN,     DBL_MAX,
                                   DBL_MIN, DBL_TRUE_MIN, FLT_MAX,   FLT_MIN, FLT_TRUE_MIN,
                                   1e-20,   1e20,         0x1p63,    -1};
    switch (take_choice(input, 256)) {
    case RAW: {
        uint64_t bits = take_bits(input);
        memcpy(&plausible, &bits, sizeof bits);
        return plausible;
    }
    case EDGE: return TAKE_ONE_OF(input, edges);
    case SMALL: return ldexp(1, take_choice(input, 256) - 128);
    default: return plausible;
    }
}

static int take_enum(struct input *input, int first, int last)
{
    return (int)take_whole(input, first + take_choice(input, last - first + 1));
}

static bool take_seldom(struct input *input)
{
    return take_choice(input, 256) >= 192;
}

/* 0 most of the time, or else some tenths. */
static double take_factor(struct input *input)
{
    return take_real(input, take_seldom(input) ? take_choice(input, 64) / 10.0 : 0);
}

/* ---- Tensors ---- */

static int64_t take_size(struct input *input)
{
    int kind = take_choice(input, 16);
    int64_t size = 1 + take_choice(input, kind < 9 ? 8 : kind < 14 ? 40 : 256);
    return kind == 15 ? 5 * size : size;
}

int64_t take_side(struct input *input, int64_t other)
{
    int64_t known = other > 0 && other < 4096 ? other : 1;
    const int64_t sides[] = {take_size(input), take_size(input), known,
                             2 * known,        (known + 1) / 2,  2 * known - 1};
    return TAKE_ONE_OF(input, sides);
}

/* Dense, padded, or any small multiple of an element. */
static int64_t take_stride(struct input *input, int64_t element_size, int64_t count, int64_t inner)
{
    int kind = take_choice(input, 8);
    uint64_t some = (uint64_t)(take_choice(input, kind == 5 ? 4 : 256) * element_size);
    uint64_t padded = (uint64_t)count * (uint64_t)inner + some;
    return take_whole(input, (int64_t)(kind < 5 ? 0 : kind < 7 ? padded : some));
}

static void take_strides(struct input *input, quern_tensor *t)
{
    int64_t element_size = element_bytes(t->dtype);
    bool planar = t->layout == QUERN_NCHW;
    t->pixel_stride = take_stride(input, element_size, t->c, element_size);
    t->row_stride = take_stride(input, element_size, t->w, strides_of(t).pixel);
    t->plane_stride = take_stride(input, element_size, t->h, strides_of(t).row);
    t->image_stride = take_stride(input, element_size, planar ? t->c : t->h,
                                  planar ? strides_of(t).channel : strides_of(t).row);
}

quern_tensor take_tensor_like(struct input *input, const quern_tensor *like, int64_t h, int64_t w)
{
    quern_tensor tensor = {0};
    bool requantizes = like->scale > 0 && take_seldom(input);
    tensor.dtype = (quern_dtype)take_whole(input, like->dtype);
    tensor.layout = (quern_layout)take_whole(input, like->layout);
    tensor.n = take_whole(input, like->n);
    tensor.c = take_whole(input, like->c);
    tensor.h = take_whole(input, h);
    tensor.w = take_whole(input, w);
    tensor.scale =
        (float)take_real(input, requantizes ? take_choice(input, 256) / 16.0 : like->scale);
    tensor.zero_point =
        (int32_t)take_whole(input, requantizes ? take_choice(input, 128) : like->zero_point);
    tensor.reserved[11] = (uint64_t)take_whole(input, 0);
    take_strides(input, &tensor);
    return tensor;
}

quern_tensor take_tensor(struct input *input)
{
    static const int64_t channels[] = {1, 3, 3, 4};
    static const quern_dtype common[] = {QUERN_U8, QUERN_U8, QUERN_F32, QUERN_I8};
    quern_tensor like = {0};
    like.dtype = take_seldom(input) ? (quern_dtype)take_enum(input, QUERN_F32, QUERN_I64)
                                    : TAKE_ONE_OF(input, common);
    like.layout = (quern_layout)take_enum(input, QUERN_NCHW, QUERN_NHWC);
    like.n = take_seldom(input) ? take_choice(input, 4) : 1;
    like.c = take_seldom(input) ? take_choice(input, 140) : TAKE_ONE_OF(input, channels);
    like.scale = (float)take_factor(input);
    like.zero_point = take_choice(input, 128);
    like.h = take_size(input);
    like.w = take_size(input);
    return take_tensor_like(input, &like, like.h, like.w);
}

/* ---- Parameters ---- */

static quern_box take_box(struct input *input)
{
    if (!take_seldom(input))
        return (quern_box){0};
    double edges[4];
    for (int i = 0; i < 4; i++)
        edges[i] = take_real(input, (i < 2 ? 0 : edges[i - 2]) + take_choice(input, 24) / 4.0);
    return (quern_box){edges[0], edges[1], edges[2], edges[3]};
}

quern_region take_region(struct input *input)
{
    quern_region region = {.box = take_box(input)};
    if (take_choice(input, 2))
        return region;
    region.top = take_whole(input, take_choice(input, 32) - 16);
    region.left = take_whole(input, take_choice(input, 32) - 16);
    region.h = take_whole(input, take_size(input));
    region.w = take_whole(input, take_size(input));
    return region;
}

quern_resize_params take_resize_params(struct input *input)
{
    quern_resize_params params = {0};
    params.filter = (quern_filter)(take_choice(input, 2) ? take_enum(input, 0, QUERN_AREA) : 0);
    params.coords = (quern_coords)take_enum(input, 0, QUERN_TF_CROP_AND_RESIZE);
    params.compat = (quern_compat)take_enum(input, 0, QUERN_COMPAT_ONNX);
    params.border = (quern_border)take_whole(input, take_seldom(input));
    params.border_value = take_real(input, take_choice(input, 128));
    params.scale_h = take_factor(input);
    params.scale_w = take_factor(input);
    params.antialias = (int32_t)take_whole(input, take_seldom(input));
    params.box = take_box(input);
    params.premultiply = take_seldom(input);
    if (params.compat == QUERN_COMPAT_ONNX || take_seldom(input)) {
        params.nearest_mode = (quern_nearest_mode)take_enum(input, 0, QUERN_NEAREST_CEIL);
        params.cubic_coeff_a = (float)take_real(input, -take_choice(input, 5) / 4.0);
        params.exclude_outside = take_choice(input, 2);
    }
    if (params.coords == QUERN_TF_CROP_AND_RESIZE) {
        double *const edges[] = {&params.box.left, &params.box.top, &params.box.right,
                                 &params.box.bottom};
        for (int i = 0; i < 4; i++)
            *edges[i] = take_real(input, take_choice(input, 33) / 16.0 - 0.5);
    }
    params.reserved[3] = (uint32_t)take_whole(input, 0);
    return params;
}

quern_unfold_params take_unfold_params(struct input *input)
{
    quern_unfold_params p = {0};
    int64_t *const fields[] = {&p.kernel_h,   &p.kernel_w,   &p.stride_h, &p.stride_w,
                               &p.dilation_h, &p.dilation_w, &p.pad_top,  &p.pad_left,
                               &p.pad_bottom, &p.pad_right};
    for (size_t i = 0; i < sizeof fields / sizeof fields[0]; i++)
        *fields[i] = take_whole(input, take_choice(input, take_seldom(input) ? 20 : 4));
    p.reserved[7] = (uint64_t)take_whole(input, 0);
    return p;
}

quern_preprocess_params take_preprocess_params(struct input *input)
{
    quern_preprocess_params params = {.resize = take_resize_params(input)};
    params.fit = (quern_fit)take_enum(input, 0, QUERN_FIT_CENTER_CROP_FLOOR);
    params.swap_red_blue = (int32_t)take_whole(input, take_seldom(input));
    params.short_side = take_whole(input, take_seldom(input) ? take_choice(input, 256) : 0);
    params.pixel_scale = take_factor(input);
    bool divides = take_choice(input, 2);
    for (int i = 0; i < 4; i++) {
        params.mean[i] = (float)take_factor(input);
        params.std[i] = (float)take_real(input, divides ? (1 + take_choice(input, 50)) / 10.0 : 0);
        params.pad_value[i] = (float)take_real(input, take_choice(input, 256));
    }
    params.pad_is_real = take_seldom(input);
    params.resize_in_floats = take_seldom(input);
    params.composite = take_seldom(input);
    for (int i = 0; i < 3; i++)
        params.background[i] = (float)take_real(input, take_choice(input, 256));
    int32_t *const counts[] = {&params.patch_h, &params.patch_w, &params.merge, &params.frames};
    const bool patches = take_seldom(input);
    for (size_t i = 0; i < sizeof counts / sizeof counts[0]; i++)
        *counts[i] = (int32_t)take_whole(input, patches ? 1 + take_choice(input, 2) : 0);
    params.reserved[1] = (uint64_t)take_whole(input, 0);
    return params;
}

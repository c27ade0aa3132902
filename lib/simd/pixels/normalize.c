/* Normalizes finished rows, as reference.c defines. */
#include "simd/convolution/runs.h"
#include "simd/install.h"
#include "simd/ops/formats.h"

/* Rows of several planes take turns, so the hardware does not see where the next will go. */
enum { STORE_AHEAD = 2048 };

/* Outputs `first` onward of a period. Four u8 outputs never span more than a lane of the source. */
struct picker {
    int32_t starts[VEC_LANES];
    vec control;
    vec_f32 mean, std, reciprocal[2];
};

ALWAYS_INLINE struct picker picker_for(const struct normalizer *how, int64_t first,
                                       int out_channels)
{
    struct picker picker = {.mean = (vec_f32)vec_load(how->mean + first),
                            .std = (vec_f32)vec_load(how->std + first),
                            .reciprocal = {(vec_f32)vec_load(how->reciprocal_parts[0] + first),
                                           (vec_f32)vec_load(how->reciprocal_parts[1] + first)}};
    vec_i32 pixels; /* where each lane starts; a constant */
    UNROLLED
    for (int i = 0; i < VEC_FLOATS; i++) {
        int32_t pixel = (int32_t)((first + (i & -4)) / out_channels);
        pixels[i] = pixel;
        picker.starts[i / 4] = pixel * (int32_t)how->in_channels;
    }
    vec_i32 starts = pixels * (int32_t)how->in_channels;
    picker.control = (vec)(((vec_i32)vec_load(how->pick + first) - starts) | (int32_t)0x80808000);
    return picker;
}

ALWAYS_INLINE vec_f32 pick_u8(const struct picker *picker, const uint8_t *src)
{
    const uint8_t *lanes[VEC_LANES];
    UNROLLED
    for (int i = 0; i < VEC_LANES; i++)
        lanes[i] = src + picker->starts[i];
    return to_floats((vec_i32)vec_shuffle(vec_load_lanes(lanes), picker->control));
}

ALWAYS_INLINE vec_f32 pick_f32(const struct normalizer *how, int64_t first, const float *src)
{
    if (how->in_order)
        return (vec_f32)vec_load(src + first);
    vec_f32 picked;
    UNROLLED
    for (int i = 0; i < VEC_FLOATS; i++)
        picked[i] = src[how->pick[first + i]];
    return picked;
}

/* Always a constant. */
enum source { FROM_F32, FROM_U8, FROM_U8_FUSED };

struct scales {
    double whole;
    vec_f32 parts[2];
};

ALWAYS_INLINE vec normalized(enum source source, const struct normalizer *how, struct scales scale,
                             const struct picker *picker, int64_t first, const uint8_t *src)
{
    vec_f32 pixel =
        source == FROM_F32 ? pick_f32(how, first, (const float *)src) : pick_u8(picker, src);
    if (source != FROM_U8_FUSED)
        return (vec)((vec_scale_in_f64(pixel, scale.whole) - picker->mean) / picker->std);
    vec_f32 centred = vec_fma(pixel, scale.parts[0], pixel * scale.parts[1]) - picker->mean;
    return (vec)vec_fma(centred, picker->reciprocal[0], centred * picker->reciprocal[1]);
}

/* VEC_FLOATS pixels at a time, which make a vector for each output channel. */
ALWAYS_INLINE void normalize_as(enum source source, int out_channels, const struct normalizer *how,
                                float *dst, const uint8_t *src, int64_t pixels)
{
    struct picker pickers[MAX_CHANNELS];
    UNROLLED
    for (ptrdiff_t i = 0; i < out_channels; i++)
        pickers[i] = picker_for(how, i * VEC_FLOATS, out_channels);
    const struct scales scale = {
        how->scale, {vec_splat_f32(how->scale_parts[0]), vec_splat_f32(how->scale_parts[1])}};
    const int64_t advance = how->in_channels * VEC_FLOATS * (source == FROM_F32 ? 4 : 1);
    for (; pixels >= VEC_FLOATS; pixels -= VEC_FLOATS, src += advance) {
        UNROLLED
        for (ptrdiff_t i = 0; i < out_channels; i++, dst += VEC_FLOATS) {
            prefetch_to_l2(dst, STORE_AHEAD);
            vec_store(dst, normalized(source, how, scale, &pickers[i], i * VEC_FLOATS, src));
        }
    }
    UNROLLED
    for (ptrdiff_t i = 0; i < out_channels; i++, dst += VEC_FLOATS) {
        int64_t left = pixels * out_channels - i * VEC_FLOATS;
        if (left > 0)
            store_run((uint8_t *)dst,
                      normalized(source, how, scale, &pickers[i], i * VEC_FLOATS, src), 4 * left);
    }
}

ALWAYS_INLINE void normalize_by(enum source source, const struct normalizer *how, float *dst,
                                const void *src, int64_t pixels)
{
    if (how->out_channels == 1)
        normalize_as(source, 1, how, dst, src, pixels);
    else if (how->out_channels == 3)
        normalize_as(source, 3, how, dst, src, pixels);
    else
        normalize_as(source, 4, how, dst, src, pixels);
}

/* FORMULA_PLANAR's constants for one plane. */
struct plane_formula {
    vec control;
    vec_f32 excess, mean, reciprocal[2];
};

/* Makes one vector in each plane, or its first `bytes`. */
ALWAYS_INLINE void normalize_into_planes(const struct plane_formula *planes, int64_t in_channels,
                                         uint8_t *dst, int64_t plane_stride, const uint8_t *src,
                                         int64_t bytes, int64_t ahead)
{
    const uint8_t *lanes[VEC_LANES];
    UNROLLED
    for (ptrdiff_t i = 0; i < VEC_LANES; i++)
        lanes[i] = src + 4 * i * in_channels;
    vec pixels = vec_load_lanes(lanes);

    UNROLLED
    for (ptrdiff_t i = 0; i < RGB; i++) {
        vec_f32 v = to_floats((vec_i32)vec_shuffle(pixels, planes[i].control));
        vec_f32 centred = vec_fma(v, planes[0].excess, v) - planes[i].mean;
        vec_f32 result =
            vec_fma(centred, planes[i].reciprocal[0], centred * planes[i].reciprocal[1]);
        prefetch_to_l2(dst + i * plane_stride, ahead);
        store_run(dst + i * plane_stride, (vec)result, bytes);
    }
}

static void normalize_planar(const struct normalizer *normalizer, uint8_t *dst,
                             int64_t plane_stride, const uint8_t *src, int64_t pixels)
{
    const struct planar_constants how = normalizer->planar;
    const int64_t in_channels = normalizer->in_channels;
    /* The planes of a patch lie so close that they are one stream, at three times the speed. */
    const int64_t ahead = plane_stride < STORE_AHEAD ? RGB * STORE_AHEAD : STORE_AHEAD;
    const uint32_t zeros = (0x01010101 - how.repeat) * 0x80;
    vec_u32 pixel_in_lane;
    UNROLLED
    for (int i = 0; i < VEC_FLOATS; i++)
        pixel_in_lane[i] = (uint32_t)i % 4;
    struct plane_formula planes[RGB];
    UNROLLED
    for (int i = 0; i < RGB; i++) {
        vec_u32 picks = pixel_in_lane * (uint32_t)in_channels + (uint32_t)normalizer->pick[i];
        planes[i].control = (vec)(picks * how.repeat | zeros);
        planes[i].excess = vec_splat_f32(how.excess);
        planes[i].mean = vec_splat_f32(how.mean[i]);
        planes[i].reciprocal[0] = vec_splat_f32(how.reciprocal_parts[0][i]);
        planes[i].reciprocal[1] = vec_splat_f32(how.reciprocal_parts[1][i]);
    }
    for (; pixels >= VEC_FLOATS; pixels -= VEC_FLOATS) {
        normalize_into_planes(planes, in_channels, dst, plane_stride, src, VEC_BYTES, ahead);
        src += VEC_FLOATS * in_channels;
        dst += VEC_BYTES;
    }
    if (pixels)
        normalize_into_planes(planes, in_channels, dst, plane_stride, src, 4 * pixels, ahead);
}

static void normalize(const struct normalizer *how, uint8_t *dst, int64_t plane_stride,
                      const uint8_t *src, int64_t pixels)
{
    assert(how->in_channels <= MAX_CHANNELS && how->out_channels <= MAX_CHANNELS &&
           how->out_channels != 2);
    assert(how->dtype == QUERN_U8 || (how->dtype == QUERN_F32 && how->formula == FORMULA_EXACT));
    if (how->dtype == QUERN_F32)
        normalize_by(FROM_F32, how, (float *)dst, src, pixels);
    else if (how->formula == FORMULA_PLANAR)
        normalize_planar(how, dst, plane_stride, src, pixels);
    else if (how->formula == FORMULA_FUSED)
        normalize_by(FROM_U8_FUSED, how, (float *)dst, src, pixels);
    else
        normalize_by(FROM_U8, how, (float *)dst, src, pixels);
}

void TIERED(quern_install_normalize)(struct kernels *kernels)
{
    kernels->pixels.normalize = normalize;
    kernels->pixels.has_fast_formulas = VEC_FUSES;
}

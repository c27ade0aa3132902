/* Narrows and normalizes finished rows; scalar/rows.c defines both. */
#include "simd/lanes/formats.h"
#include "simd/lanes/install.h"

ALWAYS_INLINE void store_up_to(uint8_t *to, vec v, int64_t bytes)
{
    if (__builtin_expect(bytes >= VEC_BYTES, 1))
        vec_store(to, v);
    else
        vec_store_first(to, v, bytes);
}

/* `plain` promises a step of 1, and spares the division. */
ALWAYS_INLINE void narrow_to(quern_dtype dtype, bool plain, struct narrowing how, uint8_t *dst,
                             const float *src, int64_t count)
{
    const int item = dtype_bytes(dtype);
    for (int64_t x = 0; x < count; x += VEC_BYTES / item) {
        vec_f32 values[MAX_PARTS];
        vec_i32 levels[MAX_PARTS];
        UNROLLED
        for (ptrdiff_t i = 0; i < parts_of(dtype); i++) {
            values[i] = (vec_f32)vec_load(src + x + i * VEC_FLOATS);
            vec_f32 steps = values[i] - how.from;
            levels[i] = round_for_packing(plain ? steps : steps / how.step) + how.to;
        }
        vec packed;
        if (dtype == QUERN_F16)
            packed = vec_narrow_f16(values[0], values[1]);
        else
            packed =
                vec_collect(item == 1 ? pack_integers(dtype, levels) : pack_floats(dtype, values),
                            parts_of(dtype));
        store_up_to(dst + x * item, packed, (count - x) * item);
    }
}

static void narrow(const struct narrowing *how, void *dst, const float *src, int64_t count)
{
    if (how->dtype == QUERN_F16)
        narrow_to(QUERN_F16, true, *how, dst, src, count);
    else if (how->dtype == QUERN_BF16)
        narrow_to(QUERN_BF16, true, *how, dst, src, count);
    else if (how->dtype == QUERN_I8)
        narrow_to(QUERN_I8, false, *how, dst, src, count);
    else if (how->step == 1)
        narrow_to(QUERN_U8, true, *how, dst, src, count);
    else
        narrow_to(QUERN_U8, false, *how, dst, src, count);
}

/* Outputs `first` onward of a period. Four u8 outputs never span more than a lane of the source. */
struct picker {
    int32_t starts[VEC_LANES];
    vec control;
    vec_f32 mean, std;
};

ALWAYS_INLINE struct picker picker_for(const struct normalizer *how, int64_t first, int out_lanes)
{
    struct picker picker = {.mean = (vec_f32)vec_load(how->mean + first),
                            .std = (vec_f32)vec_load(how->std + first)};
    vec_i32 starts;
    UNROLLED
    for (int i = 0; i < VEC_FLOATS; i++)
        starts[i] = picker.starts[i / 4] =
            (int32_t)((first + (i & -4)) / out_lanes * how->in_lanes);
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

/* VEC_FLOATS pixels at a time, which make a vector for each output lane. */
ALWAYS_INLINE void normalize_as(quern_dtype dtype, int out_lanes, const struct normalizer *how,
                                float *dst, const uint8_t *src, int64_t pixels)
{
    struct picker pickers[MAX_CHANNELS];
    UNROLLED
    for (ptrdiff_t i = 0; i < out_lanes; i++)
        pickers[i] = picker_for(how, i * VEC_FLOATS, out_lanes);
    const double scale = how->scale;
    const int64_t advance = how->in_lanes * VEC_FLOATS * dtype_bytes(dtype);
    for (int64_t left = pixels * out_lanes; left > 0; src += advance) {
        UNROLLED
        for (ptrdiff_t i = 0; i < out_lanes; i++, left -= VEC_FLOATS, dst += VEC_FLOATS) {
            if (left <= 0)
                return;
            vec_f32 pixel = dtype == QUERN_U8 ? pick_u8(&pickers[i], src)
                                              : pick_f32(how, i * VEC_FLOATS, (const float *)src);
            vec_f32 real = (vec_scale_in_f64(pixel, scale) - pickers[i].mean) / pickers[i].std;
            store_up_to((uint8_t *)dst, (vec)real, 4 * left);
        }
    }
}

ALWAYS_INLINE void normalize_from(quern_dtype dtype, const struct normalizer *how, float *dst,
                                  const void *src, int64_t pixels)
{
    if (how->out_lanes == 1)
        normalize_as(dtype, 1, how, dst, src, pixels);
    else if (how->out_lanes == 3)
        normalize_as(dtype, 3, how, dst, src, pixels);
    else
        normalize_as(dtype, 4, how, dst, src, pixels);
}

static void normalize(const struct normalizer *how, float *dst, const void *src, int64_t pixels)
{
    if (how->dtype == QUERN_U8)
        normalize_from(QUERN_U8, how, dst, src, pixels);
    else
        normalize_from(QUERN_F32, how, dst, src, pixels);
}

void TIERED(quern_install_rows)(struct kernels *kernels)
{
    kernels->rows = (struct row_kernels){.narrow = narrow, .normalize = normalize};
}

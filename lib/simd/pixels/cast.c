/* Casts rows from and to floats, as reference.c defines. */
#include "simd/convolution/runs.h"
#include "simd/install.h"
#include "simd/ops/formats.h"

/* `plain` promises a step of 1, and spares the division. */
ALWAYS_INLINE void cast_as(quern_dtype dtype, bool plain, struct cast how, uint8_t *dst,
                           const float *src, int64_t count)
{
    const int element_size = dtype_bytes(dtype);
    for (int64_t x = 0; x < count; x += VEC_BYTES / element_size) {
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
            packed = vec_pack_f16(values[0], values[1]);
        else
            packed = vec_collect(holds_floats(dtype) ? pack_floats(dtype, values)
                                                     : pack_integers(dtype, levels),
                                 parts_of(dtype));
        store_run(dst + x * element_size, packed, (count - x) * element_size);
    }
}

static void cast_from_floats(const struct cast *how, void *dst, const float *src, int64_t count)
{
    assert(how->dtype != QUERN_F32 && dtype_bytes(how->dtype) <= 2);
    if (how->dtype == QUERN_F16)
        cast_as(QUERN_F16, true, *how, dst, src, count);
    else if (how->dtype == QUERN_BF16)
        cast_as(QUERN_BF16, true, *how, dst, src, count);
    else if (how->dtype == QUERN_U16)
        cast_as(QUERN_U16, false, *how, dst, src, count);
    else if (how->dtype == QUERN_I8)
        cast_as(QUERN_I8, false, *how, dst, src, count);
    else if (how->step == 1)
        cast_as(QUERN_U8, true, *how, dst, src, count);
    else
        cast_as(QUERN_U8, false, *how, dst, src, count);
}

ALWAYS_INLINE void cast_from(quern_dtype dtype, float *dst, const uint8_t *src, int64_t count)
{
    const int64_t bytes = count * dtype_bytes(dtype);
    for (int64_t x = 0; x < bytes; x += VEC_BYTES) {
        vec loaded = load_run(src + x, bytes - x);
        UNROLLED
        for (int i = 0; i < parts_of(dtype); i++, dst += VEC_FLOATS)
            vec_store(dst, (vec)widen_in_memory_order(dtype, loaded, i));
    }
}

static void cast_to_floats(quern_dtype dtype, float *dst, const uint8_t *src, int64_t count)
{
    assert(dtype != QUERN_F32 && dtype_bytes(dtype) <= 2);
    switch (dtype) {
    case QUERN_U8: cast_from(QUERN_U8, dst, src, count); break;
    case QUERN_I8: cast_from(QUERN_I8, dst, src, count); break;
    case QUERN_U16: cast_from(QUERN_U16, dst, src, count); break;
    case QUERN_F16: cast_from(QUERN_F16, dst, src, count); break;
    default: cast_from(QUERN_BF16, dst, src, count); break;
    }
}

void TIERED(quern_install_casts)(struct kernels *kernels)
{
    kernels->pixels.cast_from_floats = cast_from_floats;
    kernels->pixels.cast_to_floats = cast_to_floats;
}

/* Composites and unpremultiplies pixels of four bytes, as reference.c defines. */
#include "simd/convolution/runs.h"
#include "simd/install.h"
#include "simd/ops/formats.h"

#define ALPHA_BYTES ((vec)vec_splat_i32(-0x1000000))

/* Each pixel's alpha, in all four of its 16-bit channels. */
ALWAYS_INLINE vec_u16 alphas_of(vec pixels, bool high)
{
    vec_u16 control;
    UNROLLED
    for (int i = 0; i < VEC_BYTES / 2; i++)
        control[i] = (uint16_t)(0x8003 + 8 * high + (i & 4));
    return (vec_u16)vec_shuffle(pixels, (vec)control);
}

static void composite_rgba(const struct alpha *how, uint8_t *dst, const uint8_t *src,
                           int64_t pixels)
{
    assert(how->dtype == QUERN_U8 && how->channels == 4);
    vec_u16 background;
    for (int i = 0; i < VEC_BYTES / 2; i++)
        background[i] = i % 4 < RGB ? (uint16_t)how->background[i % 4] : 0;
    for (int64_t x = 0; x < 4 * pixels; x += VEC_BYTES) {
        const vec loaded = load_run(src + x, 4 * pixels - x);
        vec_i16 halves[2];
        UNROLLED
        for (int high = 0; high < 2; high++) {
            vec_u16 alpha = alphas_of(loaded, high);
            vec_u16 sum = (vec_u16)vec_zip(loaded, (vec){0}, 1, high) * alpha +
                          background * (255 - alpha) + 128;
            halves[high] = (vec_i16)((sum + (sum >> 8)) >> 8); /* divides by 255 */
        }
        vec_store(dst + x, vec_select(ALPHA_BYTES, loaded, vec_pack_u8(halves[0], halves[1])));
    }
}

/* A float quotient of such small integers never rounds up to a whole number. */
static void unpremultiply_rgba(const struct alpha *how, uint8_t *row, int64_t pixels)
{
    assert(how->dtype == QUERN_U8 && how->channels == 4);
    (void)how;
    for (int64_t x = 0; x < 4 * pixels; x += VEC_BYTES) {
        const vec_u32 loaded = (vec_u32)vec_load(row + x);
        const vec_i32 alpha = (vec_i32)(loaded >> 24);
        const vec_f32 divisor = to_floats(alpha | ((alpha == 0) & 255));
        vec_u32 result = loaded & 0xFF000000;
        UNROLLED
        for (int c = 0; c < RGB; c++) {
            vec_f32 level = to_floats((vec_i32)(loaded >> 8 * c & 255)) * 255 / divisor;
            result |= (vec_u32)truncated(vec_clamp(level, 0, 255)) << 8 * c;
        }
        store_run(row + x, (vec)result, 4 * pixels - x);
    }
}

void TIERED(quern_install_alpha)(struct kernels *kernels)
{
    kernels->pixels.composite_rgba = composite_rgba;
    kernels->pixels.unpremultiply_rgba = unpremultiply_rgba;
}

/* Nearest moves bytes, so one kernel serves every dtype. */
#include "simd/two_tap/blend.h"

struct intermediate {
    vec bytes;
};

ALWAYS_INLINE bool wants_pairs(struct variant variant)
{
    (void)variant;
    return false;
}

ALWAYS_INLINE struct intermediate horizontal(struct variant variant, struct taps taps,
                                             const struct block *block)
{
    (void)variant, (void)block;
    return (struct intermediate){taps.v[0]};
}

ALWAYS_INLINE vec vertical(struct variant variant, const struct intermediate *upper,
                           const struct intermediate *lower, const union weight *weight,
                           const struct block *block)
{
    (void)variant, (void)lower, (void)weight, (void)block;
    return upper->bytes;
}

#include "simd/two_tap/sweep-inl.h"

DEFINE_SWEEP(NEAREST, U8, true)

ALWAYS_INLINE void double_vector(int pixel_bytes, uint8_t *to, const uint8_t *from)
{
    vec pixels = vec_deal(vec_load(from), 2);
    vec_store(to, vec_zip(pixels, pixels, pixel_bytes, false));
    vec_store(to + VEC_BYTES, vec_zip(pixels, pixels, pixel_bytes, true));
}

/* Zipping a row again costs less than finding out whether it was the last one too. */
ALWAYS_INLINE void double_rows(int pixel_bytes, const struct sweep *shared)
{
    const struct sweep sweep = *shared;
    const int64_t first = (int64_t)sweep.columns->taps[0].lo * pixel_bytes;
    const int64_t last = sweep.columns->count / 2 * pixel_bytes - VEC_BYTES;
    assert(sweep.columns->pixel_stride == pixel_bytes && sweep.columns->count % 2 == 0 &&
           last >= 0);
    for (int64_t i = 0; i < sweep.planes; i++) {
        const uint8_t *plane = sweep.src + i * sweep.src_plane_stride + first;
        uint8_t *to = sweep.dst + i * sweep.dst_plane_stride;
        for (int64_t y = 0; y < sweep.row_count; y++, to += sweep.dst_row_stride) {
            const uint8_t *from =
                plane + (sweep.rows[y].lo & sweep.row_mask) * sweep.src_row_stride;
            for (int64_t x = 0; x < last; x += VEC_BYTES)
                double_vector(pixel_bytes, to + 2 * x, from + x);
            double_vector(pixel_bytes, to + 2 * last, from + last);
        }
    }
}

static void sweep_doubling(const struct sweep *sweep)
{
    switch (sweep->columns->loop) {
    case LOOP_DOUBLE_1: double_rows(1, sweep); break;
    case LOOP_DOUBLE_2: double_rows(2, sweep); break;
    case LOOP_DOUBLE_4: double_rows(4, sweep); break;
    default: double_rows(8, sweep); break;
    }
}

void TIERED(quern_install_nearest)(struct kernels *kernels)
{
    if (VEC_BYTES < WIDEST_VECTOR) /* choose.c hands it over */
        kernels->two_tap.doubling =
            (struct two_tap_kernel){sweep_doubling, UINT64_C(15) << LOOP_DOUBLE_1};
    INSTALL_SWEEP(NEAREST, U8, true)
}

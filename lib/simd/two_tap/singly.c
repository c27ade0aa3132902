/* Makes outputs one at a time, straight from their taps. For a signal that is resized once, that is
 * quicker than building the records of gather.h. */
#include <math.h>

#include "simd/install.h"

ALWAYS_INLINE void copy_row(const struct tap_columns *columns, size_t size, const uint8_t *row,
                            uint8_t *to)
{
    const struct tap *taps = columns->taps;
    const int64_t count = columns->count;
    const int64_t stride = columns->pixel_stride;
#pragma GCC unroll 4
    for (int64_t k = 0; k < count; k++, to += size)
        memcpy(to, row + taps[k].lo * stride, size);
}

static inline float lerp(float a, float b, union weight weight)
{
#if defined(__x86_64__)
    /* From memory, qemu 7.2 would read 16 bytes for this operand, and so beyond a tensor. */
    __asm__("" : "+x"(b));
#endif
    return fmaf(weight.f32[0], b, weight.f32[1] * a);
}

static inline float blend_in_row(const uint8_t *row, const struct tap *tap, int64_t stride)
{
    return lerp(*(const float *)(row + tap->lo * stride), *(const float *)(row + tap->hi * stride),
                tap->weight);
}

/* One channel. Where the two rows are the same, the compiler blends it once. */
ALWAYS_INLINE void blend_row(const struct tap_columns *columns, const uint8_t *upper,
                             const uint8_t *lower, union weight weight, float *to)
{
    const struct tap *end = columns->taps + columns->count;
    const int64_t channels = columns->channels;
    const int64_t stride = columns->pixel_stride;
#pragma GCC unroll 2
    for (const struct tap *tap = columns->taps; tap != end; tap++, to += channels)
        *to = lerp(blend_in_row(upper, tap, stride), blend_in_row(lower, tap, stride), weight);
}

static void make_row(const struct tap_columns *columns, const uint8_t *upper, const uint8_t *lower,
                     union weight weight, uint8_t *to)
{
    if (columns->blend == BLEND_NEAREST) {
        switch (pixel_bytes_of(columns)) {
        case 1: copy_row(columns, 1, upper, to); return;
        case 2: copy_row(columns, 2, upper, to); return;
        case 4: copy_row(columns, 4, upper, to); return;
        default: copy_row(columns, 8, upper, to); return;
        }
    }
    for (int64_t at = 0; at < pixel_bytes_of(columns); at += sizeof(float)) {
        if (upper == lower)
            blend_row(columns, upper + at, upper + at, weight, (float *)(to + at));
        else
            blend_row(columns, upper + at, lower + at, weight, (float *)(to + at));
    }
}

static void sweep_singly(const struct sweep *sweep)
{
    assert(can_go_singly(sweep->columns));
    for (int64_t i = 0; i < sweep->planes; i++) {
        const uint8_t *plane = sweep->src + i * sweep->src_plane_stride;
        uint8_t *to = sweep->dst + i * sweep->dst_plane_stride;
        for (const struct tap *row = sweep->rows; row != sweep->rows + sweep->row_count;
             row++, to += sweep->dst_row_stride)
            make_row(sweep->columns, plane + (row->lo & sweep->row_mask) * sweep->src_row_stride,
                     plane + (row->hi & sweep->row_mask) * sweep->src_row_stride, row->weight, to);
    }
}

void TIERED(quern_install_singly)(struct kernels *kernels)
{
    /* Where fmaf() is a call, the records win. */
    kernels->two_tap.singly = VEC_FUSES ? sweep_singly : NULL;
}

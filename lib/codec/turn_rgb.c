#include "turn_rgb.h"

#ifdef __x86_64__
#include <tmmintrin.h>

/* A store of 16 bytes reaches into its sixth pixel. */
enum { STORED_PIXELS = 6 };

__attribute__((target("ssse3"))) static int64_t mirror(uint8_t *to, const uint8_t *from,
                                                       int64_t count)
{
    const __m128i reverse = _mm_setr_epi8(12, 13, 14, 9, 10, 11, 6, 7, 8, 3, 4, 5, 0, 1, 2, -1);
    int64_t i = 0;
    for (; i + STORED_PIXELS <= count; i += 5) {
        __m128i pixels = _mm_loadu_si128((const void *)(from - 3 * (i + 4)));
        _mm_storeu_si128((void *)(to + 3 * i), _mm_shuffle_epi8(pixels, reverse));
    }
    return i;
}

/* Blocks of 4 x 4 pixels, each widened to 32 bits. */
__attribute__((target("ssse3"))) static int64_t
transpose(uint8_t *to, int64_t to_step, const uint8_t *from, int64_t from_step, int64_t count)
{
    const __m128i widen = _mm_setr_epi8(0, 1, 2, -1, 3, 4, 5, -1, 6, 7, 8, -1, 9, 10, 11, -1);
    const __m128i narrow = _mm_setr_epi8(0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14, -1, -1, -1, -1);
    int64_t i = 0;
    for (; i + STORED_PIXELS <= count; i += 4) {
        __m128i rows[4];
        for (int k = 0; k < 4; k++)
            rows[k] = _mm_shuffle_epi8(_mm_loadu_si128((const void *)(from + (i + k) * from_step)),
                                       widen);
        __m128i top_left = _mm_unpacklo_epi32(rows[0], rows[1]);
        __m128i top_right = _mm_unpackhi_epi32(rows[0], rows[1]);
        __m128i bottom_left = _mm_unpacklo_epi32(rows[2], rows[3]);
        __m128i bottom_right = _mm_unpackhi_epi32(rows[2], rows[3]);
        const __m128i columns[] = {_mm_unpacklo_epi64(top_left, bottom_left),
                                   _mm_unpackhi_epi64(top_left, bottom_left),
                                   _mm_unpacklo_epi64(top_right, bottom_right),
                                   _mm_unpackhi_epi64(top_right, bottom_right)};
        for (int k = 0; k < 4; k++)
            _mm_storeu_si128((void *)(to + k * to_step + 3 * i),
                             _mm_shuffle_epi8(columns[k], narrow));
    }
    return i;
}

#define IF_VECTORS(call) (__builtin_cpu_supports("ssse3") ? (call) : 0)
#else
#define IF_VECTORS(call) 0
#endif

int64_t quern_mirror_rgb(uint8_t *to, const uint8_t *from, int64_t count)
{
    (void)to, (void)from, (void)count;
    return IF_VECTORS(mirror(to, from, count));
}

int64_t quern_transpose_rgb(uint8_t *to, int64_t to_step, const uint8_t *from, int64_t from_step,
                            int64_t count)
{
    (void)to, (void)to_step, (void)from, (void)from_step, (void)count;
    return IF_VECTORS(transpose(to, to_step, from, from_step, count));
}

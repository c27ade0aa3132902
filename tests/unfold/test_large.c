/* One image whose output passes 2^32 bytes. */
#include "unfold/oracle.h"

enum { SIDE = 4200, KERNEL = 16, TAPS = KERNEL * KERNEL, PAD = 8, WINDOWS = SIDE + 1 };
enum { ZERO_POINT = 50, SAMPLES = 2000000 };

static uint8_t expected_at(const uint8_t *image, quern_layout layout, int64_t index)
{
    int64_t area = (int64_t)WINDOWS * WINDOWS;
    int64_t tap = layout == QUERN_NCHW ? index / area : index % TAPS;
    int64_t window = layout == QUERN_NCHW ? index % area : index / TAPS;
    int64_t y = window / WINDOWS + tap / KERNEL - PAD;
    int64_t x = window % WINDOWS + tap % KERNEL - PAD;
    return y >= 0 && y < SIDE && x >= 0 && x < SIDE ? image[y * SIDE + x] : ZERO_POINT;
}

Test(unfold_large, outputs_beyond_32_bits)
{
    const int64_t bytes = (int64_t)WINDOWS * WINDOWS * TAPS;
    uint64_t random = 3;
    struct guarded input = guarded_alloc((size_t)SIDE * SIDE, true);
    struct guarded output = guarded_alloc((size_t)bytes, true);
    quern_tensor src = {.data = input.data,
                        .dtype = QUERN_U8,
                        .layout = QUERN_NCHW,
                        .n = 1,
                        .c = 1,
                        .h = SIDE,
                        .w = SIDE,
                        .zero_point = ZERO_POINT};
    quern_unfold_params params = square_params(KERNEL, 1, 1, PAD);
    quern_tensor dst;
    ASSERT_OK(quern_unfold_shape(&src, &params, &dst));
    cr_assert_gt(dst.c * dst.h * dst.w, INT64_C(1) << 32);
    dst.data = output.data;
    random_bytes(&random, input.data, (size_t)SIDE * SIDE);
    for (dst.layout = QUERN_NCHW; dst.layout <= QUERN_NHWC; dst.layout++) {
        ASSERT_OK(quern_unfold(NULL, &src, &dst, &params));
        int64_t wrong = 0;
        for (int64_t i = 0; i < SAMPLES; i++) {
            int64_t indices[] = {i, bytes - 1 - i, random_between(&random, 0, bytes - 1)};
            for (size_t k = 0; k < COUNT_OF(indices); k++)
                wrong += output.data[indices[k]] != expected_at(input.data, dst.layout, indices[k]);
        }
        cr_expect_eq(wrong, 0, "layout %d", dst.layout);
    }
    guarded_free(&input);
    guarded_free(&output);
}

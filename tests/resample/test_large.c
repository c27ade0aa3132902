/* Tensors of gigabytes, and the longest sides. */
#include <inttypes.h>
#include <math.h>

#include "resample/trials.h"

/* 1.1 GB becomes 4.6 GB. */
Test(large, offsets_pass_32_bits)
{
    quern_tensor src = {
        .dtype = QUERN_U8, .layout = QUERN_NCHW, .n = 17, .c = 256, .h = 512, .w = 512};
    quern_tensor dst = src;
    dst.h = dst.w = 1024;
    struct guarded from = guarded_alloc((size_t)element_count(&src), true);
    struct guarded to = guarded_alloc((size_t)element_count(&dst), true);
    src.data = memset(from.data, 1, (size_t)element_count(&src));
    dst.data = to.data;
    from.data[element_count(&src) - 1] = 2;
    ASSERT_OK(quern_resize(NULL, &src, &dst, &(quern_resize_params){.filter = QUERN_NEAREST}));
    uint8_t *last = to.data + element_count(&dst) - 1;
    cr_expect(last[0] == 2 && last[-1] == 2 && last[-dst.w] == 2 && last[-dst.w - 1] == 2);
    last[0] = last[-1] = last[-dst.w] = last[-dst.w - 1] = 1;
    cr_expect(to.data[0] == 1 && memcmp(to.data, to.data + 1, (size_t)(last - to.data)) == 0);
    guarded_free(&from);
    guarded_free(&to);
}

/* Only the pages that hold elements are ever touched. */
Test(large, each_stride_may_pass_32_bits)
{
    const int64_t far = (INT64_C(1) << 32) + 64;
    for (int i = 0; i < 4 * (QUERN_BOX + 1); i++) {
        quern_resize_params params = {.filter = (quern_filter)(i / 4)};
        struct trial trial = plain_trial(QUERN_U8, params, 2, 2, 5, 40);
        quern_tensor *shape = &trial.src.shape;
        shape->layout = trial.dst.shape.layout = i % 4 == 3 ? QUERN_NCHW : QUERN_NHWC;
        shape->n = shape->c = trial.dst.shape.n = trial.dst.shape.c = 2;
        quern_tensor values = source_of(&trial);
        quern_tensor wanted = run_trial(NULL, &trial, &values);

        int64_t strides[] = {16, 8, i % 4 == 3 ? 1 : 2, i % 4 == 3 ? 2 : 1}; /* of n, h, w, c */
        strides[i % 4] = far;
        struct guarded block = guarded_alloc((size_t)far + 64, false);
        for (int k = 0; k < 16; k++)
            block.data[(k >> 3) * strides[0] + (k >> 2 & 1) * strides[1] +
                       (k >> 1 & 1) * strides[2] + (k & 1) * strides[3]] =
                ((uint8_t *)values.data)[k];
        shape->data = block.data;
        shape->image_stride = strides[0];
        shape->row_stride = strides[1];
        shape->pixel_stride = strides[2];
        shape->plane_stride = strides[3];
        struct held to = hold_operand(&trial.dst, NULL, 0);
        ASSERT_OK(quern_resize(NULL, shape, &to.tensor, &params));
        quern_tensor got = collect(&to);
        assert_same(&got, &wanted, "a far stride", describe_trial(&trial));
        guarded_free(&block);
        free(values.data);
        free(wanted.data);
        free(got.data);
    }
}

/* Output i of 2^24 lies (i + 0.5) / 2^24 of a pixel before input i, of which there is one fewer. */
Test(large, the_longest_sides_keep_their_fractions)
{
    for (int upright = 0; upright < 2; upright++) {
        quern_resize_params params = {0};
        struct trial trial = upright ? plain_trial(QUERN_U8, params, MAX_SIDE - 1, 1, MAX_SIDE, 1)
                                     : plain_trial(QUERN_U8, params, 1, MAX_SIDE - 1, 1, MAX_SIDE);
        quern_tensor src = source_of(&trial);
        quern_tensor got = run_trial(NULL, &trial, &src);
        for (int64_t i = 0; i < MAX_SIDE; i++) {
            double back = ((double)i + 0.5) / MAX_SIDE;
            double wanted = value_at(&src, max64(i - 1, 0)) * back +
                            value_at(&src, min64(i, MAX_SIDE - 2)) * (1 - back);
            if (fabs(value_at(&got, i) - wanted) > 0.53)
                cr_assert_fail("output %" PRId64 " is %g, not %g", i, value_at(&got, i), wanted);
        }
        free(src.data);
        free(got.data);
    }
}

/* Quern's own arithmetic against the exact value. */
#include <float.h>
#include <inttypes.h>
#include <math.h>

#include "resample/oracle.h"

static bool next_own_kind(struct kind *kind)
{
    return next_kind(kind) && kind->compat == QUERN_COMPAT_NONE;
}

static void assert_trial_accurate(const struct trial *trial)
{
    quern_tensor src = source_of(trial);
    assert_accurate(trial, &src);
    free(src.data);
}

Test(accuracy, every_filter_and_dtype)
{
    uint64_t state = 11;
    for (struct kind kind = {0}; next_own_kind(&kind);) {
        bool blends = kind.row->filters != 1U << QUERN_NEAREST;
        if (kind.dtype == QUERN_I64 || (blends && is_float(kind.dtype) && kind.dtype != QUERN_F32))
            continue; /* a double is no oracle for these; they have tests of their own */
        for (int i = 0; i < (blends ? 500 : 100); i++) {
            struct trial trial = random_trial(&state, kind, 1000);
            trial.content = is_float(kind.dtype) ? ORDINARY : trial.content;
            assert_trial_accurate(&trial);
        }
    }
}

/* Stripes and squares of 0 and 255 overshoot the most, and lose most to rounded weights. */
Test(accuracy, u8_in_fixed_point_on_the_hardest_images)
{
    static const quern_filter filters[] = {QUERN_BILINEAR, QUERN_BICUBIC, QUERN_LANCZOS3,
                                           QUERN_BOX};
    uint64_t state = 15;
    for (int i = 0; i < 400; i++) {
        const quern_resize_params params = {
            filters[i % 4], .compat = i % 8 < 2 ? QUERN_COMPAT_ONNX : QUERN_COMPAT_NONE,
            .antialias = !one_in(&state, 4)};
        const double steps[] = {exp(random_real(&state, -1, 3.4)),
                                exp(random_real(&state, -1, 3.4))};
        const int64_t h = max64(llround(6 * steps[0]), 32);
        const int64_t w = max64(llround(6 * steps[1]), 9);
        struct trial trial = plain_trial(QUERN_U8, params, h, w, llround((double)h / steps[0]),
                                         llround((double)w / steps[1]));
        quern_tensor src = new_array(&trial.src.shape);
        for (int64_t k = 0; k < h * w; k++) {
            const int64_t row = k / w;
            const int64_t square = (int64_t)((double)row / fmax(steps[0], 1)) / (1 + i % 3) +
                                   (int64_t)((double)(k % w) / fmax(steps[1], 1)) / (1 + i % 3);
            ((uint8_t *)src.data)[k] = (i % 5 ? square % 2 : one_in(&state, 2)) ? 255 : 0;
        }
        assert_accurate(&trial, &src);
        free(src.data);
    }
}

Test(accuracy, pytorch_convolves_floats_as_quern_does)
{
    uint64_t state = 12;
    for (struct kind kind = {0}; next_kind(&kind);) {
        if (kind.compat != QUERN_COMPAT_PYTORCH || kind.dtype != QUERN_F32 || kind.row->taps)
            continue;
        for (int i = 0; i < 100; i++) {
            struct trial trial = random_trial(&state, kind, 1000);
            trial.content = ORDINARY;
            trial.params.filter = trial.params.antialias ? trial.params.filter : QUERN_BICUBIC;
            assert_trial_accurate(&trial);
        }
    }
}

static void assert_is_f32_rounded(struct trial trial)
{
    quern_dtype dtype = trial.src.shape.dtype;
    quern_tensor src = source_of(&trial);
    quern_tensor got = run_trial(NULL, &trial, &src);
    trial.src.shape.dtype = trial.dst.shape.dtype = QUERN_F32;
    trial.params.border_value = nearest_in(dtype, (float)trial.params.border_value);
    quern_tensor wide_src = new_array(&trial.src.shape);
    for (int64_t i = 0; i < element_count(&src); i++)
        ((float *)wide_src.data)[i] = (float)value_at(&src, i);
    quern_tensor wide = run_trial(NULL, &trial, &wide_src);
    for (int64_t i = 0; i < element_count(&got); i++) {
        double wanted = nearest_in(dtype, value_at(&wide, i));
        if (value_at(&got, i) != wanted && !(isnan(wanted) && isnan(value_at(&got, i))))
            cr_assert_fail("dtype %d gives %g, not %g, at element %" PRId64 " of %s", dtype,
                           value_at(&got, i), wanted, i, describe_trial(&trial));
    }
    free(src.data);
    free(got.data);
    free(wide_src.data);
    free(wide.data);
}

Test(accuracy, f16_and_bf16_are_the_f32_result_rounded)
{
    uint64_t state = 13;
    for (struct kind kind = {0}; next_own_kind(&kind);) {
        for (int i = 0; i < 250 && (kind.dtype == QUERN_F16 || kind.dtype == QUERN_BF16); i++)
            assert_is_f32_rounded(random_trial(&state, kind, 1000));
    }
}

/* Such factors put outputs within a rounding of a window's edge. */
Test(accuracy, a_flat_image_stays_flat_under_decimal_scale_factors)
{
    for (int i = 0; i < 600 * (QUERN_AREA + 1); i++) {
        int hundredths = 1 + i % 600;
        quern_resize_params params = {
            .filter = (quern_filter)(i / 600), .antialias = 1, .scale_w = hundredths / 100.0};
        struct trial trial = plain_trial(QUERN_U8, params, 1, 100, 1, hundredths + 3);
        quern_tensor src = new_array(&trial.src.shape);
        memset(src.data, 200, (size_t)src.w);
        quern_tensor got = run_trial(NULL, &trial, &src);
        for (int64_t x = 0; x < got.w; x++) {
            if (value_at(&got, x) != 200)
                cr_assert_fail("%g at x %" PRId64 " of %s", value_at(&got, x), x,
                               describe_trial(&trial));
        }
        free(src.data);
        free(got.data);
    }
}

Test(accuracy, an_enlarging_box_takes_the_nearest_pixel)
{
    for (int hundredths = 100; hundredths < 600; hundredths++) {
        quern_resize_params params = {.filter = QUERN_BOX, .scale_h = hundredths / 100.0};
        struct trial trial = plain_trial(QUERN_U8, params, 100, 1, hundredths, 1);
        quern_tensor src = source_of(&trial);
        quern_tensor got = run_trial(NULL, &trial, &src);
        trial.params.filter = QUERN_NEAREST;
        quern_tensor wanted = run_trial(NULL, &trial, &src);
        assert_same(&got, &wanted, "box", describe_trial(&trial));
        free(src.data);
        free(got.data);
        free(wanted.data);
    }
}

/* A plain float32 sum would lose the later taps of values that are all alike. */
Test(accuracy, very_long_windows)
{
    static const quern_filter filters[] = {QUERN_BOX, QUERN_BILINEAR, QUERN_BICUBIC, QUERN_LANCZOS3,
                                           QUERN_AREA};
    const int64_t n = 300007;
    for (size_t i = 0; i < 4 * COUNT_OF(filters); i++) {
        quern_resize_params params = {.filter = filters[i / 4], .antialias = 1};
        quern_dtype dtype = i % 2 ? QUERN_U8 : QUERN_F32;
        struct trial trial =
            i & 2 ? plain_trial(dtype, params, n, 1, 1, 2) : plain_trial(dtype, params, 1, n, 2, 2);
        trial.content = dtype == QUERN_F32 ? CLOSE : EXTREME;
        assert_trial_accurate(&trial);
    }
}

Test(accuracy, positions_keep_their_fraction_on_the_longest_side)
{
    struct trial longest = plain_trial(QUERN_U8, (quern_resize_params){0}, 1, MAX_SIDE, 1, 1);
    quern_tensor src = source_of(&longest);
    for (int i = 0; i < 6; i++) {
        quern_resize_params params = {.filter = (quern_filter)(i / 2), .coords = 1 + i % 3};
        struct trial trial = i % 2 ? plain_trial(QUERN_U8, params, MAX_SIDE, 1, 1001, 1)
                                   : plain_trial(QUERN_U8, params, 1, MAX_SIDE, 1, 1001);
        src.h = trial.src.shape.h;
        src.w = trial.src.shape.w;
        assert_accurate(&trial, &src);
    }
    free(src.data);
}

Test(accuracy, requantizing_between_scales_far_apart)
{
    static const float scales[] = {FLT_TRUE_MIN, 1e-30F, 1e-4F, 1, 300, 1e30F, FLT_MAX};
    static const quern_dtype dtypes[] = {QUERN_U8, QUERN_I8, QUERN_I16, QUERN_I32};
    for (size_t i = 0; i < COUNT_OF(scales) * COUNT_OF(scales); i++) {
        for (size_t k = 0; k < 2 * COUNT_OF(dtypes); k++) {
            quern_resize_params params = {.filter = (quern_filter)(k % 2)};
            /* Doubling makes every weight exact, so that no error is there to be magnified. */
            struct trial trial = plain_trial(dtypes[k / 2], params, 1, 200, 1, 400);
            trial.src.shape.scale = scales[i / COUNT_OF(scales)];
            trial.dst.shape.scale = scales[i % COUNT_OF(scales)];
            trial.src.shape.zero_point = 2;
            trial.dst.shape.zero_point = 70;
            trial.content = CLOSE;
            assert_trial_accurate(&trial);
        }
    }
}

Test(accuracy, i64_keeps_all_its_bits)
{
    static const struct {
        int64_t stored;
        float from, to;
        int32_t from_zero, to_zero;
        int64_t wanted;
    } cases[] = {
        {INT64_MAX - 1, 1, 1, 0, 0, INT64_MAX - 1},
        {INT64_MAX - 1, 0.1F, 0.1F, 7, 2, INT64_MAX - 6},
        {INT64_MIN + 1, 0.1F, 0.1F, -3, 0, INT64_MIN + 4},
        {INT64_MIN + 1, 1, 1, 2, 0, INT64_MIN},
        {(INT64_C(1) << 61) + 1, 3, 1, 0, 1, (INT64_C(3) << 61) + 4},
        {(INT64_C(3) << 61) + 2, 1, 3, 0, 0, (INT64_C(1) << 61) + 1},
        {-(INT64_C(3) << 61) - 1, 1, 3, 0, 0, -(INT64_C(1) << 61)},
        {INT64_C(1) << 62, 2, 1, 0, 0, INT64_MAX},
        {-1, FLT_MAX, FLT_TRUE_MIN, 0, 9, INT64_MIN},
        {5, FLT_MAX, FLT_TRUE_MIN, 5, 9, 9},
        {INT64_MAX, FLT_TRUE_MIN, FLT_MAX, 0, -9, -9},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        quern_resize_params params = {.filter = QUERN_NEAREST};
        struct trial trial = plain_trial(QUERN_I64, params, 1, 1, 2, 9);
        trial.src.shape.scale = cases[i].from;
        trial.src.shape.zero_point = cases[i].from_zero;
        trial.dst.shape.scale = cases[i].to;
        trial.dst.shape.zero_point = cases[i].to_zero;
        quern_tensor src = trial.src.shape;
        src.data = (void *)&cases[i].stored;
        quern_tensor got = run_trial(NULL, &trial, &src);
        for (int64_t k = 0; k < element_count(&got); k++)
            cr_expect_eq(((int64_t *)got.data)[k], cases[i].wanted, "case %zu", i);
        free(got.data);
    }
}

static void assert_contained(const struct trial *trial, int64_t at, float poison)
{
    quern_tensor src = source_of(trial);
    quern_tensor clean = run_trial(NULL, trial, &src);
    ((float *)src.data)[at] = poison;
    quern_tensor got = run_trial(NULL, trial, &src);
    quern_tensor reach = exact_resize(trial, &src);
    ((float *)src.data)[at] = 1e30F;
    quern_tensor weight = exact_resize(trial, &src);
    for (int64_t i = 0; i < element_count(&got); i++) {
        bool strays = isfinite(value_at(&reach, i)) && value_at(&got, i) != value_at(&clean, i);
        bool is_lost = fabs(value_at(&weight, i)) > 1e24 && isfinite(value_at(&got, i));
        if (strays || is_lost)
            cr_assert_fail("%g at %" PRId64 " makes element %" PRId64 " %g: %s", (double)poison, at,
                           i, value_at(&got, i), describe_trial(trial));
    }
    const quern_tensor arrays[] = {src, clean, got, reach, weight};
    for (size_t i = 0; i < COUNT_OF(arrays); i++)
        free(arrays[i].data);
}

Test(accuracy, nan_and_infinity_reach_only_outputs_whose_taps_hold_them)
{
    uint64_t state = 14;
    for (struct kind kind = {0}; next_own_kind(&kind);) {
        for (int i = 0; i < 300 && kind.dtype == QUERN_F32; i++) {
            struct trial trial = random_trial(&state, kind, 600);
            trial.content = ORDINARY;
            int64_t at = random_between(&state, 0, element_count(&trial.src.shape) - 1);
            assert_contained(&trial, at, i % 2 ? NAN : -INFINITY);
        }
    }
}

Test(accuracy, outputs_that_a_factor_puts_on_the_border_take_nothing_of_the_image)
{
    for (int i = 0; i < 4; i++) {
        const quern_resize_params params = {QUERN_BICUBIC, .border = QUERN_BORDER_CONSTANT,
                                            .scale_h = 0.5, .scale_w = 0.5, .premultiply = i / 2};
        struct trial trial = plain_trial(QUERN_F32, params, 2, 2, 3, 3);
        trial.src.shape.c = trial.dst.shape.c = 2;
        trial.src.shape.layout = trial.dst.shape.layout = i % 2 ? QUERN_NCHW : QUERN_NHWC;
        quern_tensor src = trial.src.shape;
        src.data = (float[8]){NAN, 1, NAN, 1, NAN, 1, NAN, 1};
        quern_tensor got = run_trial(NULL, &trial, &src);
        for (int64_t k = 0; k < element_count(&got); k++)
            cr_expect(k / 6 < 2 && k % 6 < 4 ? k || isnan(value_at(&got, k))
                                             : value_at(&got, k) == 0,
                      "element %" PRId64 " of %s", k, describe_trial(&trial));
        free(got.data);
    }
}

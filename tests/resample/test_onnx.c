/* ONNX's Resize against its definition. tests/python compares it with ONNX's own reference. */
#include <math.h>

#include "resample/oracle.h"

static bool next_onnx_kind(struct kind *kind)
{
    while (next_of_all_kinds(kind)) {
        if (kind->compat == QUERN_COMPAT_ONNX)
            return true;
    }
    return false;
}

/* Sixteenths give ties, and positions on the very edge, that no rounding blurs. */
static double random_edge(uint64_t *state, bool sixteenths, double usual)
{
    if (one_in(state, 4))
        return sixteenths ? usual : usual + random_real(state, -0.01, 0.01);
    return sixteenths ? (double)random_between(state, -5, 21) / 16 : random_real(state, -0.3, 1.3);
}

static struct trial random_onnx_trial(uint64_t *state, struct kind kind, int64_t elements)
{
    static const float coefficients[] = {0, -0.5F, -1, 1e-30F};
    struct trial trial = random_trial(state, kind, elements);
    quern_resize_params *params = &trial.params;
    params->nearest_mode = (quern_nearest_mode)random_between(state, 0, QUERN_NEAREST_CEIL);
    params->cubic_coeff_a = PICK(state, coefficients);
    params->exclude_outside = one_in(state, 2);
    params->scale_h = params->scale_w = 0;
    if (one_in(state, 2)) {
        params->scale_h =
            ((double)trial.dst.shape.h + random_real(state, -0.5, 1)) / (double)trial.src.shape.h;
        params->scale_w =
            ((double)trial.dst.shape.w + random_real(state, -0.5, 1)) / (double)trial.src.shape.w;
    }
    if (params->coords == QUERN_TF_CROP_AND_RESIZE) {
        const bool sixteenths = one_in(state, 2);
        double edges[4];
        for (int i = 0; i < 4; i++)
            edges[i] = random_edge(state, sixteenths, i >= 2);
        params->box = (quern_box){edges[0], edges[1], edges[2], edges[3]};
        params->border_value = 3;
    }
    return trial;
}

Test(onnx, keeps_the_bounds_of_querns_own_arithmetic)
{
    uint64_t state = 81;
    for (struct kind kind = {0}; next_onnx_kind(&kind);) {
        if (kind.dtype == QUERN_I64 || (is_float(kind.dtype) && kind.dtype != QUERN_F32))
            continue; /* a double is no oracle for these */
        for (int i = 0; i < 250; i++) {
            struct trial trial = random_onnx_trial(&state, kind, 500);
            trial.content = ORDINARY;
            quern_tensor src = source_of(&trial);
            assert_accurate(&trial, &src);
            free(src.data);
        }
    }
}

Test(onnx, gives_the_same_bytes_on_every_tier_layout_and_thread_count)
{
    uint64_t state = 82;
    quern_context *team = NULL;
    ASSERT_OK(quern_context_create(&(quern_config){.threads = 3, .grain_size = 50}, &team));
    for (struct kind kind = {0}; next_onnx_kind(&kind);) {
        for (int i = 0; i < 40; i++) {
            struct trial trial = random_onnx_trial(&state, kind, i % 10 == 9 ? 20000 : 2000);
            quern_tensor src = source_of(&trial);
            quern_tensor wanted = run_trial(team, &trial, &src);
            trial.src.shape.layout = trial.dst.shape.layout =
                QUERN_NCHW + QUERN_NHWC - trial.src.shape.layout;
            assert_same_on_every_tier(&trial, &src, &wanted);
            free(src.data);
            free(wanted.data);
        }
    }
    quern_context_destroy(team);
}

/* Decimal edges are rounded, and must not push the last output off the image. */
Test(onnx, a_region_that_ends_on_the_last_pixel_stays_inside)
{
    for (int i = 0; i < 2000; i++) {
        const double start = (i % 100) / 100.0;
        const quern_resize_params params = {.coords = QUERN_TF_CROP_AND_RESIZE,
                                            .compat = QUERN_COMPAT_ONNX,
                                            .border_value = NAN,
                                            .box = {start, 1, 1, start}};
        struct trial trial =
            plain_trial(QUERN_F32, params, 2 + i % 37, 2 + i % 53, 2 + i % 7, 2 + i % 11);
        quern_tensor src = source_of(&trial);
        quern_tensor got = run_trial(NULL, &trial, &src);
        for (int64_t k = 0; k < element_count(&got); k++) {
            if (isnan(value_at(&got, k)))
                cr_assert_fail("extrapolated: %s", describe_trial(&trial));
        }
        free(src.data);
        free(got.data);
    }
}

Test(onnx, a_region_is_refused_by_preprocess)
{
    uint8_t pixel = 0;
    float real = 0;
    const quern_tensor image = {&pixel, QUERN_U8, QUERN_NHWC, 1, 1, 1, .w = 1};
    const quern_tensor batch = {&real, QUERN_F32, QUERN_NHWC, 1, 1, 1, .w = 1};
    const quern_preprocess_params params = {
        .resize = {.coords = QUERN_TF_CROP_AND_RESIZE, .compat = QUERN_COMPAT_ONNX}};
    EXPECT_REFUSED(quern_preprocess(NULL, 1, &image, &batch, &params, NULL), QUERN_UNSUPPORTED,
                   "only resize has");
}

/* Resizing a box of the source, and with premultiplied alpha. */
#include <inttypes.h>
#include <math.h>

#include "resample/oracle.h"
#include "simd/tiers.h"

Test(boxes, of_querns_own_arithmetic_keep_its_bounds)
{
    uint64_t state = 71;
    for (struct kind kind = {0}; next_kind(&kind) && kind.compat == QUERN_COMPAT_NONE;) {
        if (kind.dtype == QUERN_I64 || (is_float(kind.dtype) && kind.dtype != QUERN_F32))
            continue; /* a double is no oracle for these */
        for (int i = 0; i < 60; i++) {
            struct trial trial = random_trial(&state, kind, 1000);
            trial.content = ORDINARY;
            trial.params.box = random_box(&state, &trial.src.shape, i % 4 == 0);
            quern_tensor src = source_of(&trial);
            quern_tensor wanted = run_trial(NULL, &trial, &src);
            assert_accurate(&trial, &src);
            assert_same_on_every_tier(&trial, &src, &wanted);
            free(src.data);
            free(wanted.data);
        }
    }
}

static quern_tensor cropped_copy(const quern_tensor *src, quern_box box)
{
    quern_tensor shape = *src;
    shape.h = (int64_t)(box.bottom - box.top);
    shape.w = (int64_t)(box.right - box.left);
    quern_tensor copy = new_array(&shape);
    const int64_t pixel = src->c * item_bytes(src->dtype);
    for (int64_t row = 0; row < shape.n * shape.h; row++) {
        int64_t y = row / shape.h * src->h + row % shape.h + (int64_t)box.top;
        memcpy((uint8_t *)copy.data + row * shape.w * pixel,
               (uint8_t *)src->data + (y * src->w + (int64_t)box.left) * pixel,
               (size_t)(shape.w * pixel));
    }
    return copy;
}

Test(boxes, of_frameworks_that_have_none_are_crops)
{
    uint64_t state = 72;
    for (struct kind kind = {0}; next_kind(&kind);) {
        for (int i = 0; i < 6 && quern_framework(kind.compat)->boxes == BOXES_CROP; i++) {
            struct trial trial = random_trial(&state, kind, 1000);
            trial.dst.shape.scale = trial.src.shape.scale; /* a crop may turn out to be a copy */
            trial.dst.shape.zero_point = trial.src.shape.zero_point;
            quern_box box = random_box(&state, &trial.src.shape, true);
            quern_tensor src = source_of(&trial);
            quern_tensor copy = cropped_copy(&src, box);
            quern_tensor wanted = run_trial(NULL, &trial, &copy);
            trial.params.box = box;
            assert_same_on_every_tier(&trial, &src, &wanted);
            free(src.data);
            free(copy.data);
            free(wanted.data);
        }
    }
}

/* From Pillow 13.0, in modes L, LA, RGB and RGBA. Inputs are as in vectors.tsv, seeded by row. */
static const struct {
    quern_filter filter;
    int64_t c, h, w, out_h, out_w;
    quern_box box;
    uint32_t crc32;
} recorded[] = {
    {QUERN_NEAREST, 3, 57, 43, 29, 33, {5.92, 1.02, 35.63, 37.53}, 0x18DEB369},
    {QUERN_LANCZOS3, 3, 59, 44, 19, 14, {8.04, 23.03, 40.15, 55.31}, 0x5BC908C4},
    {QUERN_BILINEAR, 3, 11, 35, 21, 38, {0.26, 3.91, 26.46, 7.62}, 0xD585C163},
    {QUERN_BICUBIC, 3, 16, 33, 27, 38, {4.37, 5.82, 25.97, 15.79}, 0x9AC81784},
    {QUERN_BOX, 3, 27, 47, 37, 32, {6.8, 6.35, 32.87, 24.84}, 0x7CE38042},
    {QUERN_NEAREST, 1, 7, 17, 5, 27, {0.51, 0.69, 12.64, 4.68}, 0xE4D7EECB},
    {QUERN_LANCZOS3, 1, 14, 18, 1, 9, {0.29, 1.92, 14.17, 10.74}, 0x21576DBC},
    {QUERN_BILINEAR, 1, 51, 55, 16, 4, {13.73, 7.11, 33.57, 46.37}, 0x3D3667FC},
    {QUERN_BICUBIC, 1, 57, 27, 2, 40, {8.36, 19.81, 22.31, 41.94}, 0x3760EDFD},
    {QUERN_BOX, 1, 31, 52, 6, 17, {18.12, 11.32, 38.57, 27.59}, 0x0CE5FAA7},
    {QUERN_NEAREST, 4, 45, 50, 6, 40, {9.15, 3.61, 35.16, 33.87}, 0xCFA58CA0},
    {QUERN_LANCZOS3, 4, 29, 7, 3, 28, {0.16, 5.39, 6.99, 22.08}, 0xCB4F96F2},
    {QUERN_BILINEAR, 4, 6, 15, 21, 17, {1.57, 0.48, 10.57, 4.34}, 0x368BCA47},
    {QUERN_BICUBIC, 4, 13, 29, 21, 12, {7.41, 4.46, 17.68, 10.22}, 0x75441F69},
    {QUERN_BOX, 4, 10, 38, 33, 19, {10.05, 0.82, 37.01, 9.98}, 0xE2977634},
    {QUERN_NEAREST, 2, 43, 51, 25, 24, {16.99, 11.57, 48.26, 34.38}, 0xDC0627FD},
    {QUERN_LANCZOS3, 2, 43, 19, 35, 23, {3.77, 3.61, 16.51, 38.37}, 0xEB2F52E4},
    {QUERN_BILINEAR, 2, 11, 18, 27, 7, {4.19, 2.02, 16.02, 9.87}, 0xE7E8E123},
    {QUERN_BICUBIC, 2, 53, 4, 25, 9, {1.39, 14.25, 3.66, 47.58}, 0x86706458},
    {QUERN_BOX, 2, 9, 37, 6, 13, {4.23, 2.24, 31.34, 8.71}, 0x2F604E60},
    {QUERN_NEAREST, 4, 9, 39, 15, 23, {0, 0, 0, 0}, 0x08B11EA9},
    {QUERN_LANCZOS3, 4, 21, 3, 10, 27, {0, 0, 0, 0}, 0x551FC27D},
    {QUERN_BILINEAR, 4, 29, 53, 9, 26, {0, 0, 0, 0}, 0xE216144C},
    {QUERN_BICUBIC, 4, 54, 33, 24, 14, {0, 0, 0, 0}, 0x6EA9E289},
    {QUERN_BOX, 4, 25, 60, 39, 12, {0, 0, 0, 0}, 0x0832870B},
    {QUERN_NEAREST, 3, 58, 48, 14, 34, {10, 0, 44, 45}, 0x2537B01F},
    {QUERN_LANCZOS3, 3, 36, 57, 9, 18, {20, 9, 38, 24}, 0xCBFEB021},
    {QUERN_BILINEAR, 3, 11, 24, 35, 12, {9, 1, 21, 7}, 0xCEF687B7},
    {QUERN_BICUBIC, 3, 52, 36, 24, 24, {3, 16, 27, 48}, 0x50E67688},
    {QUERN_BOX, 3, 29, 33, 37, 20, {6, 4, 26, 20}, 0x924D03DE},
};

Test(boxes, and_alpha_give_pillows_recorded_bytes)
{
    for (size_t i = 0; i < 2 * COUNT_OF(recorded); i++) {
        quern_resize_params params = {recorded[i / 2].filter, .compat = QUERN_COMPAT_PILLOW_13,
                                      .box = recorded[i / 2].box, .premultiply = 1};
        struct trial trial = plain_trial(QUERN_U8, params, recorded[i / 2].h, recorded[i / 2].w,
                                         recorded[i / 2].out_h, recorded[i / 2].out_w);
        trial.src.shape.c = trial.dst.shape.c = recorded[i / 2].c;
        trial.src.shape.layout = trial.dst.shape.layout = i % 2 ? QUERN_NCHW : QUERN_NHWC;
        trial.seed = i / 2;
        quern_tensor src = recorded_input(&trial);
        quern_tensor got = run_trial(NULL, &trial, &src);
        cr_expect_eq(crc32_of(&got), recorded[i / 2].crc32, "%s", describe_trial(&trial));
        assert_same_on_every_tier(&trial, &src, &got);
        free(src.data);
        free(got.data);
    }
}

/* ---- Premultiplying ---- */

static double opaque_of(quern_dtype dtype)
{
    return is_float(dtype) ? 1 : quern_dtype_info(dtype)->high;
}

static quern_tensor exactly_premultiplied(const quern_tensor *src)
{
    quern_tensor shape = *src;
    shape.dtype = QUERN_F64;
    quern_tensor weighed = new_array(&shape);
    for (int64_t i = 0; i < element_count(src); i++) {
        int64_t alpha = i - i % src->c + src->c - 1;
        ((double *)weighed.data)[i] =
            value_at(src, i) * (i == alpha ? 1 : value_at(src, alpha) / opaque_of(src->dtype));
    }
    return weighed;
}

/* Under a faint alpha a colour is a quotient of two small numbers, which no bound can hold. */
static void assert_premultiplied(const struct trial *trial, const quern_tensor *src,
                                 const quern_tensor *got)
{
    const double opaque = opaque_of(src->dtype);
    quern_tensor weighed = exactly_premultiplied(src);
    quern_tensor exact = exact_resize(trial, &weighed);
    for (int64_t i = 0; i < element_count(got); i++) {
        const int64_t last = i - i % src->c + src->c - 1;
        const double alpha = value_at(&exact, last) / opaque;
        double wanted = value_at(&exact, i) / (i == last ? 1 : alpha);
        wanted = is_float(src->dtype) ? wanted : fmin(fmax(wanted, 0), opaque);
        if ((i == last || alpha > 0.2) &&
            !(fabs(value_at(got, i) - wanted) <= (is_float(src->dtype) ? 1e-4 : 0.75)))
            cr_assert_fail("element %" PRId64 " is %g, not %g: %s", i, value_at(got, i), wanted,
                           describe_trial(trial));
    }
    free(weighed.data);
    free(exact.data);
}

Test(premultiplying, keeps_querns_own_bounds_in_any_layout)
{
    uint64_t state = 73;
    for (struct kind kind = {0}; next_kind(&kind) && kind.compat == QUERN_COMPAT_NONE;) {
        bool plain = kind.dtype == QUERN_U8 || kind.dtype == QUERN_U16 || kind.dtype == QUERN_F32;
        for (int i = 0; i < 40 && plain && kind.row->filters != 1U << QUERN_NEAREST; i++) {
            struct trial trial = random_trial(&state, kind, 1000);
            quern_tensor *shapes[] = {&trial.src.shape, &trial.dst.shape};
            for (size_t k = 0; k < COUNT_OF(shapes); k++) {
                shapes[k]->c = i % 2 ? 2 : 4;
                shapes[k]->scale = 0;
            }
            trial.dst.shape.w += trial.dst.shape.w == trial.src.shape.w; /* a copy is only that */
            trial.params.premultiply = 1;
            trial.params.border_value = 0; /* any other is refused */
            trial.content = ORDINARY;
            quern_tensor src = source_of(&trial);
            quern_tensor got = run_trial(NULL, &trial, &src);
            assert_premultiplied(&trial, &src, &got);
            trial.src.shape.layout = trial.dst.shape.layout =
                QUERN_NCHW + QUERN_NHWC - trial.src.shape.layout;
            assert_same_on_every_tier(&trial, &src, &got);
            free(src.data);
            free(got.data);
        }
    }
}

Test(premultiplying, keeps_white_on_a_clear_black_ground_white)
{
    uint8_t image[2][2][4] = {{{255, 255, 255, 255}}, {{255, 255, 255, 255}}};
    for (int i = 0; i < 4; i++) {
        uint8_t out[4];
        quern_tensor src = {image, QUERN_U8, QUERN_NHWC, .n = 1, .c = 4, .h = 2, .w = 2};
        quern_tensor dst = {out, QUERN_U8, QUERN_NHWC, .n = 1, .c = 4, .h = 1, .w = 1};
        quern_resize_params params = {.compat = i / 2 ? QUERN_COMPAT_PILLOW : QUERN_COMPAT_NONE,
                                      .premultiply = i % 2};
        ASSERT_OK(quern_resize(NULL, &src, &dst, &params));
        cr_expect(out[0] == (i % 2 ? 255 : 128) && out[3] == 128, "case %d gives %d", i, out[0]);
    }
}

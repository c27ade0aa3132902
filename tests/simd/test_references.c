/* Each vector kernel gives the bytes of its C reference, between guard pages, in whole calls.
 * test_two_tap.c and tests/unfold show that every loop of their families runs; this, the others. */
#include <math.h>

#include "resample/trials.h"
#include "simd/tiers.h"

struct comparison {
    const struct kernels *tier;
    quern_context *scalar, *f16_reference, *vector;
    struct calls calls;
};

static void for_each_vector_tier(void (*play)(struct comparison *))
{
    struct comparison comparison = {.scalar = context_of(quern_kernels_of_tier(TIER_SCALAR)),
                                    .f16_reference = context_of(f16_reference_tier())};
    if (!next_vector_tier(NULL))
        cr_skip_test("this CPU has no vector tier");
    while ((comparison.tier = next_vector_tier(comparison.tier))) {
        comparison.vector = counting_context_of(comparison.tier, &comparison.calls);
        play(&comparison);
        quern_context_destroy(comparison.vector);
    }
    quern_context_destroy(comparison.scalar);
    quern_context_destroy(comparison.f16_reference);
}

static quern_context *reference_for(const struct comparison *comparison, quern_dtype result)
{
    return result == QUERN_F16 ? comparison->f16_reference : comparison->scalar;
}

/* Requantizing i64, or making hundreds of levels of one 8-bit level, is left to plain C. */
static bool may_be_scalar(const struct trial *trial)
{
    const quern_tensor *src = &trial->src.shape;
    const quern_tensor *dst = &trial->dst.shape;
    if (src->dtype == QUERN_I64)
        return src->scale != dst->scale || src->zero_point != dst->zero_point;
    return item_bytes(src->dtype) == 1 && src->scale > 256 * dst->scale;
}

static void compare(struct comparison *comparison, const struct trial *trial)
{
    int64_t calls_before = comparison->calls.total;
    quern_tensor src = source_of(trial);
    quern_tensor wanted = run_trial(reference_for(comparison, trial->dst.shape.dtype), trial, &src);
    quern_tensor got = run_trial(comparison->vector, trial, &src);
    if (first_difference(&got, &wanted) >= 0)
        assert_same(&got, &wanted, comparison->tier->name, describe_trial(trial));
    if (comparison->calls.total == calls_before && !may_be_scalar(trial))
        cr_assert_fail("no %s kernel ran for %s", comparison->tier->name, describe_trial(trial));
    free(src.data);
    free(wanted.data);
    free(got.data);
}

static void expect_every_convolution_ran(const struct comparison *comparison)
{
    const struct calls *calls = &comparison->calls;
    const char *name = comparison->tier->name;
    for (struct kind kind = {0}; next_kind(&kind);) {
        if (kind.row->taps)
            continue;
        cr_expect(calls->convolve[kind.row->sum][kind.dtype], "%s's sum %d of dtype %d never ran",
                  name, kind.row->sum, kind.dtype);
        bool casts = kind.row->sum == SUM_FLOAT && kind.dtype != QUERN_F32;
        cr_expect(!casts ||
                      (calls->cast_from_floats[kind.dtype] && calls->cast_to_floats[kind.dtype]),
                  "%s never cast dtype %d", name, kind.dtype);
    }
    cr_expect(calls->singly || !comparison->tier->two_tap.singly, "%s never went singly", name);
    cr_expect(calls->floats_to_columns[0] && calls->floats_to_rows && calls->bytes_to_rows,
              "%s never transposed a band", name);
    for (int pairing = 0; pairing < PAIRINGS; pairing++)
        cr_expect(calls->bytes_to_columns[pairing], "%s's pairing %d never ran", name, pairing);
    /* Quads take RGB's long windows, which are those that have small pairs. */
    const bool quads = comparison->tier->convolution.to_quad_columns;
    for (int loop = 0; loop < (quads ? PAIRS_RGB | PAIRS_SMALL : PAIR_LOOPS); loop++)
        cr_expect(calls->convolve_pairs[SUM_FIXED22][loop] &&
                      (loop & PAIRS_SMALL || calls->convolve_pairs[SUM_FIXED16][loop]),
                  "%s's pair loop %d never ran", name, loop);
}

/* Nearest is one kernel under many rows of the table, so each of those needs few trials. */
static int trials_for(struct kind kind)
{
    bool own_kernel = kind.row->filters != 1U << QUERN_NEAREST;
    int trials = own_kernel ? 400 : kind.row->traits & REQUANTIZES ? 100 : 20;
    return is_emulated() ? trials / 5 : trials;
}

/* Quern's own u8 takes fixed point only from 32 rows on, and quads and small pairs only long
 * windows. The first 120 trials reach all of those. */
static void play_tall_bytes(struct comparison *comparison)
{
    static const int64_t channels[] = {1, 2, 3, 3, 4, 5, 9, 16, 32, 33, 70, 130};
    static const quern_compat compats[] = {QUERN_COMPAT_NONE, QUERN_COMPAT_PYTORCH,
                                           QUERN_COMPAT_NONE, QUERN_COMPAT_PILLOW_13,
                                           QUERN_COMPAT_NONE};
    static const quern_filter filters[] = {QUERN_BILINEAR, QUERN_BICUBIC, QUERN_LANCZOS3};
    uint64_t state = 6;
    for (size_t i = 0; i < (is_emulated() ? 120 : 960); i++) {
        const int64_t c = channels[i % COUNT_OF(channels)];
        const int64_t w = random_between(&state, 6, 6 + 500 / c);
        const quern_resize_params params = {i / 60 == 1 ? QUERN_LANCZOS3 : PICK(&state, filters),
                                            .compat = compats[i % COUNT_OF(compats)],
                                            .antialias = 1};
        struct trial trial = plain_trial(QUERN_U8, params, random_between(&state, 32, 70), w, 0, 0);
        trial.dst.shape.h = one_in(&state, 8) ? trial.src.shape.h : random_between(&state, 6, 50);
        trial.dst.shape.w = max64(i / 60 % 2 ? w / 6 : w - random_between(&state, -5, w / 2), 1);
        trial.src.shape.c = trial.dst.shape.c = c;
        trial.src.spacing =
            i < 120 ? DENSE : (enum spacing)random_between(&state, 0, SPACING_COUNT - 1);
        trial.content = one_in(&state, 2) ? ORDINARY : EXTREME;
        trial.seed = random_bits(&state);
        compare(comparison, &trial);
    }
    const struct calls *calls = &comparison->calls;
    cr_expect(calls->convolve[SUM_TO_Q6][QUERN_U8] && calls->convolve[SUM_FROM_Q6][QUERN_I16] &&
                  calls->q6_to_rows && calls->q6_to_columns[0] &&
                  calls->convolve_pairs[SUM_FROM_Q6][0] &&
                  calls->convolve_pairs[SUM_FROM_Q6][PAIRS_RGB],
              "a kernel of %s for Q6 never ran", comparison->tier->name);
    for (int pitch = 1; pitch <= MOST_QUAD_PITCH && comparison->tier->convolution.to_quad_columns;
         pitch++)
        cr_expect(calls->to_quad_columns[pitch] && calls->convolve_quads[SUM_FIXED16] &&
                      calls->convolve_quads[SUM_FIXED22],
                  "quads of pitch %d never ran", pitch);
}

static void play_random_trials(struct comparison *comparison)
{
    uint64_t state = 1;
    for (struct kind kind = {0}; next_kind(&kind);) {
        for (int i = 0; i < trials_for(kind); i++) {
            int64_t elements = (i % 20 == 19 ? 20 : 1) * (is_emulated() ? 1200 : 3000);
            struct trial trial = random_trial(&state, kind, elements);
            compare(comparison, &trial);
        }
    }
    play_tall_bytes(comparison);
    expect_every_convolution_ran(comparison);
}

Test(references, every_arithmetic_and_dtype)
{
    for_each_vector_tier(play_random_trials);
}

/* Keeps a random trial's parameters, and gives it `size` pixels in a row or channels in a pixel. */
static void compare_at_size(struct comparison *comparison, uint64_t *state, struct kind kind,
                            int64_t size, bool wide)
{
    struct trial trial = random_trial(state, kind, 1000);
    quern_tensor *src = &trial.src.shape;
    quern_tensor *dst = &trial.dst.shape;
    src->n = dst->n = 1;
    src->c = dst->c = wide ? size : one_in(state, 2) ? 1 : 3;
    src->layout = dst->layout = QUERN_NHWC;
    dst->w = wide ? 3 : size;
    src->w = one_in(state, 2) ? 2 * dst->w : random_between(state, 1, 3 * dst->w);
    dst->h = random_between(state, 1, 3);
    src->h = dst->h == 2 ? 1 : 2 * dst->h;
    trial.params.scale_h = trial.params.scale_w = 0;
    compare(comparison, &trial);
}

static void play_every_size(struct comparison *comparison)
{
    uint64_t state = 2;
    for (struct kind kind = {0}; next_kind(&kind);) {
        if (kind.row->filters == 1U << QUERN_NEAREST && kind.compat != QUERN_COMPAT_NONE)
            continue;
        int64_t element_size = item_bytes(kind.dtype);
        int64_t vector = comparison->tier->vector_bytes / element_size;
        for (int64_t size = 1; size <= 5 * vector + 1; size++) {
            if (is_emulated() && size > 3 && (size + 1) % vector > 2)
                continue;
            compare_at_size(comparison, &state, kind, size, false);
            if (size <= 2 * vector + 1)
                compare_at_size(comparison, &state, kind, size, true);
        }
    }
}

Test(references, every_width_and_channel_count)
{
    for_each_vector_tier(play_every_size);
}

/* Rows of several tiles, windows long enough to have light ends, and more rows than a band. */
static void play_wide_rows(struct comparison *comparison)
{
    uint64_t state = 5;
    for (struct kind kind = {0}; next_kind(&kind);) {
        if (kind.dtype != QUERN_F32 && (kind.row->taps || kind.dtype != QUERN_U8))
            continue;
        for (int i = 0; i < (is_emulated() ? 4 : 45); i++) {
            struct trial trial = random_trial(&state, kind, 1000);
            quern_tensor *src = &trial.src.shape;
            quern_tensor *dst = &trial.dst.shape;
            src->n = dst->n = 1;
            src->c = dst->c = 1 + i % 9;
            src->layout = dst->layout = QUERN_NHWC;
            src->h = random_between(&state, 1, i % 5 == 2 ? 40 : 3);
            dst->h = random_between(&state, 1, 3);
            src->w = random_between(&state, 1500, 2500) / src->c;
            dst->w = one_in(&state, 4) ? src->w + 9 : src->w / random_between(&state, 2, 20);
            trial.params.scale_h = trial.params.scale_w = 0;
            compare(comparison, &trial);
        }
    }
}

Test(references, wide_rows)
{
    for_each_vector_tier(play_wide_rows);
}

/* Planes that are transposed whole, in one band or more, with every filter and both orders. */
static void play_small_planes(struct comparison *comparison)
{
    uint64_t state = 7;
    for (struct kind kind = {0}; next_kind(&kind);) {
        if (kind.row->taps)
            continue;
        for (int i = 0; i < (is_emulated() ? 2 : 30); i++) {
            struct trial trial = random_trial(&state, kind, 1000);
            quern_tensor *src = &trial.src.shape;
            quern_tensor *dst = &trial.dst.shape;
            src->n = dst->n = 1;
            src->c = dst->c = random_between(&state, 8, i % 2 ? 80 : 140);
            src->layout = dst->layout = QUERN_NCHW;
            src->h = random_between(&state, 1, 14);
            src->w = random_between(&state, 1, 14);
            dst->h = random_between(&state, 1, i % 2 ? 2 : 12);
            dst->w = random_between(&state, 1, 12);
            src->h += i % 3 ? 0 : 32; /* for Quern's own fixed point */
            trial.params.scale_h = trial.params.scale_w = 0;
            if (i % 5 < 4)
                trial.src.spacing = trial.dst.spacing = DENSE;
            compare(comparison, &trial);
        }
    }
    struct trial pool =
        plain_trial(QUERN_F32, (quern_resize_params){.filter = QUERN_BOX}, 7, 7, 3, 3);
    pool.src.shape.layout = pool.dst.shape.layout = QUERN_NCHW;
    pool.src.shape.c = pool.dst.shape.c = comparison->tier->vector_bytes;
    comparison->calls.floats_to_rows = 0;
    compare(comparison, &pool);
    cr_expect_eq(comparison->calls.floats_to_rows, 1, "the planes did not make one band");
    pool.src.shape.dtype = pool.dst.shape.dtype = QUERN_U8;
    pool.params.compat = QUERN_COMPAT_PILLOW_13;
    comparison->calls.bytes_to_rows = 0;
    compare(comparison, &pool);
    cr_expect_eq(comparison->calls.bytes_to_rows, 0, "the planes of bytes went one by one");
}

Test(references, small_planes)
{
    for_each_vector_tier(play_small_planes);
}

/* Rows that are summed before the transposition: of every width up to two vectors, with windows
 * that need partial sums, and in last bands of any height, which end with the tensor. */
static void play_pools(struct comparison *comparison)
{
    static const quern_filter filters[] = {QUERN_BOX, QUERN_BICUBIC, QUERN_LANCZOS3};
    uint64_t state = 9;
    for (int64_t i = 0; i < 132; i += is_emulated() ? 13 : 1) {
        const quern_resize_params params = {.filter = filters[i / 33 % 3]};
        const int64_t w = i % 33 + 1;
        const int64_t h = random_between(&state, 4, min64(200 / w, 40));
        struct trial trial =
            plain_trial(one_in(&state, 3) ? QUERN_U16 : QUERN_F32, params, h, w,
                        random_between(&state, 1, h / 4), random_between(&state, 1, 3));
        trial.src.shape.layout = trial.dst.shape.layout = QUERN_NCHW;
        trial.src.shape.c = trial.dst.shape.c = random_between(&state, 8, 140);
        trial.seed = random_bits(&state);
        comparison->calls.convolve_planes = 0;
        compare(comparison, &trial);
        cr_expect(comparison->calls.convolve_planes, "%s pooled nothing of %s",
                  comparison->tier->name, describe_trial(&trial));
    }
}

/* A short row is read with the gap after its plane, which must reach no result. */
static void play_pools_with_gaps(struct comparison *comparison)
{
    enum { PLANES = 70, SIDE = 4, STRIDE = SIDE * SIDE + 3 };
    float values[PLANES][STRIDE];
    float means[PLANES];
    for (int c = 0; c < PLANES; c++) {
        for (int i = 0; i < STRIDE; i++)
            values[c][i] = i < SIDE * SIDE ? (float)(c + i) : NAN;
    }
    const quern_tensor dst = {.data = means,
                              .dtype = QUERN_F32,
                              .layout = QUERN_NCHW,
                              .n = 1,
                              .c = PLANES,
                              .h = 1,
                              .w = 1};
    quern_tensor src = dst;
    src.data = values;
    src.h = src.w = SIDE;
    src.plane_stride = sizeof values[0];
    comparison->calls.convolve_planes = 0;
    const quern_resize_params box = {.filter = QUERN_BOX};
    cr_assert_eq(quern_resize(comparison->vector, &src, &dst, &box), QUERN_OK);
    cr_expect(comparison->calls.convolve_planes);
    for (int c = 0; c < PLANES; c++)
        cr_expect_eq(means[c], (float)c + 7.5F, "%s, plane %d", comparison->tier->name, c);
}

Test(references, pools)
{
    for_each_vector_tier(play_pools);
    for_each_vector_tier(play_pools_with_gaps);
}

/* Sources of 4 MB have paths of their own: for small planes, and for rows that share a set. */
static void play_large_sources(struct comparison *comparison)
{
    for (int i = 0; i < (is_emulated() ? 1 : 4); i++) {
        const bool floats = i % 2;
        const int64_t h = i < 2 ? 32 : 128;
        const int64_t w = i < 2 ? 32 : 4096;
        const quern_resize_params params = {QUERN_BILINEAR, .antialias = 1};
        struct trial trial = plain_trial(floats ? QUERN_F32 : QUERN_U8, params, h, w, h / 3, 9);
        trial.src.shape.layout = trial.dst.shape.layout = QUERN_NCHW;
        trial.src.shape.n = trial.dst.shape.n = 2;
        trial.src.shape.c = trial.dst.shape.c = (2 << 20) / (h * w * (floats ? 4 : 1)) + 1;
        comparison->calls.prefetching = 0;
        compare(comparison, &trial);
        cr_expect(i < 2 || comparison->calls.prefetching, "%s was not prefetched",
                  describe_trial(&trial));
    }
}

Test(references, large_sources)
{
    for_each_vector_tier(play_large_sources);
}

/* Row groups of every length and tap count, and rows that lie whole pages apart. */
static void play_long_rows(struct comparison *comparison)
{
    static const quern_filter filters[] = {QUERN_BILINEAR, QUERN_BICUBIC, QUERN_LANCZOS3};
    uint64_t state = 8;
    for (size_t i = 0; i < (is_emulated() ? 6 : 90); i++) {
        const quern_resize_params params = {filters[i % COUNT_OF(filters)], .antialias = 1};
        struct trial trial =
            plain_trial(i % 2 ? QUERN_F32 : QUERN_U16, params, 9, 60,
                        random_between(&state, 10, 50), random_between(&state, 32, 59));
        trial.dst.spacing = (enum spacing)random_between(&state, 0, SPACING_COUNT - 1);
        trial.seed = random_bits(&state);
        compare(comparison, &trial);
    }
    cr_expect(comparison->calls.convolve_group, "%s made no row group", comparison->tier->name);
    const quern_resize_params pillow = {QUERN_BICUBIC, .compat = QUERN_COMPAT_PILLOW_12};
    const struct trial paged = plain_trial(QUERN_U8, pillow, is_emulated() ? 3 : 70, 4096, 9, 700);
    compare(comparison, &paged);
}

Test(references, row_groups_and_rows_of_whole_pages)
{
    for_each_vector_tier(play_long_rows);
}

static void play_doubling(struct comparison *comparison)
{
    uint64_t state = 4;
    for (struct kind kind = {0}; next_kind(&kind);) {
        if (kind.row->filters != 1U << QUERN_NEAREST || kind.compat != QUERN_COMPAT_NONE)
            continue;
        for (int64_t w = 1; w <= 2 * comparison->tier->vector_bytes + 1;
             w += is_emulated() ? 8 : 1) {
            struct trial trial = random_trial(&state, kind, 1000);
            quern_tensor *src = &trial.src.shape;
            quern_tensor *dst = &trial.dst.shape;
            src->n = dst->n = 1;
            src->c = dst->c = random_between(&state, 1, 4);
            src->h = random_between(&state, 1, 4);
            dst->h = random_between(&state, 1, 6);
            src->w = w;
            dst->w = 2 * w;
            trial.params.scale_h = trial.params.scale_w = 0;
            compare(comparison, &trial);
        }
    }
}

Test(references, nearest_at_twice_the_width)
{
    for_each_vector_tier(play_doubling);
}

static void play_preprocessing(struct comparison *comparison)
{
    static const quern_dtype dtypes[] = {QUERN_F32, QUERN_F16, QUERN_BF16, QUERN_U8, QUERN_I8};
    uint64_t state = 3;
    for (size_t i = 0; i < (is_emulated() ? 250 : 2500); i++) {
        quern_dtype dtype = dtypes[i / 2 % COUNT_OF(dtypes)];
        struct preprocess_trial trial =
            random_preprocess_trial(&state, dtype, i % 2 ? QUERN_NCHW : QUERN_NHWC);
        int64_t calls_before = comparison->calls.total;
        quern_tensor wanted = run_preprocess_trial(reference_for(comparison, dtype), &trial, NULL);
        quern_tensor got = run_preprocess_trial(comparison->vector, &trial, NULL);
        assert_same(&got, &wanted, comparison->tier->name, describe_preprocess_trial(&trial));
        cr_assert_gt(comparison->calls.total, calls_before);
        free(wanted.data);
        free(got.data);
    }
    const struct calls *calls = &comparison->calls;
    const bool fuses = must_fuse(comparison->tier);
    for (int c = 1; c <= MAX_CHANNELS; c += c == 1 ? 2 : 1)
        cr_expect(calls->normalize[QUERN_F32][FORMULA_EXACT][c] &&
                      calls->normalize[QUERN_U8][FORMULA_EXACT][c] &&
                      (!fuses || calls->normalize[QUERN_U8][FORMULA_FUSED][c]),
                  "a formula never made %d channels", c);
    cr_expect(!fuses || calls->normalize[QUERN_U8][FORMULA_PLANAR][RGB],
              "never made three planes at once");
    for (size_t i = 1; i < COUNT_OF(dtypes); i++)
        cr_expect(calls->cast_from_floats[dtypes[i]], "never cast to dtype %d", dtypes[i]);
}

Test(references, preprocessing_in_every_dtype_and_layout)
{
    for_each_vector_tier(play_preprocessing);
}

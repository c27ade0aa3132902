/* quern_preprocess gives exactly the bytes of its steps: resize, crop or pad, normalize, narrow. */
#include <inttypes.h>
#include <math.h>

#include "resample/oracle.h"
#include "support/fp_modes.h"

static const quern_dtype batch_dtypes[] = {QUERN_F32, QUERN_F16, QUERN_BF16, QUERN_U8, QUERN_I8};

static struct preprocess_trial nth_trial(uint64_t *state, size_t i)
{
    return random_preprocess_trial(state, batch_dtypes[i / 2 % COUNT_OF(batch_dtypes)],
                                   i % 2 ? QUERN_NCHW : QUERN_NHWC);
}

static quern_placement expected_placement(const quern_preprocess_params *params,
                                          const quern_tensor *image, const quern_tensor *batch)
{
    quern_placement place = {.h = batch->h, .w = batch->w};
    if (params->fit == QUERN_FIT_LETTERBOX) {
        double r = fmin((double)batch->h / (double)image->h, (double)batch->w / (double)image->w);
        place.h = max64(llrint((double)image->h * r), 1);
        place.w = max64(llrint((double)image->w * r), 1);
        place.top = (batch->h - place.h) / 2;
        place.left = (batch->w - place.w) / 2;
    } else if (params->fit != QUERN_FIT_STRETCH) {
        double (*halve)(double) = params->fit == QUERN_FIT_CENTER_CROP ? rint : floor;
        int64_t side = params->short_side;
        do {
            place.h = side * image->h / min64(image->h, image->w);
            place.w = side++ * image->w / min64(image->h, image->w);
        } while (place.h < batch->h || place.w < batch->w);
        place.top = -(int64_t)halve((double)(place.h - batch->h) / 2);
        place.left = -(int64_t)halve((double)(place.w - batch->w) / 2);
    }
    return place;
}

static double expected_value(const quern_preprocess_params *params, const quern_tensor *batch,
                             double pixel, int64_t c)
{
    float v = (float)(pixel * (params->pixel_scale > 0 ? params->pixel_scale : 1));
    float real = (v - params->mean[c]) / (params->std[c] != 0 ? params->std[c] : 1);
    if (!is_float(batch->dtype))
        real = rintf(real / (batch->scale > 0 ? batch->scale : 1)) + (float)batch->zero_point;
    return nearest_in(batch->dtype, real); /* a NaN gives the lowest integer */
}

static void assert_image_right(const struct preprocess_trial *trial, int64_t index,
                               const quern_tensor *batch, quern_placement place)
{
    const quern_preprocess_params *params = &trial->params;
    struct trial whole = {.params = params->resize, .src = trial->images[index]};
    whole.dst = whole.src;
    whole.dst.shape.h = place.h;
    whole.dst.shape.w = place.w;
    quern_tensor image = image_of(trial, index);
    quern_tensor resized = run_trial(NULL, &whole, &image);
    int64_t elements = batch->h * batch->w * batch->c;
    for (int64_t i = 0; i < elements; i++) {
        int64_t c = i % batch->c;
        int64_t x = i / batch->c % batch->w - place.left;
        int64_t y = i / batch->c / batch->w - place.top;
        int64_t from = image.c == 1 ? 0 : params->swap_red_blue && c < 3 ? 2 - c : c;
        bool inside = x >= 0 && x < place.w && y >= 0 && y < place.h;
        double pixel =
            inside ? value_at(&resized, (y * place.w + x) * image.c + from) : params->pad_value[c];
        double wanted = expected_value(params, batch, pixel, c);
        double got = value_at(batch, index * elements + i);
        if (got != wanted && !(isnan(got) && isnan(wanted)))
            cr_assert_fail("element %" PRId64 " of image %" PRId64 " is %.9g, not %.9g: %s", i,
                           index, got, wanted, describe_preprocess_trial(trial));
    }
    free(image.data);
    free(resized.data);
}

static void assert_right(const struct preprocess_trial *trial)
{
    quern_placement places[MAX_IMAGES];
    memset(places, 0xFF, sizeof places);
    quern_tensor batch = run_preprocess_trial(NULL, trial, places);
    for (int64_t i = 0; i < batch.n; i++) {
        quern_placement place = expected_placement(&trial->params, &trial->images[i].shape, &batch);
        cr_assert_arr_eq(&places[i], &place, sizeof place, "image %" PRId64 " is misplaced: %s", i,
                         describe_preprocess_trial(trial));
        assert_image_right(trial, i, &batch, place);
    }
    free(batch.data);
}

Test(steps, for_every_fit_dtype_and_layout)
{
    uint64_t state = 41;
    for (size_t i = 0; i < 2500; i++) {
        struct preprocess_trial trial = nth_trial(&state, i);
        assert_right(&trial);
    }
}

/* Wide enough for several strips and tiles of a row. */
Test(steps, for_wide_images)
{
    uint64_t state = 42;
    for (size_t i = 0; i < 40; i++) {
        struct preprocess_trial trial = nth_trial(&state, i);
        trial.batch.shape.n = 1;
        trial.batch.shape.h = random_between(&state, 2, 4);
        trial.batch.shape.w = random_between(&state, 2000, 6000);
        trial.images[0].shape.h = random_between(&state, 2, 5);
        trial.images[0].shape.w = random_between(&state, 2000, 6000);
        trial.params.short_side = 0;
        assert_right(&trial);
    }
}

/* Its padding is streamed. Odd sides start each run of it at another place in a cache line. */
Test(steps, for_a_letterbox_larger_than_the_cache)
{
    uint64_t state = 46;
    for (quern_layout layout = QUERN_NCHW; layout <= QUERN_NHWC; layout++) {
        struct preprocess_trial trial = random_preprocess_trial(&state, QUERN_F32, layout);
        trial.params.fit = QUERN_FIT_LETTERBOX;
        trial.params.short_side = 0;
        trial.batch.spacing = DENSE;
        trial.batch.shape.n = 1;
        trial.batch.shape.c = trial.images[0].shape.c = 3;
        trial.batch.shape.w = trial.images[0].shape.w = 101;
        trial.batch.shape.h = CACHED_BYTES / (101 * 12) + 1;
        trial.images[0].shape.h = 7;
        assert_right(&trial);
    }
}

Test(steps, a_scale_of_0_is_read_as_1_and_the_zero_point_still_counts)
{
    uint64_t state = 43;
    struct preprocess_trial trial = random_preprocess_trial(&state, QUERN_I8, QUERN_NHWC);
    trial.batch.shape.scale = 0;
    trial.batch.shape.zero_point = -50;
    assert_right(&trial);
}

Test(steps, give_the_same_bytes_on_any_threads_and_grain)
{
    uint64_t state = 44;
    for (int64_t grain = 1; grain <= 400; grain *= 20) {
        quern_config config = {.threads = 4, .pinning = QUERN_PIN_NONE, .grain_size = grain};
        quern_context *team = NULL;
        ASSERT_OK(quern_context_create(&config, &team));
        for (size_t i = 0; i < 200; i++) {
            struct preprocess_trial trial = nth_trial(&state, i);
            quern_tensor wanted = run_preprocess_trial(NULL, &trial, NULL);
            quern_tensor got = run_preprocess_trial(team, &trial, NULL);
            assert_same(&got, &wanted, "a team", describe_preprocess_trial(&trial));
            free(wanted.data);
            free(got.data);
        }
        quern_context_destroy(team);
    }
}

Test(steps, give_the_same_bytes_in_any_floating_point_mode)
{
    static const int roundings[] = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
    uint64_t state = 45;
    for (size_t i = 0; i < 300; i++) {
        struct preprocess_trial trial = nth_trial(&state, i);
        int rounding = PICK(&state, roundings);
        quern_tensor wanted = run_preprocess_trial(NULL, &trial, NULL);
        enter_unusual_fp_mode(rounding);
        quern_tensor got = run_preprocess_trial(NULL, &trial, NULL);
        cr_assert(leave_unusual_fp_mode(rounding), "the call changed the caller's mode");
        assert_same(&got, &wanted, "another mode", describe_preprocess_trial(&trial));
        free(wanted.data);
        free(got.data);
    }
}

Test(placements, of_well_known_pipelines)
{
    static const struct {
        quern_fit fit;
        int64_t short_side, h, w, side;
        int64_t wanted[4]; /* top, left, h, w */
    } cases[] = {
        {QUERN_FIT_STRETCH, -5, 427, 640, 224, {0, 0, 224, 224}},
        {QUERN_FIT_CENTER_CROP, 256, 427, 640, 224, {-16, -80, 256, 383}},
        {QUERN_FIT_CENTER_CROP_FLOOR, 256, 427, 640, 224, {-16, -79, 256, 383}},
        {QUERN_FIT_CENTER_CROP, 256, 500, 375, 224, {-58, -16, 341, 256}},
        {QUERN_FIT_CENTER_CROP, 0, 480, 640, 224, {0, -37, 224, 298}},
        {QUERN_FIT_LETTERBOX, -5, 427, 640, 640, {106, 0, 427, 640}},
        {QUERN_FIT_LETTERBOX, 0, 640, 1, 64, {0, 31, 64, 1}},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct trial sizes = plain_trial(QUERN_U8, (quern_resize_params){0}, cases[i].h, cases[i].w,
                                         cases[i].side, cases[i].side);
        struct preprocess_trial trial = {
            .params = {.fit = cases[i].fit, .short_side = cases[i].short_side},
            .images = {sizes.src},
            .batch = sizes.dst};
        quern_placement place;
        free(run_preprocess_trial(NULL, &trial, &place).data);
        const int64_t got[] = {place.top, place.left, place.h, place.w};
        cr_expect_arr_eq(got, cases[i].wanted, sizeof got, "case %zu", i);
    }
}

Test(steps, bytes_that_keep_their_values_are_only_moved)
{
    static const int64_t channels[][2] = {{1, 1}, {1, 3}, {2, 2}, {3, 3}, {4, 3}, {4, 4}, {5, 5}};
    uint64_t state = 64;
    for (size_t i = 0; i < 32 * COUNT_OF(channels); i++) {
        const int64_t *c = channels[i / 32];
        const int64_t w = random_between(&state, 1, i & 8 ? 300 : 20);
        struct preprocess_trial trial = {.params.swap_red_blue = i & 1, .seed = i};
        trial.images[0].shape =
            (quern_tensor){NULL, QUERN_U8, i & 2 ? QUERN_NCHW : QUERN_NHWC, 1, c[0], 3, .w = w};
        trial.batch.shape =
            (quern_tensor){NULL, QUERN_U8, i & 4 ? QUERN_NCHW : QUERN_NHWC, 1, c[1], 3, .w = w};
        trial.batch.spacing = i & 16 ? SPARSE : DENSE;
        quern_tensor image = image_of(&trial, 0);
        quern_tensor got = run_preprocess_trial(NULL, &trial, NULL);
        for (int64_t k = 0; k < element_count(&got); k++) {
            const int64_t channel = k % c[1];
            const int64_t from = c[0] == 1                           ? 0
                                 : i & 1 && c[0] >= 3 && channel < 3 ? 2 - channel
                                                                     : channel;
            if (value_at(&got, k) != value_at(&image, k / c[1] * c[0] + from))
                cr_assert_fail("element %d of %s", (int)k, describe_preprocess_trial(&trial));
        }
        free(image.data);
        free(got.data);
    }
}

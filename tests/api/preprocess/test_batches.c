/* quern_preprocess_batch gives exactly the values of its steps, with every option. */
#include <inttypes.h>
#include <math.h>

#include "api/preprocess/batch_trials.h"
#include "simd/tiers.h"

/* Which element of the dense NHWC array lies at `index` of the memory of patches. */
static int64_t unpatched(const quern_preprocess_params *params, const quern_tensor *dst,
                         int64_t index)
{
    const bool planar = dst->layout == QUERN_NCHW;
    const int64_t merge = max64(params->merge, 1);
    const int64_t frames = max64(params->frames, 1);
    const int64_t sizes[] = {planar ? 1 : dst->c,
                             params->patch_w,
                             params->patch_h,
                             frames,
                             planar ? dst->c : 1,
                             merge,
                             merge,
                             dst->w / params->patch_w / merge,
                             dst->h / params->patch_h / merge,
                             dst->n / frames};
    int64_t at[COUNT_OF(sizes)];
    for (size_t i = 0; i < COUNT_OF(sizes); index /= sizes[i++])
        at[i] = index % sizes[i];
    const int64_t x = (at[7] * merge + at[5]) * params->patch_w + at[1];
    const int64_t y = (at[8] * merge + at[6]) * params->patch_h + at[2];
    return (((at[9] * frames + at[3]) * dst->h + y) * dst->w + x) * dst->c + at[0] + at[4];
}

static void assert_output(const struct batch_trial *trial, size_t index, struct held *held,
                          const quern_tensor *wanted, const char *way)
{
    const quern_tensor *shape = &trial->entries[index].dst.shape;
    quern_tensor raw = new_array(shape);
    if (trial->params.patch_h)
        memcpy(raw.data, held->tensor.data,
               (size_t)(element_count(shape) * item_bytes(shape->dtype)));
    quern_tensor got = collect(held);
    for (int64_t i = 0; i < element_count(shape); i++) {
        double value = value_at(trial->params.patch_h ? &raw : &got, i);
        double right =
            value_at(wanted, trial->params.patch_h ? unpatched(&trial->params, shape, i) : i);
        if (value != right && !(isnan(value) && isnan(right)))
            cr_assert_fail("%s: element %" PRId64 " of the image of seed %" PRIu64
                           " is %.9g, not %.9g",
                           way, i, trial->entries[index].seed, value, right);
    }
    free(raw.data);
    free(got.data);
}

struct arguments {
    quern_preprocess_params params;
    struct held held_images[MAX_ENTRIES], held_dsts[MAX_ENTRIES];
    quern_tensor images[MAX_ENTRIES], dsts[MAX_ENTRIES];
    quern_region regions[MAX_ENTRIES];
    quern_placement places[MAX_ENTRIES];
};

static void hold_arguments(const struct batch_trial *trial, struct arguments *a)
{
    a->params = trial->params;
    a->params.channels = trial->lists_channels ? trial->channels : NULL;
    for (size_t i = 0; i < trial->count; i++) {
        const struct entry *entry = &trial->entries[i];
        quern_tensor values = random_array(&entry->image.shape, ORDINARY, entry->seed);
        a->held_images[i] = hold_operand(&entry->image, &values, entry->seed / 2);
        a->held_dsts[i] = hold_operand(&entry->dst, NULL, entry->seed / 2);
        const bool repeats = i && entry->seed == entry[-1].seed;
        a->images[i] = repeats ? a->images[i - 1] : a->held_images[i].tensor;
        a->dsts[i] = a->held_dsts[i].tensor;
        a->regions[i] = entry->region;
        free(values.data);
    }
}

static void run_plans(quern_context *context, size_t count, struct arguments *a)
{
    for (size_t i = 0; i < count; i++) {
        quern_plan *plan = NULL;
        ASSERT_OK(quern_plan_preprocess(context, &a->images[i], &a->dsts[i], &a->regions[i],
                                        &a->params, &a->places[i], &plan));
        for (int64_t part = 3; part--;)
            ASSERT_OK(quern_plan_run_part(plan, a->images[i].n, a->images[i].data, a->dsts[i].data,
                                          part, 3));
        quern_plan_destroy(plan);
    }
}

/* The first run fills `wanted`. */
static void run_and_compare(quern_context *context, const struct batch_trial *trial, bool planned,
                            quern_tensor *wanted, const char *way)
{
    struct arguments a;
    hold_arguments(trial, &a);
    if (planned)
        run_plans(context, trial->count, &a);
    else
        ASSERT_OK(quern_preprocess_batch(context, trial->count, a.images, a.dsts, a.regions,
                                         &a.params, a.places));
    for (size_t i = 0; i < trial->count; i++) {
        const quern_region *region = &a.regions[i];
        const quern_placement given = {region->top, region->left, region->h, .w = region->w};
        cr_assert(!region->h || memcmp(&a.places[i], &given, sizeof given) == 0);
        if (!wanted[i].data)
            wanted[i] = expected_output(trial, &trial->entries[i], a.places[i]);
        assert_output(trial, i, &a.held_dsts[i], &wanted[i], way);
        release(&a.held_images[i]);
    }
}

Test(batches, give_their_steps_on_every_tier_and_team_and_by_plans)
{
    uint64_t state = 81;
    quern_context *team = NULL;
    ASSERT_OK(quern_context_create(
        &(quern_config){.threads = 3, .pinning = QUERN_PIN_NONE, .grain_size = 30}, &team));
    for (int i = 0; i < (is_emulated() ? 60 : 500); i++) {
        const struct batch_trial trial = random_batch_trial(&state);
        quern_tensor wanted[MAX_ENTRIES] = {0};
        for (const struct kernels *tier = NULL; (tier = next_tier(tier));) {
            quern_context *context = context_of(tier);
            run_and_compare(context, &trial, false, wanted, tier->name);
            quern_context_destroy(context);
        }
        run_and_compare(team, &trial, i % 2, wanted, i % 2 ? "plans" : "a team");
        for (size_t k = 0; k < trial.count; k++)
            free(wanted[k].data);
    }
    quern_context_destroy(team);
}

Test(batches, of_one_size_take_patches_and_frames_too)
{
    uint8_t pixels[2][4] = {{1, 2, 3, 4}, {5, 6, 7, 8}};
    uint8_t out[16];
    quern_tensor images[] = {{pixels[0], QUERN_U8, QUERN_NHWC, .n = 1, .c = 1, .h = 2, .w = 2},
                             {pixels[1], QUERN_U8, QUERN_NHWC, .n = 1, .c = 1, .h = 2, .w = 2}};
    quern_tensor batch = {out, QUERN_U8, QUERN_NCHW, .n = 4, .c = 1, .h = 2, .w = 2};
    quern_preprocess_params params = {.patch_h = 2, .patch_w = 1, .frames = 2};
    ASSERT_OK(quern_preprocess(NULL, 2, images, &batch, &params, NULL));
    cr_expect_arr_eq(out, ((uint8_t[]){1, 3, 1, 3, 2, 4, 2, 4, 5, 7, 5, 7, 6, 8, 6, 8}),
                     sizeof out);
}

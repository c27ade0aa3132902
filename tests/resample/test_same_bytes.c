/* A result depends on nothing but the values, the sizes and the parameters. */

#include "resample/trials.h"
#include "runtime/plan.h"
#include "simd/tiers.h"
#include "support/fp_modes.h"

enum { TEAMS = 3 };

static quern_context *alone, *teams[TEAMS];

static void make_contexts(void)
{
    static const int64_t grains[TEAMS] = {1, 150, 0};
    ASSERT_OK(quern_context_create(&(quern_config){.threads = 1}, &alone));
    for (int i = 0; i < TEAMS; i++) {
        quern_config config = {
            .threads = 2 + i, .pinning = QUERN_PIN_NONE, .grain_size = grains[i]};
        ASSERT_OK(quern_context_create(&config, &teams[i]));
    }
}

static void destroy_contexts(void)
{
    quern_context_destroy(alone);
    contexts_destroy(teams, TEAMS);
}

TestSuite(same_bytes, .init = make_contexts, .fini = destroy_contexts);

/* Another way to a trial's result. */
typedef quern_tensor way_fn(uint64_t *state, struct trial trial, const quern_tensor *src);

static void compare_with(way_fn *way, const char *name)
{
    uint64_t state = 21;
    for (struct kind kind = {0}; next_kind(&kind);) {
        for (int i = 0; i < (kind.row->filters == 1U << QUERN_NEAREST ? 4 : 40); i++) {
            struct trial trial = random_trial(&state, kind, i % 10 == 9 ? 40000 : 3000);
            quern_tensor src = source_of(&trial);
            quern_tensor wanted = run_trial(alone, &trial, &src);
            quern_tensor got = way(&state, trial, &src);
            assert_same(&got, &wanted, name, describe_trial(&trial));
            free(src.data);
            free(wanted.data);
            free(got.data);
        }
    }
}

static quern_tensor in_other_layout(uint64_t *state, struct trial trial, const quern_tensor *src)
{
    trial.src.shape.layout = trial.dst.shape.layout =
        trial.src.shape.layout == QUERN_NCHW ? QUERN_NHWC : QUERN_NCHW;
    trial.src.spacing = (enum spacing)random_between(state, 0, SPACING_COUNT - 1);
    trial.dst.spacing = (enum spacing)random_between(state, 0, SPACING_COUNT - 1);
    return run_trial(alone, &trial, src);
}

Test(same_bytes, in_any_layout_and_strides)
{
    compare_with(in_other_layout, "the other layout");
}

static bool skips_columns(const struct trial *trial)
{
    struct held src = hold_operand(&trial->src, NULL, trial->seed);
    quern_plan *plan = NULL;
    char kernels[256];
    ASSERT_OK(quern_plan_resize(alone, &src.tensor, &trial->dst.shape, &trial->params, &plan));
    plan->operation->name_kernels(plan, kernels, sizeof kernels);
    quern_plan_destroy(plan);
    release(&src);
    return strstr(kernels, "sparse");
}

/* A source with wide gaps is packed instead. */
Test(same_bytes, where_unused_columns_are_skipped)
{
    uint64_t state = 22;
    int compared = 0;
    for (struct kind kind = {0}; next_kind(&kind);) {
        for (int i = 0; !kind.row->taps && i < 16; i++) {
            struct trial trial = random_trial(&state, kind, 300);
            trial.src.shape.layout = trial.dst.shape.layout = QUERN_NHWC;
            trial.src.shape.c = trial.dst.shape.c = 1 + i % 6;
            trial.src.shape.h = random_between(&state, 1, i % 4 ? 4 : 80);
            trial.dst.shape.h = random_between(&state, 1, i % 4 ? 4 : 20);
            trial.dst.shape.w = random_between(&state, 16, i % 8 == 4 ? 300 : 40);
            trial.src.shape.w =
                trial.dst.shape.w * (i % 2 ? 20 : 60) + random_between(&state, -50, 50);
            trial.params.scale_h = trial.params.scale_w = 0;
            trial.src.spacing = i % 3 ? DENSE : PADDED;
            struct trial packed = trial;
            packed.src.spacing = SPARSE;
            if (!skips_columns(&trial) || skips_columns(&packed))
                continue;
            quern_tensor src = source_of(&trial);
            quern_tensor wanted = run_trial(alone, &packed, &src);
            quern_tensor got = run_trial(alone, &trial, &src);
            assert_same(&got, &wanted, "skipping columns", describe_trial(&trial));
            compared++;
            free(src.data);
            free(wanted.data);
            free(got.data);
        }
    }
    cr_expect_geq(compared, 30);
}

static quern_tensor on_a_team(uint64_t *state, struct trial trial, const quern_tensor *src)
{
    return run_trial(PICK(state, teams), &trial, src);
}

Test(same_bytes, on_any_threads_and_grain)
{
    compare_with(on_a_team, "a team");
}

/* Plans for one image without data, and runs all of them: whole, or in parts from the last. */
static quern_status run_planned(const struct trial *trial, const struct held *src,
                                const struct held *dst, quern_context *context, int64_t parts)
{
    quern_tensor from = one_image(src, 0);
    quern_tensor to = one_image(dst, 0);
    from.data = to.data = NULL;
    quern_plan *plan = NULL;
    quern_status status = quern_plan_resize(context, &from, &to, &trial->params, &plan);
    int64_t n = src->tensor.n;
    if (status == QUERN_OK && !parts)
        status = quern_plan_run(plan, n, src->tensor.data, dst->tensor.data);
    for (int64_t part = parts; status == QUERN_OK && part--;)
        status = quern_plan_run_part(plan, n, src->tensor.data, dst->tensor.data, part, parts);
    quern_plan_destroy(plan);
    return status;
}

static void invert(struct held *held)
{
    for (int64_t i = 0; i < held->bytes; i++)
        held->block.data[i] ^= 0xFF;
}

/* The same memory first holds other values, of which no cached row may be left. */
static quern_tensor by_a_plan(uint64_t *state, struct trial trial, const quern_tensor *src)
{
    struct held from = hold_operand(&trial.src, src, trial.seed);
    struct held to = hold_operand(&trial.dst, NULL, trial.seed);
    int64_t parts = one_in(state, 3) ? 0 : random_between(state, 1, 40);
    quern_context *context = one_in(state, 2) ? alone : teams[0];
    for (int run = 0; run < 2; run++) {
        invert(&from);
        ASSERT_OK(run_planned(&trial, &from, &to, context, parts));
    }
    release(&from);
    return collect(&to);
}

Test(same_bytes, by_a_plan_whole_or_in_parts)
{
    compare_with(by_a_plan, "a plan");
}

/* The trial's images go one by one among many of other sizes. */
static quern_tensor in_a_batch(uint64_t *state, struct trial trial, const quern_tensor *src)
{
    enum { STRIDE = 12, COUNT = 3 * STRIDE };
    static uint64_t spare[COUNT][256];
    quern_tensor srcs[COUNT];
    quern_tensor dsts[COUNT];
    struct held from = hold_operand(&trial.src, src, trial.seed);
    struct held to = hold_operand(&trial.dst, NULL, trial.seed);
    for (int64_t i = 0; i < src->n * STRIDE; i++) {
        srcs[i] = one_image(&from, i / STRIDE);
        dsts[i] = one_image(&to, i / STRIDE);
        if (i % STRIDE == STRIDE / 2)
            continue;
        dsts[i] = trial.dst.shape;
        dsts[i].data = spare[i];
        dsts[i].n = srcs[i].n = !one_in(state, 4);
        dsts[i].c = srcs[i].c = 1;
        dsts[i].h = src->h == 1 ? 2 : 1;
        dsts[i].w = random_between(state, 1, 100);
        srcs[i].pixel_stride = from.strides[2];
        srcs[i].w = min64(src->w, 20);
    }
    ASSERT_OK(quern_resize_batch(one_in(state, 2) ? alone : PICK(state, teams),
                                 (size_t)(src->n * STRIDE), srcs, dsts, &trial.params));
    release(&from);
    return collect(&to);
}

Test(same_bytes, in_any_batch)
{
    compare_with(in_a_batch, "a batch");
}

static quern_tensor in_other_mode(uint64_t *state, struct trial trial, const quern_tensor *src)
{
    static const int roundings[] = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
    struct held from = hold_operand(&trial.src, src, trial.seed);
    struct held to = hold_operand(&trial.dst, NULL, trial.seed);
    quern_context *context = one_in(state, 4) ? teams[0] : alone;
    int64_t parts = random_between(state, -1, 1);
    int rounding = PICK(state, roundings);
    enter_unusual_fp_mode(rounding);
    quern_status status = parts < 0 ? quern_resize(context, &from.tensor, &to.tensor, &trial.params)
                                    : run_planned(&trial, &from, &to, context, parts);
    cr_assert(leave_unusual_fp_mode(rounding), "the call changed the caller's mode");
    ASSERT_OK(status);
    release(&from);
    return collect(&to);
}

Test(same_bytes, in_any_floating_point_mode)
{
    compare_with(in_other_mode, "another floating-point mode");
}

/* On every tier, `view` gives what its dense `copy` does. */
static void assert_view_gives(const struct trial *trial, const quern_tensor *view,
                              const quern_tensor *copy)
{
    quern_tensor wanted = run_trial(alone, trial, copy);
    for (const struct kernels *tier = NULL; (tier = next_tier(tier));) {
        quern_context *context = context_of(tier);
        struct held to = hold_operand(&trial->dst, NULL, trial->seed);
        ASSERT_OK(quern_resize(context, view, &to.tensor, &trial->params));
        quern_tensor got = collect(&to);
        assert_same(&got, &wanted, tier->name, describe_trial(trial));
        free(got.data);
        quern_context_destroy(context);
    }
    free(wanted.data);
}

/* Sliding windows are views whose pixels, rows, planes or images share elements. */
Test(same_bytes, from_a_source_that_overlaps_itself)
{
    uint64_t state = 22;
    for (struct kind kind = {0}; next_kind(&kind);) {
        for (int i = 0; i < (kind.row->filters == 1U << QUERN_NEAREST ? 3 : 30); i++) {
            struct trial trial = random_trial(&state, kind, 2000);
            quern_tensor view = trial.src.shape;
            bool planar = view.layout == QUERN_NCHW;
            int64_t element_size = item_bytes(view.dtype);
            view.image_stride = element_size * random_between(&state, 1, 9);
            view.row_stride = element_size * random_between(&state, 1, view.w + 1);
            view.plane_stride = element_size * (planar ? random_between(&state, 1, 9) : 1);
            view.pixel_stride = element_size * (planar ? 1 : random_between(&state, 1, view.c + 1));
            int64_t span = (view.n - 1) * view.image_stride + (view.h - 1) * view.row_stride +
                           (view.w - 1) * view.pixel_stride + (view.c - 1) * view.plane_stride;
            struct guarded block = guarded_alloc((size_t)(span + element_size), i % 2);
            random_bytes(&state, view.data = block.data, (size_t)(span + element_size));

            quern_tensor copy = new_array(&view);
            for (int64_t k = 0; k < element_count(&copy); k++) {
                int64_t row = k / view.c / view.w;
                memcpy((uint8_t *)copy.data + k * element_size,
                       block.data + row / view.h * view.image_stride +
                           row % view.h * view.row_stride +
                           k / view.c % view.w * view.pixel_stride + k % view.c * view.plane_stride,
                       (size_t)element_size);
            }
            assert_view_gives(&trial, &view, &copy);
            guarded_free(&block);
            free(copy.data);
        }
    }
}

Test(same_bytes, whatever_the_stride_of_an_axis_of_one)
{
    uint64_t state = 23;
    for (struct kind kind = {0}; next_kind(&kind);) {
        for (int i = 0; i < 8; i++) {
            struct trial trial = random_trial(&state, kind, 300);
            quern_tensor *shape = &trial.src.shape;
            const int64_t huge = 7493989775649538303 & -8;
            shape->layout = trial.dst.shape.layout = i % 2 ? QUERN_NCHW : QUERN_NHWC;
            shape->n = trial.dst.shape.n = 1;
            shape->c = trial.dst.shape.c = i % 2 ? 1 : shape->c;
            shape->h = i / 2 % 2 ? 1 : shape->h;
            shape->w = i / 4 ? 1 : shape->w;
            trial.dst.shape.w +=
                trial.dst.shape.w == shape->w; /* a copy may refuse to requantize */
            quern_tensor copy = source_of(&trial);
            quern_tensor view = copy;
            view.layout = shape->layout;
            view.image_stride = view.plane_stride = huge;
            view.row_stride = shape->h == 1 ? huge : shape->w * shape->c * item_bytes(kind.dtype);
            view.pixel_stride = shape->w == 1 ? huge : 0;
            assert_view_gives(&trial, &view, &copy);
            free(copy.data);
        }
    }
}

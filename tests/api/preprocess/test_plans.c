/* A plan for a stream of images gives what a call for each would. */
#include "resample/trials.h"

static void compare_plan(uint64_t *state, struct preprocess_trial trial)
{
    for (int64_t i = 1; i < trial.batch.shape.n; i++)
        trial.images[i] = trial.images[0];
    quern_placement places[MAX_IMAGES];
    quern_tensor wanted = run_preprocess_trial(NULL, &trial, places);

    quern_tensor shape = trial.images[0].shape;
    shape.n = trial.batch.shape.n;
    quern_tensor values = new_array(&shape);
    const int64_t bytes = element_count(&values) / shape.n * item_bytes(shape.dtype);
    for (int64_t i = 0; i < shape.n; i++) {
        quern_tensor image = image_of(&trial, i);
        memcpy((uint8_t *)values.data + i * bytes, image.data, (size_t)bytes);
        free(image.data);
    }
    struct held src = hold_operand(&trial.images[0], &values, trial.seed);
    struct held dst = hold_operand(&trial.batch, NULL, trial.seed);
    quern_tensor from = one_image(&src, 0);
    quern_tensor to = one_image(&dst, 0);
    quern_placement place;
    quern_plan *plan = NULL;
    from.data = to.data = NULL;
    ASSERT_OK(quern_plan_preprocess(NULL, &from, &to, NULL, &trial.params, &place, &plan));
    cr_assert_arr_eq(&place, places, sizeof place);
    const int64_t parts = one_in(state, 2) ? 0 : random_between(state, 1, 9);
    if (!parts)
        ASSERT_OK(quern_plan_run(plan, shape.n, src.tensor.data, dst.tensor.data));
    for (int64_t part = parts; part--;)
        ASSERT_OK(
            quern_plan_run_part(plan, shape.n, src.tensor.data, dst.tensor.data, part, parts));
    quern_plan_destroy(plan);
    release(&src);
    quern_tensor got = collect(&dst);
    assert_same(&got, &wanted, "a plan", describe_preprocess_trial(&trial));
    free(values.data);
    free(wanted.data);
    free(got.data);
}

Test(plans, give_the_bytes_of_a_call_whole_or_in_parts)
{
    uint64_t state = 61;
    for (int i = 0; i < 400; i++)
        compare_plan(&state, random_preprocess_trial(&state, i / 2 % 2 ? QUERN_F32 : QUERN_I8,
                                                     i % 2 ? QUERN_NCHW : QUERN_NHWC));
}

Test(plans, refuse_what_a_call_would)
{
    quern_tensor image = {NULL, QUERN_U8, QUERN_NHWC, .n = 2, .c = 3, .h = 5, .w = 5};
    quern_tensor batch = {NULL, QUERN_F32, QUERN_NCHW, .n = 1, .c = 3, .h = 4, .w = 4};
    quern_plan *plan = (quern_plan *)&image;
    const quern_status invalid = QUERN_INVALID_ARGUMENT;
    EXPECT_REFUSED(quern_plan_preprocess(NULL, &image, &batch, NULL, NULL, NULL, &plan), invalid,
                   "must equal image.n, 2");
    cr_expect_null(plan);
    EXPECT_REFUSED(quern_plan_preprocess(NULL, NULL, &batch, NULL, NULL, NULL, &plan), invalid,
                   "image is NULL");
    EXPECT_REFUSED(quern_plan_preprocess(NULL, &image, NULL, NULL, NULL, NULL, &plan), invalid,
                   "dst is NULL");
    EXPECT_REFUSED(quern_plan_preprocess(NULL, &image, &batch, NULL, NULL, NULL, NULL), invalid,
                   "plan is NULL");
}

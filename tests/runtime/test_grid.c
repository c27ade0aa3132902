/* Calls that are cut into cells give the bytes of a plan, which never is. The linker sends
 * quern_schedule through here, to show that they were cut. */
#include "base/dtype.h"
#include "parallel/harness.h"

static quern_context *team, *alone;
static _Thread_local struct task scheduled;

static void set_up(void)
{
    clear_environment();
    team =
        make_context((quern_config){.threads = TEAM, .pinning = QUERN_PIN_NONE, .grain_size = 1});
    alone = make_context((quern_config){.threads = 1});
}

static void tear_down(void)
{
    quern_context_destroy(team);
    quern_context_destroy(alone);
}

TestSuite(cells, .init = set_up, .fini = tear_down);

/* NOLINTBEGIN(bugprone-reserved-identifier): the names are the linker's. */
__typeof__(quern_schedule) __wrap_quern_schedule, __real_quern_schedule;

quern_status __wrap_quern_schedule(quern_context *context, struct task *tasks, size_t count,
                                   range_fn *run, const void *job)
{
    scheduled = tasks[0];
    return __real_quern_schedule(context, tasks, count, run, job);
}
/* NOLINTEND(bugprone-reserved-identifier) */

static const struct {
    quern_dtype dtype;
    quern_resize_params params;
} ways[] = {
    {QUERN_U8, {.filter = QUERN_BILINEAR}},
    {QUERN_F32, {.filter = QUERN_BILINEAR}},
    {QUERN_U16, {.border = QUERN_BORDER_CONSTANT, .border_value = 9}},
    {QUERN_F32, {.filter = QUERN_NEAREST}},
    {QUERN_U16, {QUERN_NEAREST, .compat = QUERN_COMPAT_PILLOW}},
    {QUERN_U8, {.compat = QUERN_COMPAT_OPENCV}},
    {QUERN_F32, {.compat = QUERN_COMPAT_PYTORCH}},
    {QUERN_U8, {.antialias = 1}},
    {QUERN_U8, {QUERN_BICUBIC, .compat = QUERN_COMPAT_PYTORCH, .antialias = 1}},
    {QUERN_U8, {QUERN_BICUBIC, .compat = QUERN_COMPAT_PYTORCH}},
    {QUERN_U8, {QUERN_LANCZOS3, .compat = QUERN_COMPAT_PILLOW}},
    {QUERN_F32, {QUERN_BICUBIC, .border = QUERN_BORDER_CONSTANT, .border_value = 9}},
    {QUERN_F32, {.filter = QUERN_AREA}},
    {QUERN_F32, {QUERN_BICUBIC, .compat = QUERN_COMPAT_ONNX}},
    /* Only for resizing. */
    {QUERN_F32,
     {.coords = QUERN_TF_CROP_AND_RESIZE, .compat = QUERN_COMPAT_ONNX, .box = {0.9, 1, 0.1, 0}}}};

struct image {
    quern_tensor tensor;
    struct guarded block;
    size_t bytes;
};

static struct image random_image(uint64_t *state, quern_tensor shape)
{
    const int64_t count = shape.n * shape.c * shape.h * shape.w;
    struct image image = {shape, .bytes = (size_t)(count * dtype_bytes(shape.dtype))};
    image.block = guarded_alloc(image.bytes, random_bits(state) % 2);
    image.tensor.data = image.block.data;
    random_bytes(state, image.block.data, image.bytes);
    for (int64_t i = 0; shape.dtype == QUERN_F32 && i < count; i++)
        ((float *)image.tensor.data)[i] = image.block.data[4 * i];
    return image;
}

/* Preprocesses if `params` is given, and else resizes. Returns the number of cells. */
static int64_t compare(uint64_t *state, quern_context *context, size_t way, quern_tensor from,
                       quern_tensor to, const quern_preprocess_params *params)
{
    struct image src = random_image(state, from);
    struct image wanted = random_image(state, to);
    struct image got = random_image(state, to);
    quern_plan *plan = NULL;
    ASSERT_OK(params ? quern_plan_preprocess(alone, &from, &to, NULL, params, NULL, &plan)
                     : quern_plan_resize(alone, &from, &to, &ways[way].params, &plan));
    ASSERT_OK(quern_plan_run(plan, from.n, src.tensor.data, wanted.tensor.data));
    quern_plan_destroy(plan);
    ASSERT_OK(params
                  ? quern_preprocess_batch(context, 1, &src.tensor, &got.tensor, NULL, params, NULL)
                  : quern_resize(context, &src.tensor, &got.tensor, &ways[way].params));
    cr_assert(!memcmp(got.block.data, wanted.block.data, got.bytes),
              "way %zu, %d by %d to %d by %d", way, (int)from.h, (int)from.w, (int)to.h, (int)to.w);
    guarded_free(&src.block);
    guarded_free(&wanted.block);
    guarded_free(&got.block);
    return scheduled.cells;
}

static quern_tensor random_shape(uint64_t *state, size_t way)
{
    return (quern_tensor){.dtype = ways[way].dtype,
                          .layout = random_bits(state) % 3 ? QUERN_NHWC : QUERN_NCHW,
                          .n = random_bits(state) % 4 ? 1 : 2,
                          .c = random_bits(state) % 2 ? 1 : 3,
                          .h = random_between(state, 10, 50),
                          .w = random_between(state, 100, 500)};
}

Test(cells, of_a_resize_on_a_team)
{
    uint64_t state = 1;
    for (size_t way = 0; way < COUNT_OF(ways); way++) {
        int cut = 0;
        for (int i = 0; i < 8; i++) {
            const quern_tensor from = random_shape(&state, way);
            quern_tensor to = from;
            to.h = random_between(&state, 1, 45);
            to.w = random_between(&state, 128, 400);
            cut += compare(&state, team, way, from, to, NULL) > 1;
        }
        cr_expect_geq(cut, 4, "way %zu", way);
    }
}

Test(cells, share_out_padding_crops_and_patches)
{
    uint64_t state = 2;
    int cut = 0;
    for (size_t i = 0; i < 6 * (COUNT_OF(ways) - 1); i++) {
        const quern_tensor from = random_shape(&state, i / 6);
        quern_tensor to = {.dtype = QUERN_F32,
                           .layout = i % 2 ? QUERN_NHWC : QUERN_NCHW,
                           from.n,
                           from.c,
                           4 * random_between(&state, 5, 10),
                           4 * random_between(&state, 40, 90)};
        quern_preprocess_params params = {ways[i / 6].params, (quern_fit)(i % 3), .pad_value = {7}};
        if (random_bits(&state) % 3 == 0)
            params.patch_h = params.patch_w = params.merge = 2;
        cut += compare(&state, team, i / 6, from, to, &params) > 1;
    }
    cr_expect_geq(cut, 40);
}

Test(cells, of_a_long_signal_on_one_thread)
{
    uint64_t state = 3;
    int cut_down = 0;
    for (size_t i = 0; i < 2 * COUNT_OF(ways); i++) {
        const int64_t n = random_between(&state, 10000, 60000);
        const int64_t m = random_between(&state, 33000, 36000);
        const bool down = i % 6 == 1;
        quern_tensor from = {NULL, ways[i / 2].dtype, QUERN_NHWC, 1, 1 + (int64_t)i % 2, 1, .w = 1};
        quern_tensor to = from;
        *(down ? &from.h : &from.w) = n;
        *(down ? &to.h : &to.w) = m;
        const int64_t cells = compare(&state, alone, i / 2, from, to, NULL);
        cr_expect(down || cells > 1, "way %zu", i / 2);
        cut_down += down && cells > 1;
    }
    cr_expect_geq(cut_down, 1);
}

static struct task resize_small(void)
{
    static uint8_t pixels[40 * 400];
    static uint8_t out[sizeof pixels];
    const quern_tensor src = {pixels, QUERN_U8, QUERN_NHWC, 1, 1, 40, .w = 400};
    const quern_tensor dst = {out, QUERN_U8, QUERN_NHWC, 1, 1, 30, .w = 300};
    ASSERT_OK(quern_resize(team, &src, &dst, &(quern_resize_params){.antialias = 1}));
    return scheduled;
}

static void resize_in_a_task(void *task, int64_t index)
{
    if (index == 0)
        *(struct task *)task = resize_small();
}

/* The same scratch either way, so that a repeated call allocates nothing whatever the team does. */
Test(cells, are_not_for_a_busy_team)
{
    struct task busy;
    ASSERT_OK(quern_parallel_for(team, 2, resize_in_a_task, &busy));
    const struct task idle = resize_small();
    cr_expect(idle.cells > 1 && busy.cells <= 1);
    cr_expect_eq(idle.scratch_bytes, busy.scratch_bytes);
}

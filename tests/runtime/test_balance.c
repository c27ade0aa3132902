/* The initial ranges of real calls on a pretend host of 128 cores. The linker sends quern_schedule
 * through here, so the costs are the operations' own, and no pixel is touched. */
#include <sys/mman.h>

#include "parallel/harness.h"
#include "runtime/partition.h"

enum { CORES = 128, BATCH = 48 };

static quern_context *context;
static int threads;
static int64_t initial_costs[CORES]; /* in cycles, with the cost of each start */

static void set_up(void)
{
    clear_environment();
    setenv("HWLOC_SYNTHETIC", BIG_HOST, 1);
    context = make_context((quern_config){.threads = CORES});
    quern_host host;
    ASSERT_OK(quern_context_host(context, &host));
    cr_assert_eq(host.cores, CORES);
}

TestSuite(balance, .init = set_up);

static void add_cost(const void *tasks, const struct task_range *range)
{
    const struct task *task = &((const struct task *)tasks)[range->task];
    const int64_t cell_rows = task->rows / max64(task->cells, 1);
    const int64_t starts = (range->end - 1) / cell_rows - range->begin / cell_rows + 1;
    *(int64_t *)range->scratch +=
        starts * task->start_cost + (range->end - range->begin) * task->row_cost;
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the name is the linker's. */
__typeof__(quern_schedule) __wrap_quern_schedule;

quern_status __wrap_quern_schedule(quern_context *used, struct task *tasks, size_t count,
                                   range_fn *run, const void *job)
{
    (void)run, (void)job;
    quern_config config;
    ASSERT_OK(quern_context_config(used, &config));
    struct totals totals = quern_job_totals(tasks, count);
    threads = quern_job_threads(&config, &totals, count);
    struct partition partition = {.tasks = tasks, .count = count, .run = add_cost, .job = tasks};
    struct loop loop = quern_partition_loop(&partition, &config, &totals, threads);
    struct steps initial = {0};
    for (int rank = 0; rank < threads; rank++) {
        initial = (struct steps){initial.end, initial_range_end(&loop, rank, threads, initial.end)};
        initial_costs[rank] = 0;
        loop.body(loop.argument, initial, &(struct loop_local){.scratch = &initial_costs[rank]});
    }
    return QUERN_OK;
}
/* NOLINTEND(bugprone-reserved-identifier) */

static void expect_balance(const char *what, int fewest_threads)
{
    int64_t sum = 0;
    int64_t most = 0;
    for (int rank = 0; rank < threads; rank++) {
        sum += initial_costs[rank];
        most = max64(most, initial_costs[rank]);
    }
    double excess = (double)most * threads / (double)sum - 1;
    cr_expect(sum > 0 && excess <= 0.15, "%s: a task range is %.1f%% above the mean", what,
              100 * excess);
    cr_expect_geq(threads, fewest_threads, "%s: only %d threads", what, threads);
}

static quern_tensor unreadable_image(quern_layout layout, int64_t h, int64_t w)
{
    void *data = mmap(NULL, (size_t)(12 * h * w), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    cr_assert_neq(data, MAP_FAILED);
    return (quern_tensor){data, QUERN_U8, layout, .n = 1, .c = 3, .h = h, .w = w};
}

Test(balance, one_4k_image)
{
    static const struct {
        const char *name;
        int64_t src_h, src_w, dst_h, dst_w;
        int threads; /* at least; the smallest output has fewer grains than there are cores */
    } cases[] = {{"4K to 1080p", 2160, 3840, 1080, 1920, 115},
                 {"4K to 640", 2160, 3840, 640, 640, 64},
                 {"1080p to 4K", 1080, 1920, 2160, 3840, 115}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        for (quern_layout layout = QUERN_NCHW; layout <= QUERN_NHWC; layout++) {
            quern_tensor src = unreadable_image(layout, cases[i].src_h, cases[i].src_w);
            quern_tensor dst = unreadable_image(layout, cases[i].dst_h, cases[i].dst_w);
            quern_plan *plan = NULL;
            ASSERT_OK(quern_plan_resize(context, &src, &dst, NULL, &plan));
            ASSERT_OK(quern_plan_run(plan, 1, src.data, dst.data));
            quern_plan_destroy(plan);
            expect_balance(cases[i].name, cases[i].threads);
        }
    }
}

static const struct {
    const char *name;
    quern_resize_params params;
} arithmetics[] = {
    {"two taps", {0}},
    {"OpenCV's two taps", {.compat = QUERN_COMPAT_OPENCV}},
    {"antialiased", {.antialias = 1}},
    {"Pillow's bicubic", {QUERN_BICUBIC, .compat = QUERN_COMPAT_PILLOW}},
    {"Pillow's Lanczos", {QUERN_LANCZOS3, .compat = QUERN_COMPAT_PILLOW}},
    {"PyTorch's bicubic", {QUERN_BICUBIC, .compat = QUERN_COMPAT_PYTORCH, .antialias = 1}}};

Test(balance, one_4k_image_without_a_plan)
{
    static const int64_t sizes[][4] = {
        {2160, 3840, 1080, 1920}, {2160, 3840, 640, 640}, {1080, 1920, 2160, 3840}};
    for (size_t i = 0; i < COUNT_OF(arithmetics) * COUNT_OF(sizes); i++) {
        const int64_t *size = sizes[i % COUNT_OF(sizes)];
        const char *name = arithmetics[i / COUNT_OF(sizes)].name;
        quern_preprocess_params params = {.resize = arithmetics[i / COUNT_OF(sizes)].params};
        for (quern_layout layout = QUERN_NCHW; layout <= QUERN_NHWC; layout++) {
            quern_tensor src = unreadable_image(layout, size[0], size[1]);
            quern_tensor dst = unreadable_image(layout, size[2], size[3]);
            ASSERT_OK(quern_resize(context, &src, &dst, &params.resize));
            expect_balance(name, 96);
            dst.dtype = QUERN_F32;
            dst.layout = QUERN_NCHW;
            ASSERT_OK(quern_preprocess(context, 1, &src, &dst, &params, NULL));
            expect_balance(name, 96);
        }
    }
}

Test(balance, one_row_without_a_plan)
{
    quern_tensor src = unreadable_image(QUERN_NHWC, 1, 4410000);
    quern_tensor dst = unreadable_image(QUERN_NHWC, 1, 1600000);
    for (size_t i = 0; i < COUNT_OF(arithmetics); i++) {
        ASSERT_OK(quern_resize(context, &src, &dst, &arithmetics[i].params));
        expect_balance(arithmetics[i].name, 96);
    }
}

/* Thumbnails among photographs, to one size and to sizes of their own. */
Test(balance, a_ragged_batch)
{
    for (uint64_t seed = 0; seed < 12; seed++) {
        uint64_t state = seed;
        quern_tensor srcs[BATCH];
        quern_tensor dsts[BATCH];
        for (int i = 0; i < BATCH; i++) {
            int64_t largest = i % 3 ? 500 : 4000;
            int64_t h = random_between(&state, 32, largest);
            int64_t w = random_between(&state, 32, largest);
            srcs[i] = unreadable_image(QUERN_NHWC, h, w);
            dsts[i] = unreadable_image(QUERN_NHWC, seed % 2 ? h / 2 : 224, seed % 2 ? w / 2 : 224);
        }
        quern_resize_params params = {.antialias = seed % 4 >= 2};
        ASSERT_OK(quern_resize_batch(context, BATCH, srcs, dsts, &params));
        expect_balance(params.antialias ? "an antialiased batch" : "a batch", CORES * 9 / 10);
    }
}

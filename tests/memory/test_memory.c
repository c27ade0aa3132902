/* How each public call uses memory, and what it does when there is none. */
#include <inttypes.h>

#include "memory/ledger.h"
#include "parallel/harness.h"
#include "resample/arrays.h"

enum { MAX_IMAGES = 400, PARTS = 3 };

enum operation {
    RESIZE,
    RESIZE_BATCH,
    PREPROCESS,
    UNFOLD,
    PLAN_RESIZE,
    PLAN_UNFOLD,
    PLAN_FOLD,
    PLAN_PREPROCESS
};

struct job {
    enum operation operation;
    quern_filter filter;
    quern_layout layout;
    bool in_parts;
    struct held src, dst;
};

static const struct job jobs[] = {
    {.operation = RESIZE, .filter = QUERN_BILINEAR, .layout = QUERN_NHWC},
    {.operation = RESIZE, .filter = QUERN_LANCZOS3, .layout = QUERN_NCHW},
    {.operation = RESIZE_BATCH, .filter = QUERN_NEAREST, .layout = QUERN_NCHW},
    {.operation = PREPROCESS, .filter = QUERN_BICUBIC, .layout = QUERN_NHWC},
    {.operation = UNFOLD, .layout = QUERN_NCHW},
    {.operation = UNFOLD, .layout = QUERN_NHWC},
    {.operation = PLAN_RESIZE, .filter = QUERN_BILINEAR, .layout = QUERN_NCHW},
    {.operation = PLAN_RESIZE, .filter = QUERN_BOX, .layout = QUERN_NHWC},
    {.operation = PLAN_RESIZE, .filter = QUERN_BICUBIC, .layout = QUERN_NHWC, .in_parts = true},
    {.operation = PLAN_PREPROCESS, .filter = QUERN_BICUBIC, .layout = QUERN_NHWC},
    {.operation = PLAN_PREPROCESS, .layout = QUERN_NCHW, .in_parts = true},
    {.operation = PLAN_UNFOLD, .layout = QUERN_NCHW},
    {.operation = PLAN_UNFOLD, .layout = QUERN_NHWC, .in_parts = true},
    {.operation = PLAN_FOLD, .layout = QUERN_NCHW},
};

static const quern_unfold_params windows = {
    .kernel_h = 2, .kernel_w = 3, .stride_h = 2, .stride_w = 2, .pad_left = 1};

static struct job prepare_fold(struct job job, quern_tensor shape)
{
    shape.dtype = QUERN_F32;
    job.dst = hold(&shape, job.layout, DENSE, 0);
    ASSERT_OK(quern_unfold_shape(&job.dst.tensor, &windows, &shape));
    quern_tensor values = random_array(&shape, ORDINARY, 1);
    job.src = hold(&values, job.layout, DENSE, 0);
    free(values.data);
    return job;
}

static struct job prepare(struct job job, int64_t n, int64_t side)
{
    quern_tensor shape = {
        .dtype = QUERN_U8, .layout = job.layout, .n = n, .c = 3, .h = side, .w = side};
    if (job.operation == PLAN_FOLD)
        return prepare_fold(job, shape);
    quern_tensor values = random_array(&shape, ORDINARY, 1);
    job.src = hold(&values, job.layout, DENSE, 0);
    free(values.data);
    shape.h = shape.w = side * 2 / 3;
    if (job.operation == UNFOLD || job.operation == PLAN_UNFOLD)
        ASSERT_OK(quern_unfold_shape(&job.src.tensor, &windows, &shape));
    job.dst = hold(&shape, job.layout, DENSE, 0);
    return job;
}

static quern_tensor finish(struct job *job)
{
    release(&job->src);
    return collect(&job->dst);
}

static quern_status make_plan(quern_context *context, const struct job *job, quern_plan **plan)
{
    quern_resize_params params = {.filter = job->filter};
    if (job->operation == PLAN_PREPROCESS)
        return quern_plan_preprocess(context, &job->src.tensor, &job->dst.tensor, NULL,
                                     &(quern_preprocess_params){.resize = params}, NULL, plan);
    if (job->operation == PLAN_FOLD)
        return quern_plan_fold(context, &job->src.tensor, &job->dst.tensor, &windows, plan);
    return job->operation == PLAN_RESIZE
               ? quern_plan_resize(context, &job->src.tensor, &job->dst.tensor, &params, plan)
               : quern_plan_unfold(context, &job->src.tensor, &job->dst.tensor, &windows, plan);
}

static quern_status run_plan(const quern_plan *plan, const struct job *job, int64_t n)
{
    void *src = job->src.tensor.data;
    void *dst = job->dst.tensor.data;
    quern_status status = job->in_parts ? QUERN_OK : quern_plan_run(plan, n, src, dst);
    for (int64_t part = 0; job->in_parts && status == QUERN_OK && part < PARTS; part++)
        status = quern_plan_run_part(plan, n, src, dst, part, PARTS);
    return status;
}

static quern_status run(quern_context *context, const struct job *job)
{
    static quern_tensor srcs[MAX_IMAGES];
    static quern_tensor dsts[MAX_IMAGES];
    const quern_tensor *src = &job->src.tensor;
    const quern_tensor *dst = &job->dst.tensor;
    quern_preprocess_params params = {.resize.filter = job->filter};
    for (int64_t i = 0; i < src->n; i++) {
        srcs[i] = one_image(&job->src, i);
        dsts[i] = one_image(&job->dst, i);
    }
    switch (job->operation) {
    case RESIZE: return quern_resize(context, src, dst, &params.resize);
    case RESIZE_BATCH:
        return quern_resize_batch(context, (size_t)src->n, srcs, dsts, &params.resize);
    case PREPROCESS: return quern_preprocess(context, (size_t)src->n, srcs, dst, &params, NULL);
    case UNFOLD: return quern_unfold(context, src, dst, &windows);
    default: break;
    }
    quern_plan *plan = NULL;
    quern_status status = make_plan(context, job, &plan);
    cr_assert_eq(plan != NULL, status == QUERN_OK);
    status = plan ? run_plan(plan, job, src->n) : status;
    quern_plan_destroy(plan);
    return status;
}

static quern_status create_context(int threads, quern_context **context)
{
    quern_config config = {.threads = threads, .pinning = QUERN_PIN_NONE, .grain_size = 50};
    return quern_context_create(&config, context);
}

/* Enough images that their list does not fit on the stack. */
static struct job prepare_many(struct job job)
{
    return prepare(job, 40, 12);
}

/* A call that is refused must then succeed on the same context. Counts the refusals. */
static int fail_each_allocation(struct job kind, int threads, const quern_tensor *wanted)
{
    int refusals = 0;
    for (int64_t doomed = 1, attempts = 1; doomed <= attempts; doomed++) {
        struct job job = prepare_many(kind);
        quern_context *context = NULL;
        open_ledger(doomed);
        if (create_context(threads, &context) != QUERN_OK) {
            cr_assert(!context && strstr(quern_last_error(), "out of memory"));
            ASSERT_OK(create_context(threads, &context));
        }
        quern_status status = run(context, &job);
        if (status != QUERN_OK) {
            EXPECT_REFUSED(status, QUERN_OUT_OF_MEMORY, "out of memory");
            cr_assert(is_unwritten(&job.dst));
            ASSERT_OK(run(context, &job));
            refusals++;
        }
        quern_context_destroy(context);
        struct ledger ledger = close_ledger();
        cr_assert_eq(ledger.unfreed, 0, "operation %d leaks when allocation %" PRId64 " fails",
                     job.operation, doomed);
        attempts = ledger.attempts;
        quern_tensor got = finish(&job);
        assert_same(&got, wanted, "a shortage", "a job");
        free(got.data);
    }
    return refusals;
}

Test(memory, each_failed_allocation_is_reported_and_leaves_nothing_behind)
{
    for (size_t i = 0; i < COUNT_OF(jobs); i++) {
        struct job job = prepare_many(jobs[i]);
        ASSERT_OK(run(NULL, &job)); /* which also loads the topology, kept for good */
        quern_tensor wanted = finish(&job);
        for (int threads = 1; threads <= 3; threads += 2)
            cr_expect_geq(fail_each_allocation(jobs[i], threads, &wanted),
                          jobs[i].operation < PLAN_RESIZE ? 1 : 2, "job %zu", i);
        free(wanted.data);
    }
}

Test(memory, a_default_context_that_could_not_be_made_is_tried_again)
{
    struct job job = prepare_many(jobs[0]);
    open_ledger(1);
    EXPECT_REFUSED(run(NULL, &job), QUERN_OUT_OF_MEMORY, "out of memory");
    close_ledger();
    cr_expect(is_unwritten(&job.dst));
    ASSERT_OK(run(NULL, &job));
    free(finish(&job).data);
}

Test(memory, a_warm_plan_allocates_nothing_for_any_batch)
{
    for (size_t i = 0; i < 2 * COUNT_OF(jobs); i++) {
        if (jobs[i / 2].operation < PLAN_RESIZE)
            continue;
        struct job job = prepare_many(jobs[i / 2]);
        quern_context *context = NULL;
        quern_plan *plan = NULL;
        int threads = i % 2 ? 3 : 1;
        ASSERT_OK(create_context(threads, &context));
        cr_assert(gather(context, threads, NULL, NULL)); /* a team starts behind its first caller */
        ASSERT_OK(make_plan(context, &job, &plan));
        open_ledger(0);
        ASSERT_OK(run_plan(plan, &job, 1));
        int64_t warming = read_ledger().attempts;
        for (int64_t n = 0; n <= job.src.tensor.n; n++)
            ASSERT_OK(run_plan(plan, &job, n));
        cr_expect(close_ledger().attempts == warming && warming > 0, "job %zu", i / 2);
        quern_plan_destroy(plan);
        quern_context_destroy(context);
        free(finish(&job).data);
    }
}

Test(memory, a_warm_unfold_allocates_nothing)
{
    for (quern_layout layout = QUERN_NCHW; layout <= QUERN_NHWC; layout++) {
        struct job job = prepare_many((struct job){.operation = UNFOLD, .layout = layout});
        quern_context *context = NULL;
        ASSERT_OK(create_context(1, &context));
        ASSERT_OK(run(context, &job));
        open_ledger(0);
        ASSERT_OK(run(context, &job));
        cr_expect_eq(close_ledger().attempts, 0);
        quern_context_destroy(context);
        free(finish(&job).data);
    }
}

static int64_t bytes_allocated(struct job kind, int64_t n, int64_t side)
{
    struct job job = prepare(kind, n, side);
    quern_context *context = NULL;
    ASSERT_OK(create_context(1, &context));
    open_ledger(0);
    ASSERT_OK(run(context, &job));
    int64_t bytes = close_ledger().bytes;
    quern_context_destroy(context);
    release(&job.src);
    release(&job.dst);
    return bytes;
}

Test(memory, grows_with_the_sides_and_not_with_the_area_or_the_batch)
{
    const int64_t entry_bytes = 128; /* an image's place in the list of work */
    for (size_t i = 0; i < COUNT_OF(jobs); i++) {
        cr_expect_leq(bytes_allocated(jobs[i], MAX_IMAGES, 30),
                      bytes_allocated(jobs[i], 1, 30) + MAX_IMAGES * entry_bytes, "job %zu", i);
        cr_expect_leq(bytes_allocated(jobs[i], 1, 1200), 5 * bytes_allocated(jobs[i], 1, 300),
                      "job %zu", i);
    }
}

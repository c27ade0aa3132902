#include "unfold/oracle.h"

#include <inttypes.h>
#include <stdio.h>

#include "api/unfold.h"

enum { UNTOUCHED = 0xA5 };

struct checker checker_create(uint64_t seed)
{
    struct checker checker = {.random = seed};
    for (const struct kernels *tier = NULL; (tier = next_tier(tier)); checker.count++) {
        checker.tiers[checker.count] = tier;
        checker.contexts[checker.count] = context_of(tier);
    }
    return checker;
}

void checker_destroy(struct checker *checker)
{
    contexts_destroy(checker->contexts, checker->count);
}

quern_unfold_params square_params(int64_t kernel, int64_t stride, int64_t dilation, int64_t pad)
{
    return (quern_unfold_params){kernel, kernel, stride, stride, dilation, dilation,
                                 pad,    pad,    pad,    pad,    {0}};
}

static int64_t size_of(const quern_tensor *tensor)
{
    return quern_dtype_info(tensor->dtype)->size;
}

static int64_t offset_of(const quern_tensor *t, int64_t n, int64_t c, int64_t y, int64_t x)
{
    int64_t row = n * t->image_stride + y * t->row_stride;
    if (t->layout == QUERN_NCHW)
        return row + c * t->plane_stride + x * size_of(t);
    return row + x * t->pixel_stride + c * size_of(t);
}

/* Fills in every stride, and returns the bytes from the first element to the end of the last. */
static size_t lay_out(quern_tensor *t, enum spacing spacing, uint64_t *random)
{
    bool planar = t->layout == QUERN_NCHW;
    int64_t *strides[] = {planar ? &t->row_stride : &t->pixel_stride,
                          planar ? &t->plane_stride : &t->row_stride, &t->image_stride};
    int64_t counts[] = {planar ? t->h : t->w, planar ? t->c : t->h, t->n};
    int64_t span = (planar ? t->w : t->c) * size_of(t);
    int64_t first = spacing == SHUFFLED ? random_between(random, 1, 2) : 0;
    for (int64_t i = first; i < first + 3; i++) {
        if ((spacing == GAPS || spacing == SHUFFLED) && random_bits(random) % 2)
            span += random_between(random, 1, 5) * size_of(t);
        bool enormous = spacing == ENORMOUS && counts[i % 3] == 1;
        *strides[i % 3] = enormous ? INT64_MAX / 8 * 8 : span;
        span *= counts[i % 3];
    }
    return (size_t)(offset_of(t, t->n - 1, t->c - 1, t->h - 1, t->w - 1) + size_of(t));
}

static void unfold_channel(const quern_tensor *src, const quern_tensor *dst,
                           const quern_unfold_params *p, int64_t n, int64_t channel)
{
    int64_t taps = p->kernel_h * p->kernel_w;
    int64_t c = src->layout == QUERN_NCHW ? channel / taps : channel % src->c;
    int64_t tap = src->layout == QUERN_NCHW ? channel % taps : channel / src->c;
    int64_t padding = src->zero_point;
    for (int64_t oy = 0; oy < dst->h; oy++) {
        for (int64_t ox = 0; ox < dst->w; ox++) {
            int64_t y = oy * p->stride_h + tap / p->kernel_w * p->dilation_h - p->pad_top;
            int64_t x = ox * p->stride_w + tap % p->kernel_w * p->dilation_w - p->pad_left;
            const void *value = &padding;
            if (y >= 0 && y < src->h && x >= 0 && x < src->w)
                value = (const uint8_t *)src->data + offset_of(src, n, c, y, x);
            memcpy((uint8_t *)dst->data + offset_of(dst, n, channel, oy, ox), value,
                   (size_t)size_of(src));
        }
    }
}

static const char *describe(const struct unfold_case *c)
{
    static char text[512];
    const quern_unfold_params *p = &c->params;
    (void)snprintf(text, sizeof text,
                   "%s %" PRId64 "x%" PRId64 "x%" PRId64 "x%" PRId64
                   ", layout %d to %d, spacing %d to %d, kernel %" PRId64 ",%" PRId64
                   " stride %" PRId64 ",%" PRId64 " dilation %" PRId64 ",%" PRId64 " pads %" PRId64
                   ",%" PRId64 ",%" PRId64 ",%" PRId64,
                   quern_dtype_info(c->src.dtype)->name, c->src.n, c->src.c, c->src.h, c->src.w,
                   c->src.layout, c->dst_layout, c->src_spacing, c->dst_spacing, p->kernel_h,
                   p->kernel_w, p->stride_h, p->stride_w, p->dilation_h, p->dilation_w, p->pad_top,
                   p->pad_left, p->pad_bottom, p->pad_right);
    return text;
}

/* Later parts go first, so that one that spills into the next is caught. */
static void run_in_parts(const struct plan_job *job, int64_t parts)
{
    for (int64_t part = parts - 1; part >= 0; part--)
        ASSERT_OK(quern_plan_run_part(job->plan, job->n, job->src, job->dst, part, parts));
}

/* The context lends more scratch than was asked for, which would hide an overrun. */
static void run_in_guarded_scratch(const struct plan_job *job, bool flush_with_end)
{
    const struct task *image = &job->plan->image;
    struct guarded scratch = guarded_alloc((size_t)image->scratch_bytes, flush_with_end);
    memset(scratch.data, ~UNTOUCHED, (size_t)image->scratch_bytes);
    job->plan->run(job, &(struct task_range){.end = job->n * image->rows, .scratch = scratch.data});
    guarded_free(&scratch);
}

static const struct copy_kernels *counted;
static int64_t (*counts)[9];

#define DEFINE_COUNTER(kernel, type, loop, size)                                                   \
    static void count_##kernel(uint8_t *to, const uint8_t *from, const struct type *shape)         \
    {                                                                                              \
        counts[loop][size]++;                                                                      \
        counted->kernel(to, from, shape);                                                          \
    }

DEFINE_COUNTER(copy_runs, runs, shape->loop, 0)
DEFINE_COUNTER(copy_shifted, shifts, shape->loop, 0)
DEFINE_COUNTER(subsample, subsampling, shape->loop, shape->element_size)
DEFINE_COUNTER(transpose, transposition, shape->loop, shape->element_size)
DEFINE_COUNTER(shuffle_merge, shuffle_merge, SHUFFLE_AND_MERGE, 0)

static void count_loops(struct unfolder *unfolder, int64_t (*runs)[9])
{
    static struct copy_kernels counting;
    counted = unfolder->kernels;
    counts = runs;
    counting = *counted;
    counting.copy_runs = count_copy_runs;
    counting.copy_shifted = count_copy_shifted;
    counting.subsample = count_subsample;
    counting.transpose = count_transpose;
    counting.shuffle_merge = count_shuffle_merge;
    unfolder->kernels = &counting;
}

const char *check_unfold(struct checker *checker, const struct unfold_case *c)
{
    uint64_t *random = &checker->random;
    quern_tensor src = c->src;
    quern_tensor dst;
    ASSERT_OK(quern_unfold_shape(&src, &c->params, &dst));
    dst.layout = c->dst_layout;
    size_t src_bytes = lay_out(&src, c->src_spacing, random);
    size_t dst_bytes = lay_out(&dst, c->dst_spacing, random);
    struct guarded input = guarded_alloc(src_bytes, random_bits(random) % 4);
    struct guarded output = guarded_alloc(dst_bytes, random_bits(random) % 4);
    struct guarded expected = guarded_alloc(dst_bytes, false);
    random_bytes(random, input.data, src_bytes);
    src.data = input.data;
    dst.data = memset(expected.data, UNTOUCHED, dst_bytes);
    for (int64_t i = 0; i < dst.n * dst.c; i++)
        unfold_channel(&src, &dst, &c->params, i / dst.c, i % dst.c);

    static char driver[256];
    for (int i = 0; i < checker->count; i++) {
        quern_plan *plan = NULL;
        ASSERT_OK(quern_plan_unfold(checker->contexts[i], &src, &dst, &c->params, &plan));
        struct unfolder *unfolder = &((struct unfold_plan *)plan)->unfolder;
        plan->operation->name_kernels(plan, driver, sizeof driver);
        /* A tier runs even what it would hand over, which the narrower one runs in its turn. */
        unfolder->kernels = &checker->tiers[i]->copy;
        count_loops(unfolder, checker->runs[i]);
        if (c->stream)
            unfolder->cached_images = 0;
        memset(output.data, UNTOUCHED, dst_bytes);
        struct plan_job job = {plan, src.n, src.data, output.data};
        switch (random_bits(random) % 4) {
        case 0: ASSERT_OK(quern_plan_run(plan, job.n, job.src, job.dst)); break;
        case 1: run_in_parts(&job, random_between(random, 2, 7)); break;
        default: run_in_guarded_scratch(&job, random_bits(random) % 2); break;
        }
        cr_assert(!memcmp(output.data, expected.data, dst_bytes), "%s, %s: %s",
                  checker->tiers[i]->name, driver, describe(c));
        quern_plan_destroy(plan);
    }
    guarded_free(&input);
    guarded_free(&output);
    guarded_free(&expected);
    return driver;
}

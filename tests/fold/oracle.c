#include "fold/oracle.h"

#include <inttypes.h>
#include <stdio.h>

#include "runtime/plan.h"
#include "simd/tiers.h"

static void add_tap(double *sums, const quern_tensor *windows, const quern_tensor *dst,
                    const quern_unfold_params *p, int64_t tap)
{
    const int64_t taps = p->kernel_h * p->kernel_w;
    for (int64_t window = 0; window < windows->n * windows->h * windows->w; window++) {
        int64_t n = window / windows->w / windows->h;
        int64_t y = window / windows->w % windows->h * p->stride_h - p->pad_top +
                    tap / p->kernel_w * p->dilation_h;
        int64_t x =
            window % windows->w * p->stride_w - p->pad_left + tap % p->kernel_w * p->dilation_w;
        if (y < 0 || y >= dst->h || x < 0 || x >= dst->w)
            continue;
        double *pixel = sums + ((n * dst->h + y) * dst->w + x) * dst->c;
        for (int64_t c = 0; c < dst->c; c++) {
            int64_t channel = dst->layout == QUERN_NCHW ? c * taps + tap : tap * dst->c + c;
            double term = value_at(windows, window * windows->c + channel);
            pixel[c] = dst->dtype == QUERN_F64 ? pixel[c] + term : (float)pixel[c] + (float)term;
        }
    }
}

quern_tensor plain_fold(const quern_tensor *windows, const quern_tensor *dst,
                        const quern_unfold_params *params)
{
    quern_tensor array = new_array(dst);
    double *sums = calloc((size_t)element_count(dst), sizeof *sums);
    cr_assert_not_null(sums);
    for (int64_t tap = 0; tap < params->kernel_h * params->kernel_w; tap++)
        add_tap(sums, windows, dst, params, tap);
    for (int64_t i = 0; i < element_count(dst); i++)
        quern_store_element(dst->dtype, (uint8_t *)array.data + i * item_bytes(dst->dtype),
                            sums[i]);
    free(sums);
    return array;
}

static const char *describe(const struct fold_case *c, const char *driver)
{
    static char text[768];
    const quern_unfold_params *p = &c->params;
    (void)snprintf(text, sizeof text,
                   "%s: %s %" PRId64 "x%" PRId64 "x%" PRId64 "x%" PRId64
                   ", layout %d to %d, spacing %d to %d, kernel %" PRId64 ",%" PRId64
                   " stride %" PRId64 ",%" PRId64 " dilation %" PRId64 ",%" PRId64 " pads %" PRId64
                   ",%" PRId64 ",%" PRId64 ",%" PRId64,
                   driver, quern_dtype_info(c->dst.dtype)->name, c->dst.n, c->dst.c, c->dst.h,
                   c->dst.w, c->src_layout, c->dst.layout, c->src_spacing, c->dst_spacing,
                   p->kernel_h, p->kernel_w, p->stride_h, p->stride_w, p->dilation_h, p->dilation_w,
                   p->pad_top, p->pad_left, p->pad_bottom, p->pad_right);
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
    memset(scratch.data, 0xFF, (size_t)image->scratch_bytes);
    job->plan->run(job, &(struct task_range){.end = job->n * image->rows, .scratch = scratch.data});
    guarded_free(&scratch);
}

static void run_somehow(quern_context *context, const quern_tensor *src, const quern_tensor *dst,
                        const quern_unfold_params *params, char driver[64], uint64_t *random)
{
    quern_plan *plan = NULL;
    ASSERT_OK(quern_plan_fold(context, src, dst, params, &plan));
    plan->operation->name_kernels(plan, driver, 64);
    struct plan_job job = {plan, src->n, src->data, dst->data};
    switch (random_bits(random) % 4) {
    case 0: ASSERT_OK(quern_fold(context, src, dst, params)); break;
    case 1: run_in_parts(&job, random_between(random, 1, 7)); break;
    default: run_in_guarded_scratch(&job, random_bits(random) % 2); break;
    }
    quern_plan_destroy(plan);
}

const char *check_fold(const struct fold_case *c, uint64_t *random)
{
    static char driver[64];
    quern_tensor shape;
    ASSERT_OK(quern_unfold_shape(&c->dst, &c->params, &shape));
    quern_tensor windows = random_array(&shape, c->content, random_bits(random));
    quern_tensor wanted = plain_fold(&windows, &c->dst, &c->params);
    struct held src = hold(&windows, c->src_layout, c->src_spacing, random_bits(random));
    for (const struct kernels *tier = NULL; (tier = next_tier(tier));) {
        quern_context *context = context_of(tier);
        struct held dst = hold(&c->dst, c->dst.layout, c->dst_spacing, random_bits(random));
        run_somehow(context, &src.tensor, &dst.tensor, &c->params, driver, random);
        quern_tensor got = collect(&dst);
        assert_same(&got, &wanted, tier->name, describe(c, driver));
        free(got.data);
        quern_context_destroy(context);
    }
    release(&src);
    free(windows.data);
    free(wanted.data);
    return driver;
}

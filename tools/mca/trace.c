/* `mca_trace TIER...` runs each case on each tier, and prints "case<TAB>tier<TAB>name<TAB>outputs"
 * for it. The emulator that runs this logs the instructions from start_trace() to stop_trace(). */
#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "cases.h"
#include "runtime/context_state.h"
#include "simd/kernels.h"

enum { TENSOR_BYTES = 1 << 20 };

/* What makes Bochs run its next commands. qemu logs everything. */
#if defined(__x86_64__)
#define BREAKPOINT "xchg %%bx, %%bx"
#else
#define BREAKPOINT ""
#endif

/* The comments keep the compiler from merging the two. */
__attribute__((noinline)) static void start_trace(void)
{
    __asm__ volatile(BREAKPOINT "/* start */" : : : "memory");
}

__attribute__((noinline)) static void stop_trace(void)
{
    __asm__ volatile(BREAKPOINT "/* stop */" : : : "memory");
}

static void check(quern_status status, const char *subject)
{
    if (status != QUERN_OK)
        errx(1, "%s: %s", subject, quern_last_error());
}

static void trace_case(quern_context *context, struct mca_case job)
{
    static _Alignas(CACHE_LINE) uint8_t input[TENSOR_BYTES];
    static _Alignas(CACHE_LINE) uint8_t output[TENSOR_BYTES];
    quern_plan *plan = NULL;
    if (job.operation == UNFOLD) {
        quern_layout layout = job.dst.layout;
        check(quern_unfold_shape(&job.src, &job.unfold, &job.dst), job.name);
        job.dst.layout = layout;
        check(quern_plan_unfold(context, &job.src, &job.dst, &job.unfold, &plan), job.name);
    } else if (job.operation == RESIZE) {
        check(quern_plan_resize(context, &job.src, &job.dst, &job.resize, &plan), job.name);
    }
    job.src.data = input;
    job.dst.data = output;
    const quern_preprocess_params normalized = {.pixel_scale = 1 / 255.0,
                                                .mean = {0.485F, 0.456F, 0.406F},
                                                .std = {0.229F, 0.224F, 0.225F}};
    start_trace();
    quern_status status = plan
                              ? quern_plan_run(plan, 1, input, output)
                              : quern_preprocess(context, 1, &job.src, &job.dst, &normalized, NULL);
    stop_trace();
    check(status, job.name);
    printf("case\t%s\t%s\t%" PRId64 "\n", context->kernels->name, job.name,
           job.dst.c * job.dst.h * job.dst.w);
    quern_plan_destroy(plan);
}

static const struct kernels *tier_named(const char *name)
{
    for (enum tier tier = TIER_SCALAR; tier < TIER_COUNT; tier++) {
        const struct kernels *kernels = quern_kernels_of_tier(tier);
        if (kernels && strcmp(kernels->name, name) == 0)
            return kernels;
    }
    errx(1, "this CPU has no tier \"%s\"", name);
}

int main(int argc, char **argv)
{
    quern_context *context = NULL;
    check(quern_context_create(&(quern_config){.threads = 1}, &context), "context");
    for (int tier = 1; tier < argc; tier++) {
        context->kernels = tier_named(argv[tier]);
        for (size_t i = 0; i < mca_case_count; i++)
            trace_case(context, mca_cases[i]);
    }
    quern_context_destroy(context);
    return 0;
}

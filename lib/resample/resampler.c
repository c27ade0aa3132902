#include "resample/resampler.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/status.h"
#include "runtime/context.h"

/* Plain C is about this many times slower than the vector kernels that costs are counted for. */
enum { SCALAR_SLOWDOWN = 40 };

static void reserve_tables(struct resampler *resampler, struct arena *tables)
{
    (resampler->convolves ? quern_convolution_reserve : quern_two_tap_reserve)(resampler, tables);
}

static bool only_copies(const struct resampler *resampler)
{
    const struct interpolation *interpolation = &resampler->interpolation;
    bool unscaled = resampler->y.zoom == 0 && resampler->x.zoom == 0;
    return resampler->y.n == resampler->y.m && resampler->x.n == resampler->x.m &&
           (interpolation->arithmetic->traits & COPIES ||
            (interpolation->params.compat == QUERN_COMPAT_NONE && unscaled));
}

quern_status quern_resampler_init(struct resampler *resampler, const struct kernels *kernels,
                                  const struct interpolation *interpolation, const struct view *src,
                                  int64_t h, int64_t w, struct rectangle wanted)
{
    const quern_resize_params *params = &interpolation->params;
    bool constant = params->border == QUERN_BORDER_CONSTANT;
    *resampler = (struct resampler){
        .kernels = kernels,
        .interpolation = *interpolation,
        .src = *src,
        .y = {src->h, h, wanted.top, wanted.h, params->coords, params->scale_h, constant, true, w},
        .x = {src->w, w, wanted.left, wanted.w, params->coords, params->scale_w, constant, false,
              h},
        .row = {.row_elements = wanted.w * src->channels},
    };
    bool copies = only_copies(resampler);
    if (copies && interpolation->requantizes && params->compat != QUERN_COMPAT_NONE)
        return FAIL(QUERN_UNSUPPORTED,
                    "h and w are unchanged (%" PRId64 " and %" PRId64 "), where compat %s copies "
                    "and cannot requantize; the scale and zero_point must be unchanged too",
                    h, w, quern_compat_name(params->compat));
    resampler->convolves = !copies && !interpolation->arithmetic->place;
    if (resampler->convolves)
        quern_convolution_choose(resampler);
    else
        quern_two_tap_choose(resampler, copies);
    struct arena tables = {0};
    reserve_tables(resampler, &tables);
    resampler->table_bytes = tables.used;
    if (kernels->isa == QUERN_ISA_SCALAR) {
        resampler->row.row_cost = saturating_mul(resampler->row.row_cost, SCALAR_SLOWDOWN);
        resampler->row.start_cost = saturating_mul(resampler->row.start_cost, SCALAR_SLOWDOWN);
    }
    return QUERN_OK;
}

void quern_resampler_build(struct resampler *resampler, void *tables)
{
    reserve_tables(resampler, &(struct arena){.memory = tables});
    (resampler->convolves ? quern_convolution_fill : quern_two_tap_fill)(resampler);
}

void quern_resampler_run(const struct resampler *resampler, const struct stint *stint)
{
    (resampler->convolves ? quern_convolution_run : quern_two_tap_run)(resampler, stint);
}

void quern_resampler_add_tables(const struct resampler *resampler, int64_t header_bytes,
                                struct task *task)
{
    task->start_cost = saturating_add(task->start_cost, resampler->table_cost);
    task->scratch_bytes =
        saturating_add(task->scratch_bytes, saturating_add(header_bytes, resampler->table_bytes));
}

static const char *path_name(const struct resampler *resampler)
{
    if (resampler->convolves)
        return resampler->convolution.horizontal_first ? "convolution across, then down"
                                                       : "convolution down, then across";
    if (!resampler->two_tap.columns.tier)
        return "two taps in plain C";
    return resampler->two_tap.columns.tier == &resampler->kernels->two_tap
               ? "two taps"
               : "two taps at half width";
}

void quern_resampler_name(const struct resampler *resampler, char *text, size_t size)
{
    (void)snprintf(text, size, "resize %s %s, compat %s (%s)",
                   quern_dtype_info(resampler->src.dtype)->name,
                   quern_filter_name(resampler->interpolation.params.filter),
                   quern_compat_name(resampler->interpolation.params.compat), path_name(resampler));
}

void quern_resampler_log(const struct resampler *resampler, const quern_context *context,
                         const struct task *task)
{
    char name[128];
    if (!quern_context_is_verbose(context))
        return;
    quern_resampler_name(resampler, name, sizeof name);
    quern_schedule_log(context, name, task);
}

#include "resample/resampler.h"

#include <stdio.h>

#include "base/status.h"

/* Plain C is about this many times slower than the vector kernels that costs are counted for. */
enum { SCALAR_SLOWDOWN = 40 };

quern_status quern_resampler_init(struct resampler *resampler, const struct kernels *kernels,
                                  const struct interpolation *interpolation, const struct view *src, int64_t h,
                                  int64_t w, struct rectangle wanted)
{
    resampler->kernels = kernels;
    resampler->interpolation = *interpolation;
    resampler->result = *src;
    quern_source_init(&resampler->source, &kernels->pixels, src, interpolation->params.border_value);
    TRY(quern_map_axes(interpolation, src, h, w, wanted, &resampler->geometry));
    bool convolves = interpolation->arithmetic->window && !resampler->geometry.copies;
    resampler->driver = convolves ? &quern_convolution_driver : &quern_two_tap_driver;
    struct arena scratch = {0};
    arena_take(&scratch, 1, sizeof(struct carry));
    TRY(resampler->driver->describe(resampler, &scratch));
    resampler->scratch_bytes = scratch.used;
    if (kernels->isa == QUERN_ISA_SCALAR) {
        resampler->row_cost = saturating_mul(resampler->row_cost, SCALAR_SLOWDOWN);
        resampler->start_cost = saturating_mul(resampler->start_cost, SCALAR_SLOWDOWN);
    }
    return QUERN_OK;
}

void quern_resampler_name(const struct resampler *resampler, char *text, size_t size)
{
    const quern_resize_params *params = &resampler->interpolation.params;
    char kernels[128];
    resampler->driver->name(resampler, kernels, sizeof kernels);
    (void)snprintf(text, size, "resize %s %s, compat %s: %s rows, %s",
                   quern_dtype_info(resampler->source.stored.dtype)->name, quern_filter_traits(params->filter)->name,
                   quern_framework(params->compat)->name, resampler->source.staged ? "staged" : "direct", kernels);
}

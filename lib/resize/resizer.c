#include "resize/resizer.h"

#include <inttypes.h>
#include <stdio.h>

#include "context.h"
#include "status.h"

/* Plain C is about this many times slower than the vector kernels that costs are counted for. */
enum { SCALAR_SLOWDOWN = 40 };

static void reserve_tables(struct resizer *resizer, struct arena *tables)
{
    (resizer->convolves ? quern_convolution_reserve : quern_two_tap_reserve)(resizer, tables);
}

static bool only_copies(const struct resizer *resizer)
{
    const struct method *method = &resizer->method;
    bool unscaled = resizer->y.zoom == 0 && resizer->x.zoom == 0;
    return resizer->y.n == resizer->y.m && resizer->x.n == resizer->x.m &&
           (method->arithmetic->traits & COPIES ||
            (method->params.compat == QUERN_COMPAT_NONE && unscaled));
}

quern_status quern_resizer_init(struct resizer *resizer, const struct kernels *kernels,
                                const struct method *method, const struct view *src, int64_t h,
                                int64_t w, struct rectangle wanted)
{
    const quern_resize_params *params = &method->params;
    bool constant = params->border == QUERN_BORDER_CONSTANT;
    *resizer = (struct resizer){
        .kernels = kernels,
        .method = *method,
        .src = *src,
        .y = {src->h, h, wanted.top, wanted.h, params->coords, params->scale_h, constant, true, w},
        .x = {src->w, w, wanted.left, wanted.w, params->coords, params->scale_w, constant, false,
              h},
        .row = {.row_elements = wanted.w * src->lanes},
    };
    bool copies = only_copies(resizer);
    if (copies && method->requantizes && params->compat != QUERN_COMPAT_NONE)
        return FAIL(QUERN_UNSUPPORTED,
                    "h and w are unchanged (%" PRId64 " and %" PRId64 "), where compat %s copies "
                    "and cannot requantize; the scale and zero_point must be unchanged too",
                    h, w, quern_compat_name(params->compat));
    resizer->convolves = !copies && !method->arithmetic->place;
    if (resizer->convolves)
        quern_convolution_choose(resizer);
    else
        quern_two_tap_choose(resizer, copies);
    struct arena tables = {0};
    reserve_tables(resizer, &tables);
    resizer->table_bytes = tables.used;
    if (kernels->isa == QUERN_ISA_SCALAR) {
        resizer->row.row_cost = saturating_mul(resizer->row.row_cost, SCALAR_SLOWDOWN);
        resizer->row.start_cost = saturating_mul(resizer->row.start_cost, SCALAR_SLOWDOWN);
    }
    return QUERN_OK;
}

void quern_resizer_build(struct resizer *resizer, void *tables)
{
    reserve_tables(resizer, &(struct arena){.memory = tables});
    (resizer->convolves ? quern_convolution_fill : quern_two_tap_fill)(resizer);
}

void quern_resizer_run(const struct resizer *resizer, const struct stint *stint)
{
    (resizer->convolves ? quern_convolution_run : quern_two_tap_run)(resizer, stint);
}

void quern_resizer_add_tables(const struct resizer *resizer, int64_t header_bytes,
                              struct piece *piece)
{
    piece->start_cost = saturating_add(piece->start_cost, resizer->table_cost);
    piece->scratch_bytes =
        saturating_add(piece->scratch_bytes, saturating_add(header_bytes, resizer->table_bytes));
}

static const char *path_name(const struct resizer *resizer)
{
    if (resizer->convolves)
        return resizer->convolution.across_first ? "convolution across, then down"
                                                 : "convolution down, then across";
    if (!resizer->two_tap.vectorized)
        return "two taps in plain C";
    return resizer->two_tap.kernels == resizer->kernels ? "two taps" : "two taps at half width";
}

void quern_resizer_log(const struct resizer *resizer, const quern_context *context,
                       const struct piece *piece)
{
    if (!quern_context_is_verbose(context))
        return;
    char name[128];
    (void)snprintf(name, sizeof name, "resize %s %s, compat %s (%s)",
                   quern_dtype_info(resizer->src.dtype)->name,
                   quern_filter_name(resizer->method.params.filter),
                   quern_compat_name(resizer->method.params.compat), path_name(resizer));
    quern_schedule_log(context, name, piece);
}

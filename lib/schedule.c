#include "schedule.h"

#include <inttypes.h>
#include <stdio.h>

#include "context_state.h"
#include "parallel/fp_mode.h"
#include "split.h"
#include "status.h"
#include "util.h"

static void run_serially(const struct split *split, void *scratch)
{
    for (size_t i = 0; i < split->count; i++) {
        struct share share = {.piece = i, .end = split->pieces[i].rows, .scratch = scratch};
        if (share.end)
            split->run(split->job, &share);
    }
}

quern_status quern_schedule(quern_context *context, struct piece *pieces, size_t count,
                            share_fn *run, const void *job)
{
    const quern_config *config = &context->settings.config;
    struct totals totals = quern_split_totals(pieces, count);
    if (!totals.rows)
        return QUERN_OK;
    void *scratch = quern_locker_borrow(&context->lockers, totals.scratch_bytes);
    if (!scratch)
        return quern_out_of_memory("scratch", totals.scratch_bytes);
    struct split split = {.pieces = pieces, .count = count, .run = run, .job = job};
    int threads = quern_split_threads(config, &totals, count);
    fp_mode mode = quern_fp_enter();
    if (threads == 1) {
        run_serially(&split, scratch);
    } else {
        struct loop loop = quern_split_loop(&split, config, &totals, threads);
        quern_parallel_for(context->pool, &loop, scratch);
    }
    quern_fp_leave(mode);
    quern_scratch_return(scratch, totals.scratch_bytes);
    return QUERN_OK;
}

quern_status quern_schedule_part(quern_context *context, const struct piece *piece, int64_t part,
                                 int64_t parts, share_fn *run, const void *job)
{
    /* Even an empty part borrows, so that any part warms the thread for all of them. */
    struct share share = {.begin = (int64_t)((__int128)piece->rows * part / parts),
                          .end = (int64_t)((__int128)piece->rows * (part + 1) / parts),
                          .scratch = quern_locker_borrow(&context->lockers, piece->scratch_bytes)};
    if (!share.scratch)
        return quern_out_of_memory("scratch", piece->scratch_bytes);
    fp_mode mode = quern_fp_enter();
    if (share.begin < share.end)
        run(job, &share);
    quern_fp_leave(mode);
    quern_scratch_return(share.scratch, piece->scratch_bytes);
    return QUERN_OK;
}

void quern_schedule_log(const quern_context *context, const char *kernel, const struct piece *piece)
{
    if (!context->settings.verbose || !piece->rows)
        return;
    const quern_config *config = &context->settings.config;
    struct totals totals = quern_split_totals(piece, 1);
    int64_t grain_rows = ceil_div(quern_split_default_grain(&totals), piece->row_cost);
    int64_t grain =
        config->grain_size ? config->grain_size : saturating_mul(grain_rows, piece->row_elements);
    (void)fprintf(stderr,
                  "quern: kernel %s (%s), %" PRId64 " rows of %" PRId64 " elements, grain %" PRId64
                  " (%s), threads %d of %" PRId32 "\n",
                  kernel, context->kernels->name, piece->rows, piece->row_elements, grain,
                  config->grain_size ? "given" : "default", quern_split_threads(config, &totals, 1),
                  config->threads);
}

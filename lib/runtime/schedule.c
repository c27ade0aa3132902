#include "runtime/schedule.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/fp_mode.h"
#include "base/status.h"
#include "base/util.h"
#include "parallel/scratch.h"
#include "runtime/context_state.h"
#include "runtime/partition.h"

static void run_serially(const struct partition *partition, void *scratch)
{
    for (size_t i = 0; i < partition->count; i++) {
        struct task_range range = {.task = i, .end = partition->tasks[i].rows, .scratch = scratch};
        if (range.end)
            partition->run(partition->job, &range);
    }
}

quern_status quern_schedule(quern_context *context, struct task *tasks, size_t count, range_fn *run,
                            const void *job)
{
    const quern_config *config = &context->settings.config;
    struct totals totals = quern_job_totals(tasks, count);
    if (!totals.rows)
        return QUERN_OK;
    void *scratch = quern_caller_scratch(totals.scratch_bytes);
    if (!scratch)
        return quern_out_of_memory("scratch", totals.scratch_bytes);
    struct partition partition = {.tasks = tasks, .count = count, .run = run, .job = job};
    int threads = quern_job_threads(config, &totals, count);
    fp_mode mode = quern_fp_enter();
    if (threads == 1) {
        run_serially(&partition, scratch);
    } else {
        struct loop loop = quern_partition_loop(&partition, config, &totals, threads);
        quern_pool_run(context->pool, &loop, scratch);
    }
    quern_fp_leave(mode);
    quern_scratch_return(scratch, totals.scratch_bytes);
    return QUERN_OK;
}

quern_status quern_schedule_part(const struct task *task, int64_t part, int64_t parts,
                                 range_fn *run, const void *job)
{
    /* Even an empty part borrows, so that any part warms the thread for all of them. */
    struct task_range range = {.begin = (int64_t)((__int128)task->rows * part / parts),
                               .end = (int64_t)((__int128)task->rows * (part + 1) / parts),
                               .scratch = quern_caller_scratch(task->scratch_bytes)};
    if (!range.scratch)
        return quern_out_of_memory("scratch", task->scratch_bytes);
    fp_mode mode = quern_fp_enter();
    if (range.begin < range.end)
        run(job, &range);
    quern_fp_leave(mode);
    quern_scratch_return(range.scratch, task->scratch_bytes);
    return QUERN_OK;
}

void quern_schedule_log(const quern_context *context, const char *kernel, const struct task *task)
{
    if (!context->settings.verbose || !task->rows)
        return;
    const quern_config *config = &context->settings.config;
    struct totals totals = quern_job_totals(task, 1);
    int64_t grain_rows = ceil_div(quern_job_default_grain(&totals), task->row_cost);
    int64_t grain =
        config->grain_size ? config->grain_size : saturating_mul(grain_rows, task->row_elements);
    (void)fprintf(stderr,
                  "quern: kernel %s (%s), %" PRId64 " rows of %" PRId64 " elements, grain %" PRId64
                  " (%s), threads %d of %" PRId32 "\n",
                  kernel, context->kernels->name, task->rows, task->row_elements, grain,
                  config->grain_size ? "given" : "default", quern_job_threads(config, &totals, 1),
                  config->threads);
}

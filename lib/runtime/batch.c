#include "runtime/batch.h"

#include "base/fp_mode.h"
#include "base/status.h"
#include "base/util.h"

enum { PIECES_ON_STACK = 32 };

static quern_status measure_all(size_t count, const char *member, measure_fn *measure,
                                const void *job, struct task *tasks)
{
    for (size_t i = 0; i < count; i++) {
        quern_status status = measure(job, i, &tasks[i]);
        if (status != QUERN_OK && member)
            quern_locate_error(member, i);
        TRY(status);
    }
    return QUERN_OK;
}

quern_status quern_run_batch(quern_context *context, size_t count, const char *member,
                             measure_fn *measure, range_fn *run, const void *job)
{
    if (count > PTRDIFF_MAX / sizeof(quern_tensor))
        return FAIL(QUERN_TOO_LARGE, "count is %zu; it must be at most %zu", count,
                    PTRDIFF_MAX / sizeof(quern_tensor));
    struct task few[PIECES_ON_STACK];
    int64_t bytes = (int64_t)(count * sizeof(struct task));
    struct task *tasks = count <= PIECES_ON_STACK ? few : allocate_lines(bytes);
    if (!tasks)
        return quern_out_of_memory("the list of images", bytes);
    fp_mode mode = quern_fp_enter();
    quern_status status = measure_all(count, member, measure, job, tasks);
    quern_fp_leave(mode);
    if (status == QUERN_OK && count)
        status = quern_schedule(context, tasks, count, run, job);
    if (tasks != few)
        free(tasks);
    return status;
}

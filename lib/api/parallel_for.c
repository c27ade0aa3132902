/* Runs the user's own tasks on a context's team. */
#include <inttypes.h>

#include "base/fp_mode.h"
#include "base/status.h"
#include "base/util.h"
#include "runtime/context_state.h"

struct queue {
    quern_task_fn *task;
    void *argument;
    uint64_t count;
    _Atomic uint64_t next; /* unsigned, since each thread takes it one past the count */
};

/* The loop has a step for each thread, and any step empties the queue: costs are unknown, so no
 * thread may hold a task that it has not begun. */
static void run_tasks(const void *argument, struct steps steps, struct loop_local *local)
{
    (void)steps;
    (void)local;
    struct queue *queue = (struct queue *)argument;
    for (uint64_t i; (i = atomic_fetch_add(&queue->next, 1)) < queue->count;) {
        fp_mode mode = quern_fp_enter();
        queue->task(queue->argument, (int64_t)i);
        quern_fp_leave(mode);
    }
}

quern_status quern_parallel_for(quern_context *context, int64_t count, quern_task_fn *task,
                                void *argument)
{
    if (count < 0)
        return FAIL(QUERN_INVALID_ARGUMENT, "count is %" PRId64 "; it must be 0 or more", count);
    if (!task)
        return FAIL(QUERN_INVALID_ARGUMENT, "task is NULL; it must be a function");
    TRY(quern_context_resolve(&context));
    struct queue queue = {.task = task, .argument = argument, .count = (uint64_t)count};
    int threads = (int)min64(count, context->settings.config.threads);
    struct loop loop = {.body = run_tasks,
                        .argument = &queue,
                        .steps = threads,
                        .least = 1,
                        .threads = threads,
                        .nests = true};
    if (threads > 1)
        quern_pool_run(context->pool, &loop, NULL);
    else
        run_tasks(&queue, (struct steps){0}, NULL);
    return QUERN_OK;
}

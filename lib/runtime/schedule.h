/* Turns rows of output, and what they cost, into work for a context's threads. */
#ifndef QUERN_RUNTIME_SCHEDULE_H
#define QUERN_RUNTIME_SCHEDULE_H

#include <quern/quern.h>
#include <stdbool.h>

/* Rows that all cost the same: one tensor's images times planes times rows. Costs are rough CPU
 * cycles, saturated at INT64_MAX. A task may have no rows; every row has an element and a cost. */
struct task {
    int64_t rows;
    int64_t row_elements; /* outputs per row, which is what an explicit grain size counts */
    int64_t row_cost;
    int64_t start_cost; /* paid again wherever a thread starts: tables, rows computed twice */
    int64_t scratch_bytes;
    int64_t cells;    /* if over 1: the rows are so many equal runs, each with a start of its own */
    int64_t position; /* for the scheduler's own use */
};

/* One thread's turn at rows [begin, end) of a task; never empty. */
struct task_range {
    size_t task;
    int64_t begin, end;
    void *scratch; /* the task's scratch_bytes, starting on a cache line */
    bool resumed;  /* scratch is as an earlier task range of this task, in this call, left it */
};

/* Runs in the default floating-point mode, and cannot fail. */
typedef void range_fn(const void *job, const struct task_range *range);

/* Does every row of every task, balanced by cost. It can fail only before the first task range. */
quern_status quern_schedule(quern_context *context, struct task *tasks, size_t count, range_fn *run,
                            const void *job);

/* Does part `part` of `parts` of one task on the calling thread. */
quern_status quern_schedule_part(const struct task *task, int64_t part, int64_t parts,
                                 range_fn *run, const void *job);

/* Under QUERN_VERBOSE=1, logs the kernel, grain and threads of a task. */
void quern_schedule_log(const quern_context *context, const char *kernel, const struct task *task);

#endif

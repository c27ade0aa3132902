/* How rows of tasks map onto the equal steps of a parallel loop. Pure arithmetic. */
#ifndef QUERN_RUNTIME_PARTITION_H
#define QUERN_RUNTIME_PARTITION_H

#include "parallel/parallel_for.h"
#include "runtime/schedule.h"

/* What a job comes to. Each sum saturates. */
struct totals {
    int64_t rows, elements;
    int64_t cost;       /* of the rows and the starts, less start_cost: what can be divided */
    int64_t start_cost; /* of the costliest task, which is the likeliest to be divided */
    int64_t cells;      /* of that task; at least 1 */
    int64_t scratch_bytes;
};

struct totals quern_job_totals(const struct task *tasks, size_t count);

/* A job's grain in cycles, where none is given. */
int64_t quern_job_default_grain(const struct totals *totals);

/* How many of `config`'s threads the job is worth. One that is worth 1 takes no division. */
int quern_job_threads(const quern_config *config, const struct totals *totals, size_t count);

/* The tasks lie one after another, each as steps for its start and then steps for its rows. */
struct partition {
    struct task *tasks;
    size_t count;
    range_fn *run;
    const void *job;
    /* Set by quern_partition_loop. */
    int shift; /* a step is 2^shift cycles */
    int64_t steps;
    int64_t budget; /* the steps of an initial range, with the start that it has to repeat */
};

/* The loop that runs the task ranges of `partition`, which must outlive it. Sets each task's
 * position. */
struct loop quern_partition_loop(struct partition *partition, const quern_config *config,
                                 const struct totals *totals, int threads);

#endif

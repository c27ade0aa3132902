/* How rows of pieces map onto the equal steps of a parallel loop. Pure arithmetic. */
#ifndef QUERN_SPLIT_H
#define QUERN_SPLIT_H

#include "parallel/parallel_for.h"
#include "schedule.h"

/* What a job comes to. Each sum saturates. */
struct totals {
    int64_t rows, elements;
    int64_t cost;       /* of the rows, and of starting each piece once */
    int64_t start_cost; /* of the costliest piece, which is the likeliest to be divided */
    int64_t scratch_bytes;
};

struct totals quern_split_totals(const struct piece *pieces, size_t count);

/* A job's grain in cycles, where none is given. */
int64_t quern_split_default_grain(const struct totals *totals);

/* How many of `config`'s threads the job is worth. One that is worth 1 takes no division. */
int quern_split_threads(const quern_config *config, const struct totals *totals, size_t count);

/* Sets each piece's position, and gives the loop but for its body and argument. */
struct loop quern_split_loop(const quern_config *config, const struct totals *totals, int threads,
                             struct piece *pieces, size_t count);

/* The job of a loop whose body is quern_split_run. */
struct split {
    const struct piece *pieces;
    size_t count;
    int64_t steps;
    share_fn *run;
    const void *job;
};

/* Runs the shares that a range of steps stands for. `argument` is a struct split. */
void quern_split_run(const void *argument, struct steps range, struct worker *worker);

#endif

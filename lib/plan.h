/* What every planned operation has in common. */
#ifndef QUERN_PLAN_H
#define QUERN_PLAN_H

#include "schedule.h"
#include "tensor.h"

/* The `job` that a plan's share_fn receives. Its rows count from image 0, through all `n`. */
struct plan_job {
    const quern_plan *plan;
    int64_t n;
    const uint8_t *src;
    uint8_t *dst;
};

/* The first member of an operation's own struct, which is one allocation, tables and all. */
struct quern_plan {
    quern_context *context; /* never NULL */
    struct view src, dst;
    struct piece image; /* the work of one image; no rows if there are no channels */
    share_fn *run;
};

#endif

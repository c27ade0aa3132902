/* What every planned operation has in common. */
#ifndef QUERN_RUNTIME_PLAN_H
#define QUERN_RUNTIME_PLAN_H

#include "runtime/schedule.h"
#include "tensor/view.h"

/* The `job` that a plan's range_fn receives. Its rows count from image 0, through all `n`. */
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
    struct task image; /* the work of one image; no rows if there are no channels */
    range_fn *run;
};

#endif

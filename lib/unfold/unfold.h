/* An unfold's plan, and the drivers that can carry it out. */
#ifndef QUERN_UNFOLD_UNFOLD_H
#define QUERN_UNFOLD_UNFOLD_H

#include "plan.h"
#include "unfold/geometry.h"

struct unfold_plan {
    struct quern_plan base;
    const char *driver; /* for the log */
    struct windows windows;
    uint64_t padding;
};

/* Needs no table and no scratch, so it takes any geometry. */
void quern_unfold_use_lines(struct unfold_plan *plan);

#endif

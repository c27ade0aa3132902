#ifndef QUERN_API_UNFOLD_H
#define QUERN_API_UNFOLD_H

#include "runtime/plan.h"
#include "unfold/unfold.h"

struct unfold_plan {
    struct quern_plan plan;
    struct unfolder unfolder;
};

#endif

/* How fast threads can move a call's bytes when they compute nothing. */
#ifndef QUERN_BENCH_SCALING_CEILING_H
#define QUERN_BENCH_SCALING_CEILING_H

#include "crew.h"
#include "pages.h"

/* How many times a second the crew can read `src` and overwrite `dst`, each thread its own part of
 * both. No one way of doing so is the fastest on every CPU and at every size, so this is the best
 * of several, which have a turn each. */
double ceiling_rate(struct crew *crew, struct span src, struct span dst);

#endif

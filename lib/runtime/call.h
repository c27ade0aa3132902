/* A call without a plan, over sources of any sizes. Every one is checked before any is written.
 * Each thread builds a plan in its own scratch as it comes to it, so tables are built in parallel
 * and memory does not grow with the batch. Neighbours that differ only in their data share one, and
 * grid.h says when one image has several. */
#ifndef QUERN_RUNTIME_CALL_H
#define QUERN_RUNTIME_CALL_H

#include "runtime/plan.h"

/* `draft` is room for the operation's struct. */
quern_status quern_call_run(struct call *call, quern_plan *draft);

#endif

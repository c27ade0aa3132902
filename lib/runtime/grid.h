/* A call without a plan may cut a result into cells, each with tables of its own. A thread then
 * builds only the tables of what it makes, and those of a long signal stay in the cache. */
#ifndef QUERN_RUNTIME_GRID_H
#define QUERN_RUNTIME_GRID_H

#include "runtime/plan.h"

struct grid {
    int32_t down, across;
};

static inline int64_t cell_count(struct grid grid)
{
    return (int64_t)grid.down * grid.across;
}

/* For `task`, all the work of a plan that has an extent. `alone` if it has the threads to itself.
 * 1 by 1 where cells would not pay. */
struct grid quern_choose_grid(const quern_plan *plan, const struct task *task, bool alone);

/* Cells for a team's sake only slow a caller that gets no help. */
bool quern_team_is_idle(const quern_context *context);

/* False where cells would repeat too much, as when each needs all of a long window. */
bool quern_cells_pay(const quern_plan *plan, const struct task *whole, const struct task *in_cells,
                     bool alone);

/* Cells count along rows. Their sides differ by 1 at most, so the corners have every size. */
struct cell quern_cell_at(struct grid grid, int64_t h, int64_t w, int64_t index);

#endif

/* The life cycle that every operation shares: describe, size, build, run.
 *
 * Describing checks the arguments and settles all that the geometry decides, the bytes of tables
 * and scratch included. It allocates nothing, so a call can reserve its memory before it writes. */
#ifndef QUERN_RUNTIME_PLAN_H
#define QUERN_RUNTIME_PLAN_H

#include <stdatomic.h>

#include "base/util.h"
#include "runtime/schedule.h"
#include "tensor/view.h"

/* The arguments of a public call, which an operation may extend as a first member. */
struct call {
    const struct operation *operation;
    quern_context *context; /* never NULL by the time that the operation sees it */
    size_t count;
    const quern_tensor *srcs, *dsts;
    const void *params;
    const char *noun; /* what messages call one of the `count`; NULL if there is only ever one */
    /* If not NULL, there is one destination, with this view, and the sources fill it in equal
     * parts. */
    const struct view *batch;
    const quern_region *regions; /* one for each source; or NULL */
    bool unplanned;
};

enum { SHARED_WORDS = 2 };

/* The part of each image's extent that a plan makes; all of it, if `w` is 0. */
struct cell {
    int64_t top, left, h, w;
    /* Zeroed words in which the cells of one image tell each other what they have worked out. */
    _Atomic uint64_t *shared;
};

/* The first member of an operation's own struct, which its tables follow in one block. */
struct quern_plan {
    const struct operation *operation;
    quern_context *context;
    struct view src, dst;
    int64_t frames;    /* a destination holds a multiple of this many images */
    struct task image; /* the work of one image; no rows if there are no channels */
    int64_t table_bytes, table_cost;
    /* The rows and columns that may be cut into cells; 0 if none may. The bytes of a cell's tables
     * and scratch must depend on its size alone, not on its place. */
    int64_t extent_h, extent_w;
    struct cell cell;
    range_fn *run; /* its job is a struct plan_job */
};

/* The `job` that an operation runs. Its rows count from image 0, through all `n`. */
struct plan_job {
    const quern_plan *plan;
    int64_t n;
    const uint8_t *src;
    uint8_t *dst;
};

/* Each function is called in the default floating-point mode. */
struct operation {
    int64_t plan_bytes; /* the size of its own struct */
                        /* Checks what all of the call's sources share. Optional. */
    quern_status (*check_options)(struct call *call);
    /* Fills its struct in for one of the call's sources, but for `operation`, `context` and `cell`,
     * which are set, `frames`, which is 1, and the tables' sizes and the extent, which are 0. It
     * may be moved until it is built. */
    quern_status (*describe)(const struct call *call, size_t index, quern_plan *plan);
    /* For a plan that has rows: fills `table_bytes` from a cache line on, and chooses the kernels.
     * Nothing changes afterwards. */
    void (*build)(quern_plan *plan, void *tables);
    /* Writes what `build` chose, for the log. */
    void (*name_kernels)(const quern_plan *plan, char *text, size_t size);
};

/* All the images that a described plan will serve; 0 if that is not known. */
static inline int64_t images_served(const struct call *call, const quern_plan *plan)
{
    return call->unplanned && call->count == 1 ? plan->src.n : 0;
}

/* NULL stays NULL, for quern_view_of() to refuse. */
static inline const quern_tensor *tensor_at(const quern_tensor *tensors, size_t index)
{
    return tensors ? &tensors[index] : NULL;
}

/* Makes the plan for a call's first source. `draft` is room for the operation's struct. */
quern_status quern_plan_create(struct call *call, quern_plan *draft, quern_plan **plan);

/* ---- For call.c ---- */

quern_status quern_call_start(struct call *call);
quern_status quern_plan_describe(const struct call *call, size_t index, struct cell cell,
                                 quern_plan *plan);
quern_status quern_plan_check_data(const struct plan_job *job);
void quern_plan_log(const quern_plan *plan, const struct task *task);

static inline int64_t tables_offset(const quern_plan *plan)
{
    return round_up(plan->operation->plan_bytes, CACHE_LINE);
}

/* The bytes of a plan with its tables. */
static inline int64_t built_bytes(const quern_plan *plan)
{
    return saturating_add(tables_offset(plan), plan->table_bytes);
}

#endif

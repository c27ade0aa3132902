/* Working memory that is kept between calls, so that a warm call allocates nothing. */
#ifndef QUERN_PARALLEL_SCRATCH_H
#define QUERN_PARALLEL_SCRATCH_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* Of a larger loan, only this much stays resident once it is returned. */
enum { SCRATCH_KEPT_BYTES = 8 << 20 };

struct block;

/* The block of one worker of a team. Callers fill it, so that whether a call allocates does not
 * depend on when the worker wakes. Empty when zeroed. */
struct worker_scratch {
    _Atomic(struct block *) pending, in_use;
    _Atomic int64_t reserved_bytes;
};

/* Lends the calling thread its own block, starting on a cache line; NULL if memory ran out. It is
 * the same for every context, and is freed when the thread ends. */
void *quern_caller_scratch(int64_t bytes);
/* Frees it before the thread ends. */
void quern_caller_scratch_free(void);

/* Sees to it that the worker can borrow `bytes`; false if memory ran out. */
bool quern_worker_scratch_reserve(struct worker_scratch *scratch, int64_t bytes);
/* For the worker alone. NULL unless `bytes` were reserved. */
void *quern_worker_scratch_borrow(struct worker_scratch *scratch, int64_t bytes);
void quern_worker_scratch_clear(struct worker_scratch *scratch);

/* Ends a loan of either kind. */
void quern_scratch_return(void *scratch, int64_t bytes);

#endif

/* Dividing a loop among threads without a lock. Each thread has an initial range, which it works
 * through from the front while threads that have finished their own take from the back. */
#ifndef QUERN_PARALLEL_RANGE_H
#define QUERN_PARALLEL_RANGE_H

#include <stdalign.h>

#include "parallel/wait.h"

/* A loop has at most this many steps, so that a range and a flag fit one atomic word. */
enum { MAX_STEPS = INT32_MAX };

struct steps {
    int64_t begin, end;
};

/* What is left of an initial range. It only ever shrinks. */
struct shared_range {
    alignas(APART) _Atomic uint64_t word;
};

void quern_range_fill(struct shared_range *shared, struct steps range);

/* Takes half of what is left, but no fewer than `least` steps unless that is all. False if nothing
 * is left. Halving makes few calls, and still leaves only small ones for the end. */
bool quern_range_take(struct shared_range *shared, bool as_owner, int64_t least,
                      struct steps *taken);

#endif

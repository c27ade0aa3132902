/* Waiting for a word of memory to change: by spinning, or asleep. */
#ifndef QUERN_PARALLEL_WAIT_H
#define QUERN_PARALLEL_WAIT_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* Words that different threads write lie this far apart: CPUs fetch cache lines in pairs. */
enum { APART = 128 };

int64_t quern_now_ns(void);

/* Spins while `*word` is `value`; false if the deadline came first. */
bool quern_spin_while(atomic_uint *word, unsigned value, int64_t deadline_ns);

/* Sleeps while `*word` is `value`. Whoever changes the word then calls quern_wake_all. */
void quern_sleep_while(atomic_uint *word, unsigned value);
void quern_wake_all(atomic_uint *word);

#endif

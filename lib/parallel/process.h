/* What keeps the library's shared state whole across fork() and exit(). */
#ifndef QUERN_PARALLEL_PROCESS_H
#define QUERN_PARALLEL_PROCESS_H

#include <stdbool.h>

/* The library's only lock, for setting things up. fork() waits for it, so a child never sees what
 * it guards half made. Call no OpenMP function under it: libomp takes its own locks for fork()
 * first, and the two would deadlock. */
void quern_process_lock(void);
void quern_process_unlock(void);

/* Never 0, and different in a forked child, where the parent's threads do not exist. */
unsigned quern_process_generation(void);
bool quern_process_is_forked(void);

/* libomp frees its state at exit, under any thread that is inside it. So each use of OpenMP holds
 * the exit back, briefly. False if the exit has begun: then leave OpenMP alone. */
bool quern_process_hold_exit(void);
void quern_process_release_exit(void);

#endif

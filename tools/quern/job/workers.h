/* Threads for decoding and encoding. They end with their work, where an OpenMP team would go on
 * spinning on the cores that the library needs next. */
#ifndef QUERN_TOOL_WORKERS_H
#define QUERN_TOOL_WORKERS_H

#include <stdint.h>

/* Runs `work` on up to `threads` threads, the caller's among them, but on no more than there are
 * tasks. `work` takes tasks until none is left, so a thread that cannot be made costs only time. */
void run_workers(int threads, int64_t tasks, void *(*work)(void *), void *shared);

#endif

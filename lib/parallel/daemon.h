/* Daemon threads: the library's own, which take none of the host's signals and do not keep the
 * process alive. */
#ifndef QUERN_PARALLEL_DAEMON_H
#define QUERN_PARALLEL_DAEMON_H

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>

/* All but faults and profiling, which concern any thread. */
void quern_block_signals(sigset_t *previous);

/* Makes a thread that has its signals blocked from the start. False if the system refuses. */
bool quern_daemon_create(pthread_t *thread, void *(*routine)(void *), void *argument);

/* Counts the calling thread as a daemon for the rest of its life. A process ends with its last
 * thread, as if by exit(0), and so it does when only daemons are left. */
void quern_daemon_register(void);

#endif

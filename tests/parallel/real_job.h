/* Real operations on the public API, checked against their results on one thread. */
#ifndef QUERN_TESTS_PARALLEL_REAL_JOB_H
#define QUERN_TESTS_PARALLEL_REAL_JOB_H

#include <quern/quern.h>
#include <stdbool.h>

/* Once, before any other thread or child uses the job. False if it failed. */
bool prepare_real_job(void);

/* Any thread may call it. */
bool real_job_is_right(quern_context *context);

/* A thread's routine: repeats the job on a context until stop_repeating(). NULL if all were right.
 */
void *repeat_real_job(void *context);
void stop_repeating(void);

/* How many repeats have ended, on all threads. */
int repeats_done(void);

#endif

/* Jobs that check how they are scheduled, and ways to watch the process's threads. */
#ifndef QUERN_TESTS_PARALLEL_HARNESS_H
#define QUERN_TESTS_PARALLEL_HARNESS_H

#include <pthread.h>
#include <stdatomic.h>

#include "environment.h"
#include "parallel/host/cpu_set.h"
#include "runtime/schedule.h"
#include "support/support.h"

enum { TEAM = 8, PATIENCE_SECONDS = 60 };

quern_context *make_context(quern_config config);

/* TEAM threads, and a grain of one element. */
quern_context *make_team(quern_pinning pinning);

struct audit {
    const char *fault; /* the first promise of schedule.h that was broken, or NULL */
    int threads;       /* that ran a task range */
    int ranges;
};

/* Runs a job that checks each task range: every row once, and scratch and `resumed` as promised. It
 * asserts nothing, so that any thread or a forked child may call it. */
struct audit audit_job(quern_context *context, struct task *tasks, size_t count);

/* The same, on a ragged batch that `seed` decides. */
struct audit audit_random_job(quern_context *context, uint64_t seed);

/* Calls `visit` once on each of `threads` threads of the context, with the rank that it has. All
 * wait for each other first. False if they never all came. */
bool gather(quern_context *context, int threads, void (*visit)(void *argument, int rank),
            void *argument);

/* A `visit` that fills an array of pthread_t. */
void note_thread(void *threads, int rank);

/* Waits until `*counter` is at least `value`; false after PATIENCE_SECONDS. */
bool await_count(atomic_int *counter, int value);

/* Polls `condition`; false after PATIENCE_SECONDS. */
bool eventually(bool (*condition)(void *argument), void *argument);

pthread_t start_thread(void *(*routine)(void *), void *argument);
void *join_thread(pthread_t thread);

int count_threads(void);

/* The process's threads, once a sanitizer has started its own. */
int count_threads_at_rest(void);

struct cpu_set affinity_of(pid_t thread);
bool same_cpus(struct cpu_set a, struct cpu_set b);

/* Confines the calling thread to its first CPU. */
void pin_self(void);

/* Forks, and gives the status of a child that leaves with `_exit(routine(argument))`. */
int status_of_child(int (*routine)(void *), void *argument);

#endif

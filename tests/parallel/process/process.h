/* Shared by the scenarios that need a process of their own. They use only the public API. */
#ifndef QUERN_TESTS_PARALLEL_PROCESS_H
#define QUERN_TESTS_PARALLEL_PROCESS_H

#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "../real_job.h"

#define REQUIRE(condition)                                                                         \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            (void)fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition);                  \
            _exit(EXIT_FAILURE);                                                                   \
        }                                                                                          \
    } while (0)

enum { TEAM = 8, MOST_THREADS = 256, PATIENCE_SECONDS = 60 };

/* With a grain of one element, and TEAM threads unless `config` says otherwise. */
quern_context *make_team(quern_config config);

pthread_t start(void *(*routine)(void *), void *argument);

/* Forks, and requires that the child succeed. */
void run_child(void (*routine)(quern_context *, int), quern_context *context, int number);
void require_success(pid_t child);

/* Starts this program afresh on another scenario. */
_Noreturn void become(const char *scenario);

void set_number(const char *variable, int value);
int get_number(const char *variable);

/* Root may exceed RLIMIT_NPROC and raise its priority, so it becomes a user who has no process. */
void drop_root(pid_t seed);

cpu_set_t affinity_of(pid_t thread);

/* Lists the process's threads that have this name, or all for NULL, and counts them. */
int list_threads(const char *name, pid_t threads[MOST_THREADS]);

/* Runs jobs until the process has `count` workers, and lists them. */
void await_workers(quern_context *context, int count, pid_t workers[MOST_THREADS]);

/* life.c */
void exits(void);
void forks(void);
void main_thread_ends(void);
void main_thread_ends_last(void);
void thread_per_request(void);
void cancelled_caller(void);

/* limits.c */
void results(void);
void whole_team(void);
void address_limit(void);
void process_limit(void);
void contend(void);

/* scheduling.c */
void places(void);
void fork_with_places(void);
void fork_with_listed_places(void);
void gomp_cpu_affinity(void);
void kmp_affinity(void);
void bound_main_thread(void);
void confined_child(void);
void confined_process(void);
void confined_only_thread(void);
void confined_team_shrinks(void);
void low_priority(void);

#endif

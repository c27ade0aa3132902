/* libomp never ends the threads of a region, so it would not do to stop the teams when the host's
 * last thread ends: somebody has to call exit(). Nothing is needed while the thread that loaded the
 * library lives, which is usually the main one. After it, a watcher polls. */
#include "parallel/daemon.h"

#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/util.h"

enum { FIRST_POLL_US = 5000, LONGEST_POLL_US = 500000 };

/* The key's value is the address of one of these. */
static const char LOADER, DAEMON;
static pthread_key_t role_key;
static atomic_bool has_key, loader_ended, watching;

/* The low half counts the daemons, and the high half the changes to that count. */
static _Atomic uint64_t daemons;
static const uint64_t CHANGE = UINT64_C(1) << 32;

void quern_block_signals(sigset_t *previous)
{
    static const int kept[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS, SIGABRT, SIGPROF};
    sigset_t blocked;
    sigfillset(&blocked);
    for (size_t i = 0; i < COUNT_OF(kept); i++)
        sigdelset(&blocked, kept[i]);
    pthread_sigmask(SIG_SETMASK, &blocked, previous);
}

bool quern_daemon_create(pthread_t *thread, void *(*routine)(void *), void *argument)
{
    sigset_t signals;
    quern_block_signals(&signals);
    bool made = pthread_create(thread, NULL, routine, argument) == 0;
    pthread_sigmask(SIG_SETMASK, &signals, NULL);
    return made;
}

/* The live threads of a process whose main thread has ended, and is a zombie; else 0. */
static int64_t threads_after_main(void)
{
    FILE *status = fopen("/proc/self/status", "re");
    if (!status)
        return 0;
    bool main_ended = false;
    int64_t threads = 0;
    for (char line[128]; fgets(line, sizeof line, status);) {
        main_ended |= !strncmp(line, "State:\tZ", strlen("State:\tZ"));
        if (main_ended && !strncmp(line, "Threads:", strlen("Threads:")))
            threads = strtoll(line + strlen("Threads:"), NULL, 10) - 1;
    }
    (void)fclose(status);
    return threads;
}

static void watch_if_needed(void);

static void *watch(void *unused)
{
    prctl(PR_SET_NAME, "quern-exit");
    uint64_t seen = 0;
    for (int64_t us = FIRST_POLL_US; (seen = atomic_load(&daemons)) % CHANGE;
         us = min64(2 * us, LONGEST_POLL_US)) {
        if (threads_after_main() == (int64_t)(seen % CHANGE) + 1 && atomic_load(&daemons) == seen)
            exit(EXIT_SUCCESS);
        usleep((useconds_t)us);
    }
    atomic_store(&watching, false);
    watch_if_needed();
    return unused;
}

static void watch_if_needed(void)
{
    if (!atomic_load(&loader_ended) || !(atomic_load(&daemons) % CHANGE) ||
        atomic_exchange(&watching, true))
        return;
    pthread_t watcher;
    if (quern_daemon_create(&watcher, watch, NULL))
        pthread_detach(watcher);
    else
        atomic_store(&watching, false);
}

void quern_daemon_register(void)
{
    if (atomic_load(&has_key) && !pthread_getspecific(role_key) &&
        pthread_setspecific(role_key, &DAEMON) == 0)
        atomic_fetch_add(&daemons, CHANGE + 1);
    watch_if_needed();
}

static void end_thread(void *role)
{
    if (role == &DAEMON) {
        atomic_fetch_add(&daemons, CHANGE - 1);
        return;
    }
    atomic_store(&loader_ended, true);
    watch_if_needed();
}

/* In a forked child, the one thread stands for the loader. */
static void reset(void)
{
    atomic_store(&daemons, 0);
    atomic_store(&watching, false);
    atomic_store(&loader_ended, false);
    if (atomic_load(&has_key))
        pthread_setspecific(role_key, &LOADER);
}

__attribute__((constructor(101))) static void make_role_key(void)
{
    atomic_store(&has_key, pthread_key_create(&role_key, end_thread) == 0);
    reset();
    pthread_atfork(NULL, NULL, reset);
}

/* A plugin that holds this code may be unloaded before its threads end. */
__attribute__((destructor(101))) static void delete_role_key(void)
{
    if (atomic_exchange(&has_key, false))
        pthread_key_delete(role_key);
}

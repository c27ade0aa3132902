#include "parallel/process.h"

#include <pthread.h>
#include <unistd.h>

#include "parallel/wait.h"

static const unsigned EXITING = 1U << 31;
/* exit() may come from a signal handler that interrupted a holder. */
static const int64_t LONGEST_HOLD_NS = 2000000000;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static unsigned generation = 1;
static atomic_uint exit_holds; /* a count, and EXITING */

void quern_process_lock(void)
{
    pthread_mutex_lock(&lock);
}

void quern_process_unlock(void)
{
    pthread_mutex_unlock(&lock);
}

unsigned quern_process_generation(void)
{
    return generation;
}

bool quern_process_is_forked(void)
{
    return generation > 1;
}

bool quern_process_hold_exit(void)
{
    if (!(atomic_fetch_add(&exit_holds, 1) & EXITING))
        return true;
    quern_process_release_exit();
    return false;
}

void quern_process_release_exit(void)
{
    atomic_fetch_sub(&exit_holds, 1);
}

/* Runs before OpenMP's destructor, as this library depends on it; and by its priority, after those
 * of a host that links Quern statically. */
__attribute__((destructor(101))) static void await_holders(void)
{
    atomic_fetch_or(&exit_holds, EXITING);
    int64_t deadline_ns = quern_now_ns() + LONGEST_HOLD_NS;
    while (atomic_load(&exit_holds) != EXITING && quern_now_ns() < deadline_ns)
        usleep(50);
}

static void enter_child(void)
{
    generation++;
    atomic_fetch_and(&exit_holds, EXITING);
    quern_process_unlock();
}

/* At load time, because a handler that is added at first use can miss a fork that is under way. */
__attribute__((constructor)) static void watch_forks(void)
{
    pthread_atfork(quern_process_lock, quern_process_unlock, enter_child);
}

#include "parallel/process.h"

#include <pthread.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static unsigned generation = 1;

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

static void enter_child(void)
{
    generation++;
    quern_process_unlock();
}

/* At load time, because a handler that is added at first use can miss a fork that is under way. */
__attribute__((constructor)) static void watch_forks(void)
{
    pthread_atfork(quern_process_lock, quern_process_unlock, enter_child);
}

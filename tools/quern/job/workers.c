#include "job/workers.h"

#include <pthread.h>
#include <stdlib.h>

/* The readers keep some hundred kilobytes of metadata on the stack. */
enum { STACK_BYTES = 1 << 20 };

void run_workers(int threads, int64_t tasks, void *(*work)(void *), void *shared)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    pthread_t *others = calloc((size_t)threads, sizeof *others);
    int started = 0;
    while (others && started + 1 < threads && started + 1 < tasks &&
           pthread_create(&others[started], &attributes, work, shared) == 0)
        started++;
    work(shared);
    while (started > 0)
        pthread_join(others[--started], NULL);
    free(others);
    pthread_attr_destroy(&attributes);
}

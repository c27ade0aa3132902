#include "timing.h"

#include <stdint.h>
#include <stdlib.h>
#include <time.h>

double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

double rate_of(task_fn *task, void *argument, int thread, double seconds)
{
    task(argument, thread);
    double began = now();
    double elapsed = 0;
    int64_t calls = 0;
    /* The batches grow, since reading the clock takes as long as the shortest tasks. */
    while (elapsed < seconds) {
        for (int64_t end = calls + calls / 8 + 1; calls < end; calls++)
            task(argument, thread);
        elapsed = now() - began;
    }
    return (double)calls / elapsed;
}

static int compare(const void *left, const void *right)
{
    return (*(const double *)left > *(const double *)right) -
           (*(const double *)left < *(const double *)right);
}

double median(double *values, size_t count)
{
    qsort(values, count, sizeof *values, compare);
    return values[count / 2];
}

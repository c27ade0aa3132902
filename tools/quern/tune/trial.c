#include "tune/trial.h"

#include <stdlib.h>

enum { LOW_QUARTILE = TRIAL_ROUNDS / 4, HIGH_QUARTILE = TRIAL_ROUNDS - 1 - LOW_QUARTILE };

/* Two runs of one program differ by this much, however steady each of them is. */
static const double LEAST_GAIN = 1.03;

static int compare(const void *left, const void *right)
{
    double a = *(const double *)left;
    double b = *(const double *)right;
    return (a > b) - (a < b);
}

void trial_sort(struct trial *trial)
{
    qsort(trial->seconds, TRIAL_ROUNDS, sizeof *trial->seconds, compare);
}

double trial_median(const struct trial *trial)
{
    return trial->seconds[TRIAL_ROUNDS / 2];
}

double trial_noise(const struct trial *trial)
{
    return (trial->seconds[HIGH_QUARTILE] - trial->seconds[LOW_QUARTILE]) / 2 / trial_median(trial);
}

bool trial_beats(const struct trial *trial, const struct trial *other)
{
    return trial->seconds[HIGH_QUARTILE] < other->seconds[LOW_QUARTILE] &&
           trial_median(trial) * LEAST_GAIN < trial_median(other);
}

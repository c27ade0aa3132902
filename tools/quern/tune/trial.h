/* The timings of one choice of settings, and when they differ by more than noise. */
#ifndef QUERN_TOOL_TUNE_TRIAL_H
#define QUERN_TOOL_TUNE_TRIAL_H

#include <quern/quern.h>
#include <stdbool.h>

enum { TRIAL_ROUNDS = 9 };

struct trial {
    quern_config config;
    double seconds[TRIAL_ROUNDS]; /* of a call, in each round */
};

/* Once every round is in, and before the functions below. */
void trial_sort(struct trial *trial);

double trial_median(const struct trial *trial);

/* Half the distance between the quartiles, as a fraction of the median. */
double trial_noise(const struct trial *trial);

bool trial_beats(const struct trial *trial, const struct trial *other);

#endif

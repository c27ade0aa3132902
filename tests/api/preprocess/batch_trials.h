/* Random calls of quern_preprocess_batch that use all of its options, and what each should give. */
#ifndef QUERN_TESTS_API_PREPROCESS_BATCH_TRIALS_H
#define QUERN_TESTS_API_PREPROCESS_BATCH_TRIALS_H

#include "resample/oracle.h"

enum { MAX_ENTRIES = 4, MOST_CHANNELS = 9 };

struct entry {
    struct operand image, dst;
    quern_region region;
    uint64_t seed; /* of the image's values */
};

struct batch_trial {
    quern_preprocess_params params; /* its `channels` is NULL */
    bool lists_channels;
    quern_channel channels[MOST_CHANNELS]; /* the same as the arrays, where those are used */
    struct entry entries[MAX_ENTRIES];
    size_t count;
};

struct batch_trial random_batch_trial(uint64_t *state);

/* Takes the steps one at a time, with only quern_resize from the library. The array holds the
 * values that the destination would if it were dense and had no patches. */
quern_tensor expected_output(const struct batch_trial *batch_trial, const struct entry *entry,
                             quern_placement place);

#endif

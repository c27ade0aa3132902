/* What resize, unfold and preprocess share: files go through an operation in rounds of bounded
 * size, and the output appears only once every round has gone well.
 *
 *     source: decode in parallel -> the library, on the round as one batch -> sink: write */
#ifndef QUERN_TOOL_JOB_H
#define QUERN_TOOL_JOB_H

#include <quern/quern.h>

#include "cli/flags.h"

/* Pictures are a tensor each, and a round of a .npy file is one tensor. The destinations are
 * dense, and follow one another in memory. */
struct round {
    int64_t first, images;
    size_t count;
    quern_tensor *srcs, *dsts;
};

enum { MAX_ROUND_IMAGES = 1 << 14 };

/* Image `index` of a round's sources or destinations, as a tensor of its own. */
quern_tensor image_of(const quern_tensor *tensors, size_t count, int64_t index);

struct operation {
    /* Describes the result for `src`, whose quantization it may set. Called from any thread. */
    quern_status (*describe)(const void *settings, quern_tensor *src, quern_tensor *dst);
    quern_status (*run)(void *settings, quern_context *context, const struct round *round);
    /* Optional; called once for each round that ran. */
    void (*after)(const void *settings, const struct round *round);
    void *settings;
};

struct job {
    struct operation operation;
    struct operands inputs;
    const char *input_list, *output;
    quern_layout input_layout; /* of a .npy input */
    quern_layout output_layout;
    int64_t max_pixels, repeat; /* 0 = the default */
    int32_t threads, stats;
};

/* Parses the options of `usage` and those that every job has; exits if they are wrong. */
void parse_job(struct job *job, struct usage usage, int argc, char **argv);

/* Returns the exit status. */
int run_job(struct job *job);

/* The file that an image comes from. */
static inline const char *input_of(const struct job *job, int64_t image)
{
    return job->inputs.words[job->inputs.count == 1 ? 0 : image];
}

#endif

/* The operation that `quern tune` times, on tensors of noise. */
#ifndef QUERN_TOOL_TUNE_WORKLOAD_H
#define QUERN_TOOL_TUNE_WORKLOAD_H

#include <quern/quern.h>
#include <stdbool.h>

#include "cli/flags.h"
#include "job/memory.h"

enum workload_kind { RESIZE, UNFOLD, PREPROCESS };

struct workload {
    enum workload_kind kind;
    quern_tensor tensors[2];        /* the source and the destination */
    quern_preprocess_params params; /* a resize has only params.resize */
    quern_unfold_params window;
    quern_tensor *images; /* the source, an image at a time, to preprocess */
    struct buffer memory;
};

/* Reads the command line, with the options of `others` too; exits if it is wrong. */
void workload_parse(struct workload *workload, const struct flag *others, int argc, char **argv);

/* These report their own failures. Closing is safe after any of them. */
bool workload_open(struct workload *workload);
void workload_close(struct workload *workload);

/* The mean seconds of a call on a new context, warm, over about `seconds`. */
bool workload_time(const struct workload *workload, const quern_config *config, double seconds,
                   double *per_call);

#endif

/* A job's output: one .npy array, or a picture for each image. */
#ifndef QUERN_TOOL_SINK_H
#define QUERN_TOOL_SINK_H

#include "job/source.h"
#include "job/staging.h"

struct sink {
    const struct source *source;
    quern_layout layout; /* that it takes results in */
    bool is_tensor;
    struct encoding encoding;
    char *folder;
    char **names;  /* of the files in the folder, in the order of the results */
    bool *written; /* for each name */
    size_t files;
    FILE *npy;
    quern_tensor first; /* the array's first result, which the others must be like */
    int64_t rows;       /* along the array's first axis, so far */
};

/* These report their own failures. Closing discards whatever was not committed, and is safe on a
 * zeroed sink. */
bool sink_open(struct sink *sink, const struct source *source);
bool sink_write(struct sink *sink, const struct round *round);
bool sink_commit(struct sink *sink);
void sink_close(struct sink *sink);

/* Whether the output's format holds a result like `dst`. */
bool sink_takes(const struct sink *sink, const quern_tensor *dst, struct problem *problem);

#endif

/* A job's output: one .npy batch, or a PNG for each image. */
#ifndef QUERN_TOOL_SINK_H
#define QUERN_TOOL_SINK_H

#include "job/source.h"
#include "job/staging.h"

struct sink {
    const struct source *source;
    quern_layout layout; /* that it takes results in */
    bool is_tensor;
    char *folder;
    char **names; /* of the files in the folder */
    size_t files;
    FILE *npy;
    quern_tensor batch; /* as the .npy header describes it */
};

/* These report their own failures. Closing discards whatever was not committed, and is safe on a
 * zeroed sink. */
bool sink_open(struct sink *sink, const struct source *source);
bool sink_write(struct sink *sink, const struct round *round);
bool sink_commit(struct sink *sink);
void sink_close(struct sink *sink);

#endif

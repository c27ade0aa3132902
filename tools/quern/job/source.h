/* A job's input, a round at a time: pictures, or the images of one .npy file. */
#ifndef QUERN_TOOL_SOURCE_H
#define QUERN_TOOL_SOURCE_H

#include <sys/stat.h>

#include "formats/npy.h"
#include "job/job.h"
#include "job/memory.h"

struct file_id {
    dev_t device;
    ino_t inode;
};

struct source {
    const struct job *job;
    int threads;
    int64_t total;            /* images */
    struct round round;       /* the last one read; its destinations are described, without data */
    struct problem *problems; /* of the round's pictures */
    struct file_id *ids;      /* of the inputs, sorted */
    FILE *only_file;          /* a lone input is open already, to tell what it is */
    bool is_tensor;
    struct npy npy;
    struct buffer tensor_data;
};

/* These report their own failures. Closing is safe after any of them, and on a zeroed source. */
bool source_open(struct source *source, const struct job *job, int threads);
bool source_read(struct source *source);
void source_close(struct source *source);

bool is_input(const struct source *source, const struct stat *file);

#endif

/* A job's input, a round at a time: pictures, or the images of one .npy file. */
#ifndef QUERN_TOOL_SOURCE_H
#define QUERN_TOOL_SOURCE_H

#include <pthread.h>
#include <sys/stat.h>

#include "formats/npy.h"
#include "job/job.h"
#include "job/memory.h"

/* A round ends at either limit. Its bytes are those of sources and results together. */
enum { PICTURES_PER_THREAD = 16, BYTES_PER_THREAD = 32 << 20 };

struct file_id {
    dev_t device;
    ino_t inode;
};

/* What a pipe gave to the survey, since it cannot be read twice. */
struct saved_input {
    quern_file bytes;
    struct problem problem;
};

struct source {
    const struct job *job;
    quern_context *context;
    int threads;
    int64_t total, done; /* images */
    struct round round;  /* the last one read; its destinations are described, without data */
    struct file_id *ids; /* of the inputs, sorted */
    FILE *only_file;     /* a lone input is open already, to tell what it is */

    bool is_tensor;
    struct npy npy;
    struct buffer tensor_data;

    pthread_mutex_t lock;       /* over `done`, `bytes`, the round's count, and the survey */
    int64_t bytes;              /* of the round */
    void **pixels;              /* of each picture of the round, however the round is thinned */
    struct saved_input **saved; /* for each input; mostly NULL */
};

/* Reports its own failure. Closing is safe after that, and on a zeroed source. */
bool source_open(struct source *source, const struct job *job, quern_context *context, int threads);
/* Shows the operation every input's size. What cannot be read is left for its round to tell. */
void source_survey(struct source *source);
/* A file's failure is its item's problem. Any other is reported. */
bool source_read(struct source *source);
void source_close(struct source *source);

bool is_input(const struct source *source, const struct stat *file);

/* ---- Between source.c and pictures.c ---- */

bool describe_result(const struct job *job, quern_tensor *src, quern_tensor *dst,
                     struct problem *problem);
quern_task_fn survey_picture, decode_pictures;

#endif

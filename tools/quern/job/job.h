/* What resize, unfold and preprocess share: files go through an operation in rounds of bounded
 * size, and the output appears only once every round has gone well.
 *
 *     source: decode in parallel -> the library, on the round as one batch -> sink: write */
#ifndef QUERN_TOOL_JOB_H
#define QUERN_TOOL_JOB_H

#include <quern/codec.h>
#include <quern/preset.h>

#include "cli/flags.h"
#include "formats/write_picture.h"
#include "job/file_list.h"

/* What is known of one of a round's tensors. */
struct item {
    int64_t first;        /* the index of its first image among the job's */
    quern_size full_size; /* the source's, had it not been decoded to scale */
    bool lost_bits;       /* in decoding */
    bool lost_alpha;
    struct problem problem; /* empty while all is well */
};

/* Pictures are a tensor each, and a round of a .npy file is one tensor. All are dense. */
struct round {
    size_t count;
    quern_tensor *srcs, *dsts;
    struct item *items;
};

/* A round ends with the image that reaches this many results. */
enum { MAX_ROUND_RESULTS = 1 << 14 };

/* Image `index` of a dense tensor, as a tensor of its own. */
quern_tensor image_of(const quern_tensor *tensor, int64_t index);

struct operation {
    /* Describes the result for `src`, which has no data yet, and whose quantization it may set.
     * Called from any thread. */
    quern_status (*describe)(const void *settings, quern_tensor *src, quern_tensor *dst);
    quern_status (*run)(void *settings, quern_context *context, const struct round *round);
    void *settings;

    /* Optional: sees the size of every input, one at a time, before any is described. */
    void (*survey)(void *settings, const quern_tensor *src);
    /* For scaled decoding: the size that `src` is resized to. Called from any thread. */
    quern_status (*resized_size)(const void *settings, quern_context *context,
                                 const quern_tensor *src, quern_size *size);
    /* Optional: called once for each round, straight after a run of all of it. */
    void (*after)(void *settings, const struct round *round);
};

struct job {
    struct operation operation;
    struct operands operands;
    const char *input_list, *output;
    struct file_list inputs;   /* while the job runs */
    quern_layout input_layout; /* of a .npy input */
    quern_layout output_layout;
    quern_decode_params decoding;
    struct encoding encoding;

    int64_t results_per_image; /* 0 = 1 */
    int64_t video_frames;      /* a .npy input is a video, to be cut after multiples of this */
    bool gives_rows;           /* a result is n * h rows of w elements, and no picture */

    int64_t repeat;
    int32_t threads, stats, manifest, recursive, skip_bad, scaled_decoding;
};

/* Parses the options of `usage` and those that every job has; exits if they are wrong. */
void parse_job(struct job *job, struct usage usage, int argc, char **argv);

/* Words the library's last error as a problem, and is false. */
bool library_problem(struct problem *problem);

/* Returns the exit status. */
int run_job(struct job *job);

/* The file that an image comes from. */
static inline const char *input_of(const struct job *job, int64_t image)
{
    return job->inputs.paths[job->inputs.count == 1 ? 0 : image];
}

#endif

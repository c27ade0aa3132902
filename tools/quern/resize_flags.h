/* The options that resize and preprocess share. */
#ifndef QUERN_TOOL_RESIZE_FLAGS_H
#define QUERN_TOOL_RESIZE_FLAGS_H

#include <quern/preset.h>

#include "job/job.h"

enum { MAX_BOXES = 1024 };

struct boxes {
    int64_t count;
    quern_box boxes[MAX_BOXES];
};

struct resize_flags {
    struct flag table[14];
};

/* The output's size and the filter. */
struct resize_flags resize_flags(quern_size *size, quern_resize_params *params);
/* The size rules' numbers, the boxes and alpha. */
struct resize_flags source_flags(quern_preset *preset, struct boxes *boxes,
                                 int32_t *scaled_decoding);

/* Once the options are read: has pictures keep the alpha that `params` work on, and exits if the
 * options do not go together. */
void settle_decoding(struct job *job, const quern_preprocess_params *params,
                     const struct boxes *boxes, const char *command);

/* Reads a quantization's scale into a float. */
bool read_scale(const struct flag *flag, const char *text);

/* A reader for a quern_size: N, WxH or H,W. */
bool read_size(const struct flag *flag, const char *text);

#endif

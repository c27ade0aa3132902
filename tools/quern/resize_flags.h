/* The options that resize and preprocess share. */
#ifndef QUERN_TOOL_RESIZE_FLAGS_H
#define QUERN_TOOL_RESIZE_FLAGS_H

#include <quern/quern.h>

#include "cli/flags.h"

struct resize_flags {
    struct flag table[10];
};

/* `size` is the output's height and width. */
struct resize_flags resize_flags(int64_t size[2], quern_resize_params *params);

/* Reads a quantization's scale into a float. */
bool read_scale(const struct flag *flag, const char *text);

#endif

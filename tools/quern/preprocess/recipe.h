/* What the options of `quern preprocess` ask for. */
#ifndef QUERN_TOOL_RECIPE_H
#define QUERN_TOOL_RECIPE_H

#include "resize_flags.h"

enum { MAX_CHANNELS = 1024 };

struct recipe {
    quern_preset preset;
    struct boxes boxes;
    quern_placement region; /* 0 x 0 = by the fit or the size rule */
    int32_t top_left, video, print_placements;
    /* Each of the output's channels; preset.params points here if there are over 4. */
    quern_channel channels[MAX_CHANNELS];
};

/* Fills a zeroed recipe, and the job's own options; exits if they are wrong. */
void parse_recipe(struct recipe *recipe, struct job *job, int argc, char **argv);

/* Tells of options that are valid for a source of this dtype, and yet hardly what was meant. */
void warn_of_mistakes(const struct recipe *recipe, quern_dtype source);

#endif

/* The options that unfold and fold share. */
#ifndef QUERN_TOOL_WINDOW_FLAGS_H
#define QUERN_TOOL_WINDOW_FLAGS_H

#include "job/job.h"

/* Parses the options of every job, of the windows and of the layouts, and the command's `own`.
 * Exits if they are wrong. */
quern_unfold_params parse_window_job(struct job *job, const char *synopsis, const char *about,
                                     struct flag own, int argc, char **argv);

#endif

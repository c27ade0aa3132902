/* What each result's picture is called in the output folder. */
#ifndef QUERN_TOOL_OUTPUT_NAMES_H
#define QUERN_TOOL_OUTPUT_NAMES_H

#include "job/source.h"

/* Fills `names` with a string from malloc for each of `count` results; no two are alike. False if
 * memory ran out. */
bool name_pictures(const struct source *source, const char *extension, int64_t count, char **names);

#endif

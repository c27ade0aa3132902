/* What each image's PNG is called in the output folder. */
#ifndef QUERN_TOOL_PNG_NAMES_H
#define QUERN_TOOL_PNG_NAMES_H

#include "job/source.h"

/* Fills `names` with a string from malloc for each image; no two are alike. False if memory ran
 * out. */
bool name_pngs(const struct source *source, char **names);

#endif

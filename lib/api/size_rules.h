/* The checks that size rules share with the presets that use them. */
#ifndef QUERN_API_SIZE_RULES_H
#define QUERN_API_SIZE_RULES_H

#include <quern/quern.h>

/* Refuses a length in pixels, called `name`, that is under `least` or over MAX_SIDE. */
quern_status quern_check_length(const char *name, int64_t length, int64_t least);

#endif

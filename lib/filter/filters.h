/* What each filter is, whichever framework runs it. */
#ifndef QUERN_FILTER_FILTERS_H
#define QUERN_FILTER_FILTERS_H

#include <quern/quern.h>

#include "simd/weights/weights.h"

enum { FILTER_COUNT = QUERN_AREA + 1 };

enum antialiasing { ANTIALIASES_NEVER, ANTIALIASES_IF_ASKED, ANTIALIASES_ALWAYS };

struct filter_traits {
    const char *name;
    enum antialiasing antialiasing;
    int diameter;     /* of its support, in pixels, before antialiasing widens it */
    enum curve curve; /* nearest and area do not go by distance, and ignore it */
};

/* `filter` must be valid. */
const struct filter_traits *quern_filter_traits(quern_filter filter);

#endif

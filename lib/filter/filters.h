/* What each filter is, whichever framework runs it. */
#ifndef QUERN_FILTER_FILTERS_H
#define QUERN_FILTER_FILTERS_H

#include <quern/quern.h>
#include <stdbool.h>

enum { FILTER_COUNT = QUERN_AREA + 1 };

enum antialiasing { ANTIALIASES_NEVER, ANTIALIASES_IF_ASKED, ANTIALIASES_ALWAYS };

struct filter_traits {
    const char *name;
    enum antialiasing antialiasing;
    int diameter; /* of its support, in pixels, before antialiasing widens it */
    /* Replaces distances by weights. NULL for nearest and area, which do not go by distance. */
    void (*weigh)(double *distances, int64_t count, double cubic_a);
};

/* `filter` must be valid. */
const struct filter_traits *quern_filter_traits(quern_filter filter);

#endif

#include "filter/filters.h"

const struct filter_traits *quern_filter_traits(quern_filter filter)
{
    static const struct filter_traits table[FILTER_COUNT] = {
        [QUERN_BILINEAR] = {"bilinear", ANTIALIASES_IF_ASKED, 2, CURVE_TRIANGLE},
        [QUERN_NEAREST] = {"nearest", ANTIALIASES_NEVER, 1, CURVE_BOX},
        [QUERN_BICUBIC] = {"bicubic", ANTIALIASES_IF_ASKED, 4, CURVE_CUBIC},
        [QUERN_LANCZOS3] = {"lanczos3", ANTIALIASES_ALWAYS, 6, CURVE_LANCZOS3},
        [QUERN_BOX] = {"box", ANTIALIASES_ALWAYS, 1, CURVE_BOX},
        [QUERN_AREA] = {"area", ANTIALIASES_ALWAYS, 1, CURVE_BOX},
    };
    return &table[filter];
}

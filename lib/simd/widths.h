/* What holds for the vectors of every tier. */
#ifndef QUERN_SIMD_WIDTHS_H
#define QUERN_SIMD_WIDTHS_H

enum {
    LANE_BYTES = 16, /* a vector is one or more lanes, within which shuffles are cheap */
    WIDEST_VECTOR = 64
};

#endif

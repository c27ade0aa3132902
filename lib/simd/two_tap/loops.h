/* The loops that a two-tap kernel may have. choose.c takes one for a plan; sweep-inl.h runs it. */
#ifndef QUERN_SIMD_TWO_TAP_LOOPS_H
#define QUERN_SIMD_TWO_TAP_LOOPS_H

/* How the taps of a block, which is a vector of outputs, leave a source row. */
enum fetch {
    FETCH_WIDE,       /* loaded as they lie, from pixels of a vector or more */
    FETCH_HALVES,     /* as they lie, at exactly half the width, with a constant shuffle */
    FETCH_RGB_HALVES, /* the same for three bytes, of which a lane holds four */
    FETCH_RGB, /* these two load a pixel of floats into each lane, and end a row as FETCH_ANY */
    FETCH_RGBA,
    FETCH_SHARED, /* the rest gather: this one both vectors of taps from one slice */
    FETCH_ONE,    /* from one slice for each vector, */
    FETCH_ONE_PAIRED,
    FETCH_TWO, /* from two, */
    FETCH_TWO_PAIRED,
    FETCH_ANY /* or from any number, paired or not */
};

/* What the inner loop makes before the outer one moves on. */
enum walk {
    WALK_ROW,          /* one row, while it prefetches the source of the next */
    WALK_GROUP,        /* a row group: the output rows that lie between the same two source rows */
    WALK_COLUMN,       /* a column of blocks, blending each source row once */
    WALK_SPARSE_COLUMN /* the same where few source rows serve twice, blending two for each block */
};

struct sweep_loop {
    enum fetch fetch;
    enum walk walk;
    int unroll; /* blocks side by side, where the shape decides it */
};

/* In order of preference. */
#define SWEEP_LOOPS(X)                                                                             \
    X(HALVES, ROW, 1, "halving")                                                                   \
    X(RGB_HALVES, ROW, 1, "halving RGB")                                                           \
    X(WIDE, ROW, 1, "wide pixels, by rows")                                                        \
    X(WIDE, GROUP, 4, "wide pixels, by row groups, unroll 4")                                      \
    X(WIDE, GROUP, 2, "wide pixels, by row groups, unroll 2")                                      \
    X(WIDE, GROUP, 1, "wide pixels, by row groups")                                                \
    X(RGB, ROW, 1, "RGB in lanes, by rows")                                                        \
    X(RGB, GROUP, 1, "RGB in lanes, by row groups")                                                \
    X(RGBA, ROW, 1, "RGBA in lanes, by rows")                                                      \
    X(RGBA, GROUP, 1, "RGBA in lanes, by row groups")                                              \
    X(SHARED, COLUMN, 2, "a shared slice, by columns, unroll 2")                                   \
    X(SHARED, SPARSE_COLUMN, 1, "a shared slice, by sparse columns")                               \
    X(SHARED, COLUMN, 1, "a shared slice, by columns")                                             \
    X(ONE, COLUMN, 2, "one slice, by columns, unroll 2")                                           \
    X(ONE, SPARSE_COLUMN, 1, "one slice, by sparse columns")                                       \
    X(ONE, COLUMN, 1, "one slice, by columns")                                                     \
    X(ONE_PAIRED, SPARSE_COLUMN, 1, "one slice, paired, by sparse columns")                        \
    X(ONE_PAIRED, COLUMN, 1, "one slice, paired, by columns")                                      \
    X(ANY, SPARSE_COLUMN, 1, "any slices, by sparse columns")                                      \
    X(ANY, COLUMN, 1, "any slices, by columns")                                                    \
    X(SHARED, GROUP, 1, "a shared slice, by row groups")                                           \
    X(ONE, ROW, 1, "one slice, by rows")                                                           \
    X(ONE, GROUP, 1, "one slice, by row groups")                                                   \
    X(ONE_PAIRED, ROW, 1, "one slice, paired, by rows")                                            \
    X(ONE_PAIRED, GROUP, 1, "one slice, paired, by row groups")                                    \
    X(TWO, ROW, 1, "two slices, by rows")                                                          \
    X(TWO, GROUP, 1, "two slices, by row groups")                                                  \
    X(TWO_PAIRED, ROW, 1, "two slices, paired, by rows")                                           \
    X(TWO_PAIRED, GROUP, 1, "two slices, paired, by row groups")                                   \
    X(ANY, ROW, 1, "any slices, by rows")                                                          \
    X(ANY, GROUP, 1, "any slices, by row groups")

#define LOOP_ID(fetch, walk, unroll, name) LOOP_##fetch##_##walk##_##unroll,
enum two_tap_loop {
    SWEEP_LOOPS(LOOP_ID) LOOP_DOUBLE_1, /* nearest at twice the width, by the bytes of a pixel */
    LOOP_DOUBLE_2,
    LOOP_DOUBLE_4,
    LOOP_DOUBLE_8,
    LOOP_REFERENCE,
    SWEEP_LOOP_COUNT = LOOP_DOUBLE_1
};

extern const struct sweep_loop quern_sweep_loops[SWEEP_LOOP_COUNT];

const char *quern_two_tap_loop_name(enum two_tap_loop loop);

#endif

/* The tests' values: dense NHWC tensors on the heap, and copies of them between guard pages. */
#ifndef QUERN_TESTS_RESIZE_ARRAYS_H
#define QUERN_TESTS_RESIZE_ARRAYS_H

#include "support/support.h"

int64_t item_bytes(quern_dtype dtype);
bool is_float(quern_dtype dtype);
int64_t element_count(const quern_tensor *array);

/* Zeros, with the sizes, dtype and quantization of `like`. Free its `data`. */
quern_tensor new_array(const quern_tensor *like);
double value_at(const quern_tensor *array, int64_t index);

enum content {
    ORDINARY, /* integers of the whole range, or floats of about 1 */
    EXTREME,  /* the ends of the range; for floats also NaN, infinity, zeros and subnormals */
    CLOSE,    /* neighbouring values, whose blends often tie */
    CONTENT_COUNT
};

quern_tensor random_array(const quern_tensor *like, enum content content, uint64_t seed);

/* The first element that differs, or -1. All NaNs are alike. */
int64_t first_difference(const quern_tensor *a, const quern_tensor *b);
/* Fails the test if there is one. `way` says how `got` was made, and `what` which case it is. */
void assert_same(const quern_tensor *got, const quern_tensor *wanted, const char *way,
                 const char *what);

uint32_t crc32_of(const quern_tensor *array);

enum spacing {
    DENSE,
    PADDED,   /* a view into a tensor that is a little larger on every axis */
    SPARSE,   /* wide gaps after each pixel, or each row of a plane */
    SHUFFLED, /* strides in any order of size */
    SPACING_COUNT
};

/* A tensor as a caller would hold it. It touches a guard page, or is misaligned beside one. */
struct held {
    quern_tensor tensor;
    struct guarded block;
    int64_t bytes, strides[4]; /* of n, h, w and c */
};

/* Holds the values of `array`; if its data is NULL, a pattern. `seed` picks gaps and alignment. */
struct held hold(const quern_tensor *array, quern_layout layout, enum spacing spacing,
                 uint64_t seed);
bool is_unwritten(const struct held *held);
/* Frees it, and gives its values. Fails the test if a byte between or around them was written. */
quern_tensor collect(struct held *held);
void release(struct held *held);
quern_tensor one_image(const struct held *held, int64_t index);

#endif

/* Valid calls, drawn at random around the sizes at which kernels change their ways. */
#ifndef QUERN_TESTS_RESIZE_TRIALS_H
#define QUERN_TESTS_RESIZE_TRIALS_H

#include "filter/arithmetic.h"
#include "resample/arrays.h"

#define PICK(state, options) ((options)[random_between((state), 0, COUNT_OF(options) - 1)])

static inline bool one_in(uint64_t *state, int64_t odds)
{
    return random_between(state, 1, odds) == 1;
}

/* A tensor without its data, and how to hold it. */
struct operand {
    quern_tensor shape;
    enum spacing spacing;
};

struct trial {
    quern_resize_params params;
    struct operand src, dst;
    enum content content;
    uint64_t seed; /* of the values, the gaps and the alignment */
};

/* One row of a framework's table, with one of its dtypes. */
struct kind {
    quern_compat compat;
    const struct arithmetic *row;
    quern_dtype dtype;
};

/* Steps a zeroed `kind` through all of them; false at the end. */
bool next_of_all_kinds(struct kind *kind);
/* Leaves out those that refuse some sizes or factors: ONNX's, and OpenCV's area. */
bool next_kind(struct kind *kind);

/* Its destination has at most about `elements`, and its source a few times that. */
struct trial random_trial(uint64_t *state, struct kind kind, int64_t elements);

/* One dense image of one channel, from h by w to out_h by out_w. */
struct trial plain_trial(quern_dtype dtype, quern_resize_params params, int64_t h, int64_t w,
                         int64_t out_h, int64_t out_w);

struct held hold_operand(const struct operand *operand, const quern_tensor *values, uint64_t seed);
quern_tensor source_of(const struct trial *trial);
/* The source of a recorded result; see README.md. */
quern_tensor recorded_input(const struct trial *trial);
quern_box random_box(uint64_t *state, const quern_tensor *image, bool whole_pixels);
quern_tensor run_trial(quern_context *context, const struct trial *trial, const quern_tensor *src);

enum { MAX_IMAGES = 3 };

struct preprocess_trial {
    quern_preprocess_params params;
    struct operand images[MAX_IMAGES], batch;
    enum content content;
    uint64_t seed;
};

struct preprocess_trial random_preprocess_trial(uint64_t *state, quern_dtype dtype,
                                                quern_layout layout);
quern_tensor image_of(const struct preprocess_trial *trial, int64_t index);
quern_tensor run_preprocess_trial(quern_context *context, const struct preprocess_trial *trial,
                                  quern_placement *placements);

/* For a failure's message. The text lasts until the next call. */
const char *describe_trial(const struct trial *trial);
const char *describe_preprocess_trial(const struct preprocess_trial *trial);

#endif

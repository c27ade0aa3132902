/* Turns a fuzzer's bytes into arguments: mostly plausible ones, but any field may be anything. */
#ifndef QUERN_TESTS_FUZZ_ARGUMENTS_H
#define QUERN_TESTS_FUZZ_ARGUMENTS_H

#include <quern/quern.h>

/* Gives zeros once it is used up, and zeros make a valid call. */
struct input {
    const uint8_t *at, *end;
};

/* From 0 to count - 1, for a count of up to 256. */
int take_choice(struct input *input, int count);
/* Usually `plausible`. */
int64_t take_whole(struct input *input, int64_t plausible);
double take_real(struct input *input, double plausible);

quern_tensor take_tensor(struct input *input);
/* Usually with the dtype, layout, quantization, n and c of `like`, and with h and w as given. */
quern_tensor take_tensor_like(struct input *input, const quern_tensor *like, int64_t h, int64_t w);
/* Often in a simple ratio to `other`. */
int64_t take_side(struct input *input, int64_t other);

quern_region take_region(struct input *input);
quern_resize_params take_resize_params(struct input *input);
quern_unfold_params take_unfold_params(struct input *input);
quern_preprocess_params take_preprocess_params(struct input *input);

#endif

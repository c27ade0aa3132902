/* Exactly the memory that a tensor describes, worked out apart from the library's own checks. */
#ifndef QUERN_TESTS_FUZZ_BUFFERS_H
#define QUERN_TESTS_FUZZ_BUFFERS_H

#include <quern/quern.h>
#include <stdbool.h>

int64_t element_bytes(quern_dtype dtype);

/* They wrap, for a tensor that the library must refuse. */
struct strides {
    int64_t image, channel, row, pixel;
};

struct strides strides_of(const quern_tensor *tensor);

/* Sets `data` to a heap block: of noise from a seed above 0, else of a pattern. A tensor that is
 * empty, malformed, or too large to be worth running gets NULL. */
void give_memory(quern_tensor *tensor, uint64_t seed);

bool holds_only_pattern(const quern_tensor *tensor);
uint64_t hash_memory(const quern_tensor *tensor);
/* Hashes the elements, all NaNs alike, and puts the pattern back in their place. */
uint64_t take_elements(const quern_tensor *tensor);

#endif

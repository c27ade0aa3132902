/* Single elements of f32, f16, u8 and i8, as doubles. */
#ifndef QUERN_ONNXRUNTIME_ELEMENT_H
#define QUERN_ONNXRUNTIME_ELEMENT_H

#include <quern/quern.h>

int64_t element_size(quern_dtype dtype);
double element_load(quern_dtype dtype, const void *data, int64_t index);
/* Rounds to even. Integers saturate. */
void element_store(quern_dtype dtype, void *data, int64_t index, double value);

#endif

/* Resize by its definition, an element at a time. It serves the runs for which Quern has no plan,
 * since a node cannot be handed back once it is taken. It allocates nothing, and cannot fail. */
#ifndef QUERN_ONNXRUNTIME_GENERAL_H
#define QUERN_ONNXRUNTIME_GENERAL_H

#include "geometry.h"

/* Makes the output's elements from `begin` up to `end`. */
void general_resize(const struct resize *resize, const struct geometry *geometry, const void *src,
                    void *dst, int64_t begin, int64_t end);

#endif

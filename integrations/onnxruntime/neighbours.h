/* What taking a group would cost the nodes around it. ONNX Runtime optimizes the CPU provider's
 * nodes after they are shared out, and stops at any other provider's. */
#ifndef QUERN_ONNXRUNTIME_NEIGHBOURS_H
#define QUERN_ONNXRUNTIME_NEIGHBOURS_H

#include "resize.h"

/* Gives NULL, or why the model is faster if the group is not taken. */
const char *neighbours_object(const struct group *group, const struct resize *resize);

#endif

/* Runs a group of nodes that the provider has taken. */
#ifndef QUERN_ONNXRUNTIME_KERNEL_H
#define QUERN_ONNXRUNTIME_KERNEL_H

#include <quern/quern.h>

#include "ort.h"

/* `graph` holds the group, and `fused` is the node that stands for it. */
OrtStatus *kernel_create(quern_context *context, const OrtGraph *graph, const OrtNode *fused,
                         OrtNodeComputeInfo **result);
void kernel_destroy(OrtNodeComputeInfo *info);

#endif

/* Which nodes the provider takes. */
#ifndef QUERN_ONNXRUNTIME_CHOOSE_H
#define QUERN_ONNXRUNTIME_CHOOSE_H

#include "resize.h"

/* Gives NULL and the nodes to take with a Resize, or else why it is declined. */
const char *choose_group(quern_context *context, const OrtNode *node, struct group *group);

#endif

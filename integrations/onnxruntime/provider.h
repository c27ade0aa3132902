/* One session's execution provider. */
#ifndef QUERN_ONNXRUNTIME_PROVIDER_H
#define QUERN_ONNXRUNTIME_PROVIDER_H

#include "ort.h"

#define PROVIDER_NAME "QuernExecutionProvider"

OrtStatus *provider_create(const OrtLogger *logger, OrtEp **result);
void provider_destroy(OrtEp *ep);

#endif

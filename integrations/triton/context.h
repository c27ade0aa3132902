/* The one context of all models and instances. Triton keeps a backend until it exits, so the
 * context and its threads last only from the first model's load to the last one's unload. */
#ifndef QUERN_TRITON_CONTEXT_H
#define QUERN_TRITON_CONTEXT_H

#include <quern/quern.h>

#include "triton.h"

triton_error *acquire_context(triton_backend *backend, quern_context **context);
void release_context(void);

#endif

/* What operations need from a context. */
#ifndef QUERN_RUNTIME_CONTEXT_H
#define QUERN_RUNTIME_CONTEXT_H

#include <quern/quern.h>

#include "simd/kernels.h"

/* Replaces a NULL `*context` by the process's default one, which is made at its first use. */
quern_status quern_context_resolve(quern_context **context);

const struct kernels *quern_context_kernels(const quern_context *context);

/* Whether quern_schedule_log() prints, for a caller that would first have to compose a name. */
bool quern_context_is_verbose(const quern_context *context);

#endif

/* The inside of a context, for the files that make it, report on it and schedule on it. */
#ifndef QUERN_RUNTIME_CONTEXT_STATE_H
#define QUERN_RUNTIME_CONTEXT_STATE_H

#include "parallel/parallel_for.h"
#include "runtime/context.h"
#include "runtime/settings.h"

struct quern_context {
    const struct kernels *kernels;
    struct pool *pool;        /* NULL for one thread */
    struct settings settings; /* as they are in force */
    struct cpu_domain domain;
    char *cpu_list;
    int64_t quota; /* in thousandths of a CPU; 0 = none */
};

#endif

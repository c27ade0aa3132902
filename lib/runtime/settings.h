/* What was asked of a context, in its config or else in the environment. */
#ifndef QUERN_RUNTIME_SETTINGS_H
#define QUERN_RUNTIME_SETTINGS_H

#include <quern/quern.h>

#include "parallel/host/cpu_set.h"

enum { MAX_THREADS = MAX_CPUS };

/* A zero field of `config` is still to be chosen for the host. */
struct settings {
    quern_config config;
    struct cpu_set cpus; /* config.cpus, if that is not NULL */
    quern_origins origins;
    bool verbose;
    bool openmp_binds;   /* a variable of OpenMP's may ask for binding */
    bool openmp_unbinds; /* OMP_PROC_BIND forbids it */
    bool openmp_passive; /* OMP_WAIT_POLICY forbids spinning */
    bool openmp_sizes_stacks;
};

/* Refuses a bad field or QUERN_* variable by its name. `config` may be NULL. */
quern_status quern_settings_read(const quern_config *config, struct settings *settings);

/* As QUERN_ISA spells it. */
const char *quern_isa_word(quern_isa isa);

#endif

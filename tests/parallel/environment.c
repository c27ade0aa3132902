#include "environment.h"

#include "base/util.h"

void clear_environment(void)
{
    static const char *const names[] = {"QUERN_NUM_THREADS", "QUERN_PINNING",    "QUERN_ISA",
                                        "QUERN_CPUS",        "QUERN_GRAIN_SIZE", "QUERN_VERBOSE",
                                        "OMP_NUM_THREADS",   "OMP_PROC_BIND",    "OMP_PLACES"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        unsetenv(names[i]);
}

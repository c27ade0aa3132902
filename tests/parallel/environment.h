/* What the tests put in the environment, and take out of it. */
#ifndef QUERN_TESTS_PARALLEL_ENVIRONMENT_H
#define QUERN_TESTS_PARALLEL_ENVIRONMENT_H

/* Two packages, each a NUMA node of 8 caches; 128 cores with 256 CPUs. */
#define BIG_HOST "pack:2 [numa] l3:8(size=32MiB) l2:8(size=1MiB) l1d:1(size=32KiB) core:1 pu:2"

/* Drops the variables that a context reads, so that the tester's own cannot matter. */
void clear_environment(void);

#endif

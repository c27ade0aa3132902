/* Which CPU each thread of a team gets: a pure function of the topology. */
#ifndef QUERN_PARALLEL_HOST_PLACEMENT_H
#define QUERN_PARALLEL_HOST_PLACEMENT_H

#include "parallel/host/topology.h"

enum placement { PLACEMENT_COMPACT, PLACEMENT_SPREAD };

/* Gives the CPUs of `threads` threads, to be freed; NULL if memory ran out. Every core is used
 * before any SMT sibling, fast cores before slow ones, and every CPU before any is used twice.
 * `allowed` holds at least one CPU of the topology. */
struct cpu *quern_assign_cpus(const struct topology *topology, const struct cpu_set *allowed,
                              enum placement placement, int threads);

#endif

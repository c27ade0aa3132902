/* The host's CPUs, and what they share. */
#ifndef QUERN_PARALLEL_HOST_TOPOLOGY_H
#define QUERN_PARALLEL_HOST_TOPOLOGY_H

#include "parallel/host/cpu_set.h"

struct hwloc_topology;

/* One hardware thread. Parts are numbered over the whole host; `cache` is the last level. */
struct cpu {
    int number; /* the operating system's */
    int package, node, cache, core;
    int kind; /* 0 for the fastest kind of core */
};

struct topology {
    bool pretend; /* from HWLOC_SYNTHETIC or HWLOC_XMLFILE, so that nothing can be bound to it */
    int count;
    struct cpu cpus[];
};

/* How many of each part a set of CPUs touches. */
struct topology_counts {
    int packages, nodes, caches, cores, cpus;
};

/* Loaded at the first call, and kept. NULL if memory ran out. */
const struct topology *quern_host_topology(void);

/* What matters of a loaded hwloc topology, to be freed. NULL if memory ran out. */
struct topology *quern_topology_from_hwloc(struct hwloc_topology *hwloc);

/* NULL if the host has no CPU of that number. */
const struct cpu *quern_topology_find(const struct topology *topology, int number);

struct topology_counts quern_topology_count(const struct topology *topology,
                                            const struct cpu_set *set);

#endif

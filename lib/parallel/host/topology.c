#include "parallel/host/topology.h"

#include <hwloc.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/util.h"
#include "parallel/process.h"

static struct topology *new_topology(int cpus)
{
    return calloc(1, sizeof(struct topology) + (size_t)cpus * sizeof(struct cpu));
}

static int ancestor_index(hwloc_topology_t hwloc, hwloc_obj_t pu, hwloc_obj_type_t type, int absent)
{
    hwloc_obj_t ancestor = hwloc_get_ancestor_obj_by_type(hwloc, type, pu);
    return ancestor ? (int)ancestor->logical_index : absent;
}

/* The outermost level of cache that the host has, or else its packages. */
static hwloc_obj_type_t last_cache_type(hwloc_topology_t hwloc)
{
    static const hwloc_obj_type_t levels[] = {HWLOC_OBJ_L3CACHE, HWLOC_OBJ_L2CACHE};
    for (size_t i = 0; i < COUNT_OF(levels); i++) {
        if (hwloc_get_nbobjs_by_type(hwloc, levels[i]) > 0)
            return levels[i];
    }
    return HWLOC_OBJ_PACKAGE;
}

static int nearest_node(hwloc_topology_t hwloc, hwloc_obj_t pu)
{
    hwloc_obj_t node =
        hwloc_get_next_obj_covering_cpuset_by_type(hwloc, pu->cpuset, HWLOC_OBJ_NUMANODE, NULL);
    return node ? (int)node->logical_index : 0;
}

/* NULL if hwloc does not know it. */
static const char *kind_info(hwloc_topology_t hwloc, int kind, const char *name)
{
    unsigned count = 0;
    struct hwloc_info_s *infos = NULL;
    hwloc_cpukinds_get_info(hwloc, (unsigned)kind, NULL, NULL, &count, &infos, 0);
    for (unsigned i = 0; i < count; i++) {
        if (!strcmp(infos[i].name, name))
            return infos[i].value;
    }
    return NULL;
}

/* hwloc makes a kind of each top frequency, and a uniform CPU's best cores boost up to a tenth
 * higher than the rest. Only another type of core, or a wider gap, counts here. Where hwloc gives
 * no measure at all, its ranking is the operating system's own. */
static bool is_really_slower(hwloc_topology_t hwloc, int kind, int faster)
{
    enum { SAME_KIND_PERCENT = 85 };
    const char *type = kind_info(hwloc, kind, "CoreType");
    const char *faster_type = kind_info(hwloc, faster, "CoreType");
    if (type && faster_type && strcmp(type, faster_type) != 0)
        return true;
    const char *top = "FrequencyMaxMHz";
    const char *measures[] = {"LinuxCapacity",
                              kind_info(hwloc, kind, top) ? top : "FrequencyBaseMHz"};
    bool measured = false;
    for (size_t i = 0; i < COUNT_OF(measures); i++) {
        const char *speed = kind_info(hwloc, kind, measures[i]);
        const char *faster_speed = kind_info(hwloc, faster, measures[i]);
        if (!speed || !faster_speed)
            continue;
        if (100 * strtod(speed, NULL) < SAME_KIND_PERCENT * strtod(faster_speed, NULL))
            return true;
        measured = true;
    }
    return !measured;
}

/* hwloc lists its kinds from the slowest up, unless their "efficiency" is negative, or unknown. */
static int kind_of(hwloc_topology_t hwloc, hwloc_obj_t pu)
{
    int own = hwloc_cpukinds_get_by_cpuset(hwloc, pu->cpuset, 0);
    int efficiency = -1;
    if (own >= 0)
        hwloc_cpukinds_get_info(hwloc, (unsigned)own, NULL, &efficiency, NULL, NULL, 0);
    int faster_kinds = 0;
    int first_of_kind = hwloc_cpukinds_get_nr(hwloc, 0) - 1;
    for (int next = first_of_kind - 1; efficiency >= 0 && next >= own; next--) {
        if (is_really_slower(hwloc, next, first_of_kind)) {
            first_of_kind = next;
            faster_kinds++;
        }
    }
    return faster_kinds;
}

struct topology *quern_topology_from_hwloc(hwloc_topology_t hwloc)
{
    struct topology *topology = new_topology(hwloc_get_nbobjs_by_type(hwloc, HWLOC_OBJ_PU));
    if (!topology)
        return NULL;
    topology->pretend = !hwloc_topology_is_thissystem(hwloc);
    hwloc_obj_t pu = NULL;
    while ((pu = hwloc_get_next_obj_by_type(hwloc, HWLOC_OBJ_PU, pu))) {
        topology->cpus[topology->count++] =
            (struct cpu){.number = (int)pu->os_index,
                         .package = ancestor_index(hwloc, pu, HWLOC_OBJ_PACKAGE, 0),
                         .node = nearest_node(hwloc, pu),
                         .cache = ancestor_index(hwloc, pu, last_cache_type(hwloc), 0),
                         .core = ancestor_index(hwloc, pu, HWLOC_OBJ_CORE, (int)pu->logical_index),
                         .kind = kind_of(hwloc, pu)};
    }
    return topology;
}

/* For a sandbox in which hwloc learns nothing: each CPU counts as a core. */
static struct topology *flat_topology(void)
{
    int count = (int)clamp64(sysconf(_SC_NPROCESSORS_CONF), 1, MAX_CPUS);
    struct topology *topology = new_topology(count);
    for (int i = 0; topology && i < count; i++)
        topology->cpus[topology->count++] = (struct cpu){.number = i, .core = i};
    return topology;
}

static struct topology *load_topology(void)
{
    hwloc_topology_t hwloc = NULL;
    if (hwloc_topology_init(&hwloc) != 0)
        return NULL;
    /* Disallowed CPUs are kept, since the cpuset may have grown by the next context. */
    hwloc_topology_set_flags(hwloc, HWLOC_TOPOLOGY_FLAG_DONT_CHANGE_BINDING |
                                        HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED);
    struct topology *topology =
        hwloc_topology_load(hwloc) == 0 ? quern_topology_from_hwloc(hwloc) : flat_topology();
    hwloc_topology_destroy(hwloc);
    return topology;
}

const struct topology *quern_host_topology(void)
{
    static const struct topology *host;
    quern_process_lock();
    if (!host)
        host = load_topology();
    const struct topology *topology = host;
    quern_process_unlock();
    return topology;
}

const struct cpu *quern_topology_find(const struct topology *topology, int number)
{
    for (int i = 0; i < topology->count; i++) {
        if (topology->cpus[i].number == number)
            return &topology->cpus[i];
    }
    return NULL;
}

/* How many values the field at `offset` of struct cpu takes over a set. */
static int count_distinct(const struct topology *topology, const struct cpu_set *set, size_t offset)
{
    struct cpu_set seen = {0};
    for (int i = 0; i < topology->count; i++) {
        if (quern_cpus_have(set, topology->cpus[i].number))
            quern_cpus_add(&seen, *(const int *)((const char *)&topology->cpus[i] + offset));
    }
    return quern_cpus_count(&seen);
}

struct topology_counts quern_topology_count(const struct topology *topology,
                                            const struct cpu_set *set)
{
    return (struct topology_counts){
        .packages = count_distinct(topology, set, offsetof(struct cpu, package)),
        .nodes = count_distinct(topology, set, offsetof(struct cpu, node)),
        .caches = count_distinct(topology, set, offsetof(struct cpu, cache)),
        .cores = count_distinct(topology, set, offsetof(struct cpu, core)),
        .cpus = count_distinct(topology, set, offsetof(struct cpu, number))};
}

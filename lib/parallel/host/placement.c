#include "parallel/host/placement.h"

#include <stdlib.h>

/* What CPUs are sorted by, the weightiest first. The three turns are 0 for compact placement. */
enum key { SIBLING, KIND, CORE_TURN, CACHE_TURN, NODE_TURN, PACKAGE, NODE, CACHE, CORE, KEYS };

struct candidate {
    int keys[KEYS];
    const struct cpu *cpu;
};

/* KEYS if there is none. */
static int first_difference(const struct candidate *a, const struct candidate *b)
{
    int key = 0;
    while (key < KEYS && a->keys[key] == b->keys[key])
        key++;
    return key;
}

static int compare(const void *left, const void *right)
{
    const struct candidate *a = left;
    const struct candidate *b = right;
    int key = first_difference(a, b);
    return key < KEYS ? a->keys[key] - b->keys[key] : 0;
}

/* A topology lists the CPUs of one core together. */
static int list_candidates(const struct topology *topology, const struct cpu_set *allowed,
                           struct candidate *list)
{
    int count = 0;
    for (const struct cpu *cpu = topology->cpus; cpu < topology->cpus + topology->count; cpu++) {
        if (!quern_cpus_have(allowed, cpu->number))
            continue;
        bool follows_sibling = count && list[count - 1].keys[CORE] == cpu->core;
        int sibling = follows_sibling ? list[count - 1].keys[SIBLING] + 1 : 0;
        list[count++] = (struct candidate){{[SIBLING] = sibling,
                                            [KIND] = cpu->kind,
                                            [PACKAGE] = cpu->package,
                                            [NODE] = cpu->node,
                                            [CACHE] = cpu->cache,
                                            [CORE] = cpu->core},
                                           cpu};
    }
    return count;
}

/* Numbers each core within its cache, each cache within its node and each node within its package,
 * from the compact order. Sorting by these gives a round robin. */
static void assign_turns(struct candidate *list, int count)
{
    struct candidate previous = list[0];
    for (int i = 1; i < count; i++) {
        int changed = first_difference(&previous, &list[i]);
        previous = list[i];
        const int *before = list[i - 1].keys;
        int *keys = list[i].keys;
        keys[NODE_TURN] = changed < NODE ? 0 : before[NODE_TURN] + (changed == NODE);
        keys[CACHE_TURN] = changed < CACHE ? 0 : before[CACHE_TURN] + (changed == CACHE);
        keys[CORE_TURN] = changed < CORE ? 0 : before[CORE_TURN] + 1;
    }
}

struct cpu *quern_assign_cpus(const struct topology *topology, const struct cpu_set *allowed,
                              enum placement placement, int threads)
{
    struct candidate *list = calloc((size_t)topology->count, sizeof *list);
    if (!list)
        return NULL;
    int count = list_candidates(topology, allowed, list);
    qsort(list, (size_t)count, sizeof *list, compare);
    if (placement == PLACEMENT_SPREAD) {
        assign_turns(list, count);
        qsort(list, (size_t)count, sizeof *list, compare);
    }
    struct cpu *cpus = count ? calloc((size_t)threads, sizeof *cpus) : NULL;
    for (int thread = 0; cpus && thread < threads; thread++)
        cpus[thread] = *list[thread % count].cpu;
    free(list);
    return cpus;
}

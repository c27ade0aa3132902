#include "parallel/host/cpu_set.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

void quern_cpus_add(struct cpu_set *set, int cpu)
{
    CPU_SET_S((size_t)cpu, sizeof *set, set->bits);
}

void quern_cpus_remove(struct cpu_set *set, int cpu)
{
    CPU_CLR_S((size_t)cpu, sizeof *set, set->bits);
}

bool quern_cpus_have(const struct cpu_set *set, int cpu)
{
    return CPU_ISSET_S((size_t)cpu, sizeof *set, set->bits);
}

int quern_cpus_count(const struct cpu_set *set)
{
    return CPU_COUNT_S(sizeof *set, set->bits);
}

bool quern_cpus_equal(const struct cpu_set *set, const struct cpu_set *other)
{
    return CPU_EQUAL_S(sizeof *set, set->bits, other->bits);
}

void quern_cpus_intersect(struct cpu_set *set, const struct cpu_set *other)
{
    CPU_AND_S(sizeof *set, set->bits, set->bits, other->bits);
}

void quern_cpus_unite(struct cpu_set *set, const struct cpu_set *other)
{
    CPU_OR_S(sizeof *set, set->bits, set->bits, other->bits);
}

/* Passes a number and the spaces around it. Negative if there is none, or it is too large. */
static int take_number(const char **text)
{
    while (isspace((unsigned char)**text))
        ++*text;
    if (!isdigit((unsigned char)**text))
        return -1;
    char *end = NULL;
    long number = strtol(*text, &end, 10);
    while (isspace((unsigned char)*end))
        end++;
    *text = end;
    return number < MAX_CPUS ? (int)number : -1;
}

/* hwloc's own reader takes "3-1", "1-" and "1x" for lists, and a typing error must be refused. */
bool quern_cpus_parse(const char *text, struct cpu_set *set)
{
    *set = (struct cpu_set){0};
    for (;; text++) {
        int first = take_number(&text);
        int last = first;
        if (*text == '-') {
            text++;
            last = take_number(&text);
        }
        if (first < 0 || last < first)
            return false;
        for (int cpu = first; cpu <= last; cpu++)
            quern_cpus_add(set, cpu);
        if (*text != ',')
            return !*text;
    }
}

char *quern_cpus_format(const struct cpu_set *set)
{
    size_t size = (size_t)quern_cpus_count(set) * sizeof "4095," + 1;
    char *text = calloc(size, 1);
    size_t used = 0;
    for (int cpu = 0; text && cpu < MAX_CPUS; cpu++) {
        if (!quern_cpus_have(set, cpu))
            continue;
        if (!quern_cpus_have(set, cpu - 1))
            used += (size_t)snprintf(text + used, size - used, "%s%d", used ? "," : "", cpu);
        else if (!quern_cpus_have(set, cpu + 1))
            used += (size_t)snprintf(text + used, size - used, "-%d", cpu);
    }
    return text;
}

bool quern_affinity_get(pid_t thread, struct cpu_set *set)
{
    *set = (struct cpu_set){0};
    return sched_getaffinity(thread, sizeof *set, set->bits) == 0;
}

bool quern_affinity_set(pid_t thread, const struct cpu_set *set)
{
    return sched_setaffinity(thread, sizeof *set, set->bits) == 0;
}

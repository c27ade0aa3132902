/* Sets of CPUs, by the operating system's numbers. */
#ifndef QUERN_PARALLEL_HOST_CPU_SET_H
#define QUERN_PARALLEL_HOST_CPU_SET_H

#include <sched.h>
#include <stdbool.h>

enum { MAX_CPUS = 4096 };

/* Empty when zeroed. One cpu_set_t holds only 1024. */
struct cpu_set {
    cpu_set_t bits[MAX_CPUS / CPU_SETSIZE];
};

/* Numbers outside [0, MAX_CPUS) are in no set. */
void quern_cpus_add(struct cpu_set *set, int cpu);
void quern_cpus_remove(struct cpu_set *set, int cpu);
bool quern_cpus_have(const struct cpu_set *set, int cpu);
int quern_cpus_count(const struct cpu_set *set);
bool quern_cpus_equal(const struct cpu_set *set, const struct cpu_set *other);
void quern_cpus_intersect(struct cpu_set *set, const struct cpu_set *other);
void quern_cpus_unite(struct cpu_set *set, const struct cpu_set *other);

/* Reads a list such as "0-7, 16"; false if it is anything else. */
bool quern_cpus_parse(const char *text, struct cpu_set *set);

/* The list, to be freed; NULL if memory ran out. */
char *quern_cpus_format(const struct cpu_set *set);

/* `thread` is a kernel thread id, or 0 for the calling thread. False if the kernel refuses. */
bool quern_affinity_get(pid_t thread, struct cpu_set *set);
bool quern_affinity_set(pid_t thread, const struct cpu_set *set);

#endif

#include "parallel/host/binding.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

struct pinned_worker {
    pid_t thread; /* 0 until it has settled */
    const struct cpu *cpu;
    atomic_bool loose;
};

struct binding {
    const struct cpu_domain *domain;
    int workers;
    bool has_cpu_each;
    atomic_int caller_cpu; /* where the last caller that made room was running */
    atomic_bool busy;      /* guards what follows; only a worker that is starting waits for it */
    const struct cpu *vacant;
    struct pinned_worker pinned[];
};

struct binding *quern_binding_create(const struct cpu_domain *domain, int workers)
{
    struct binding *binding =
        calloc(1, sizeof *binding + (size_t)workers * sizeof(struct pinned_worker));
    if (binding) {
        binding->domain = domain;
        binding->workers = workers;
        binding->has_cpu_each = workers < quern_cpus_count(&domain->allowed);
    }
    return binding;
}

static bool pins(const struct binding *binding)
{
    return binding->domain->cpus && !binding->domain->topology->pretend;
}

void quern_binding_reset(struct binding *binding)
{
    atomic_store(&binding->caller_cpu, -1);
    atomic_store(&binding->busy, false);
    if (!pins(binding))
        return;
    binding->vacant = binding->domain->cpus;
    for (int worker = 0; worker < binding->workers; worker++)
        binding->pinned[worker] = (struct pinned_worker){.cpu = binding->vacant + 1 + worker};
}

void quern_binding_confine(const struct binding *binding)
{
    if (!binding->domain->topology->pretend)
        quern_affinity_set(0, &binding->domain->allowed);
}

static struct cpu_set only(const struct cpu *cpu)
{
    struct cpu_set set = {0};
    quern_cpus_add(&set, cpu->number);
    return set;
}

static void pin(const struct pinned_worker *pinned)
{
    struct cpu_set set = only(pinned->cpu);
    quern_affinity_set(pinned->thread, &set);
}

/* Keeps what is allowed of the place that OpenMP gave this thread; false if nothing is. */
static bool keep_openmp_place(const struct cpu_domain *domain)
{
    struct cpu_set set;
    quern_affinity_get(0, &set);
    quern_cpus_intersect(&set, &domain->allowed);
    return quern_affinity_set(0, &set);
}

void quern_binding_bind_self(struct binding *binding, int worker)
{
    if (binding->domain->openmp_binds && keep_openmp_place(binding->domain))
        return;
    quern_binding_confine(binding);
    while (atomic_exchange(&binding->busy, true))
        sched_yield();
    binding->pinned[worker].thread = gettid();
    if (pins(binding))
        pin(&binding->pinned[worker]);
    atomic_store(&binding->busy, false);
}

/* The worker on this very CPU, else one on its core unless the vacant CPU is there too. */
static struct pinned_worker *in_the_way(struct binding *binding, int number)
{
    const struct cpu *cpu = quern_topology_find(binding->domain->topology, number);
    if (!cpu || binding->vacant->number == cpu->number)
        return NULL;
    struct pinned_worker *sibling = NULL;
    for (int worker = 0; worker < binding->workers; worker++) {
        struct pinned_worker *pinned = &binding->pinned[worker];
        if (pinned->cpu->number == cpu->number)
            return pinned;
        if (pinned->cpu->core == cpu->core && binding->vacant->core != cpu->core)
            sibling = pinned;
    }
    return sibling;
}

void quern_binding_avoid_caller(struct binding *binding)
{
    int cpu = sched_getcpu();
    if (cpu == atomic_load(&binding->caller_cpu) || atomic_exchange(&binding->busy, true))
        return;
    struct pinned_worker *pinned = pins(binding) ? in_the_way(binding, cpu) : NULL;
    if (pinned) {
        const struct cpu *left = pinned->cpu;
        pinned->cpu = binding->vacant;
        binding->vacant = left;
        if (pinned->thread)
            pin(pinned);
    }
    atomic_store(&binding->caller_cpu, cpu);
    atomic_store(&binding->busy, false);
}

void quern_binding_widen_pin(struct binding *binding, int worker)
{
    int cpu = sched_getcpu();
    if (!pins(binding) || !quern_cpus_have(&binding->domain->allowed, cpu) ||
        atomic_exchange(&binding->busy, true))
        return;
    struct pinned_worker *pinned = &binding->pinned[worker];
    if (pinned->thread) {
        struct cpu_set set = only(pinned->cpu);
        quern_cpus_add(&set, cpu);
        atomic_store(&pinned->loose, true);
        quern_affinity_set(pinned->thread, &set);
    }
    atomic_store(&binding->busy, false);
}

void quern_binding_restore_pin(struct binding *binding, int worker)
{
    struct pinned_worker *pinned = &binding->pinned[worker];
    if (!atomic_load(&pinned->loose) || atomic_exchange(&binding->busy, true))
        return;
    atomic_store(&pinned->loose, false);
    pin(pinned);
    atomic_store(&binding->busy, false);
}

static bool steers(const struct binding *binding)
{
    const struct cpu_domain *domain = binding->domain;
    return !domain->cpus && !domain->openmp_binds && !domain->topology->pretend &&
           binding->has_cpu_each;
}

void quern_binding_before_wake(const struct binding *binding, int worker)
{
    if (!steers(binding))
        return;
    struct cpu_set others = binding->domain->allowed;
    quern_cpus_remove(&others, sched_getcpu());
    quern_cpus_remove(&others, atomic_load(&binding->caller_cpu));
    quern_affinity_set(binding->pinned[worker].thread, &others);
}

void quern_binding_after_wake(const struct binding *binding)
{
    if (steers(binding))
        quern_binding_confine(binding);
}

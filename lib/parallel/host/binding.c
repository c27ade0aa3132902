#include "parallel/host/binding.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

struct resident {
    pid_t thread; /* 0 until it has settled */
    const struct cpu *place;
    atomic_bool loose;
};

struct binding {
    const struct territory *territory;
    int members;
    bool has_cpu_each;
    atomic_int caller_cpu; /* where the last caller that made room was running */
    atomic_bool busy;      /* guards what follows; only a member that is starting waits for it */
    const struct cpu *vacant;
    struct resident residents[];
};

struct binding *quern_binding_create(const struct territory *territory, int members)
{
    struct binding *binding =
        calloc(1, sizeof *binding + (size_t)members * sizeof(struct resident));
    if (binding) {
        binding->territory = territory;
        binding->members = members;
        binding->has_cpu_each = members < quern_cpus_count(&territory->allowed);
    }
    return binding;
}

static bool pins(const struct binding *binding)
{
    return binding->territory->places && !binding->territory->topology->pretend;
}

void quern_binding_reset(struct binding *binding)
{
    atomic_store(&binding->caller_cpu, -1);
    atomic_store(&binding->busy, false);
    if (!pins(binding))
        return;
    binding->vacant = binding->territory->places;
    for (int member = 0; member < binding->members; member++)
        binding->residents[member] = (struct resident){.place = binding->vacant + 1 + member};
}

void quern_binding_confine(const struct binding *binding)
{
    if (!binding->territory->topology->pretend)
        quern_affinity_set(0, &binding->territory->allowed);
}

static struct cpu_set only(const struct cpu *cpu)
{
    struct cpu_set set = {0};
    quern_cpus_add(&set, cpu->number);
    return set;
}

static void pin(const struct resident *resident)
{
    struct cpu_set set = only(resident->place);
    quern_affinity_set(resident->thread, &set);
}

/* Keeps what is allowed of the place that OpenMP gave this thread; false if nothing is. */
static bool keep_openmp_place(const struct territory *territory)
{
    struct cpu_set set;
    quern_affinity_get(0, &set);
    quern_cpus_intersect(&set, &territory->allowed);
    return quern_affinity_set(0, &set);
}

void quern_binding_settle(struct binding *binding, int member)
{
    if (binding->territory->openmp_binds && keep_openmp_place(binding->territory))
        return;
    quern_binding_confine(binding);
    while (atomic_exchange(&binding->busy, true))
        sched_yield();
    binding->residents[member].thread = gettid();
    if (pins(binding))
        pin(&binding->residents[member]);
    atomic_store(&binding->busy, false);
}

/* The member on this very CPU, else one on its core unless the vacant place is there too. */
static struct resident *in_the_way(struct binding *binding, int number)
{
    const struct cpu *cpu = quern_topology_find(binding->territory->topology, number);
    if (!cpu || binding->vacant->number == cpu->number)
        return NULL;
    struct resident *sibling = NULL;
    for (int member = 0; member < binding->members; member++) {
        struct resident *resident = &binding->residents[member];
        if (resident->place->number == cpu->number)
            return resident;
        if (resident->place->core == cpu->core && binding->vacant->core != cpu->core)
            sibling = resident;
    }
    return sibling;
}

void quern_binding_make_room(struct binding *binding)
{
    int cpu = sched_getcpu();
    if (cpu == atomic_load(&binding->caller_cpu) || atomic_exchange(&binding->busy, true))
        return;
    struct resident *resident = pins(binding) ? in_the_way(binding, cpu) : NULL;
    if (resident) {
        const struct cpu *left = resident->place;
        resident->place = binding->vacant;
        binding->vacant = left;
        if (resident->thread)
            pin(resident);
    }
    atomic_store(&binding->caller_cpu, cpu);
    atomic_store(&binding->busy, false);
}

void quern_binding_loosen(struct binding *binding, int member)
{
    int cpu = sched_getcpu();
    if (!pins(binding) || !quern_cpus_have(&binding->territory->allowed, cpu) ||
        atomic_exchange(&binding->busy, true))
        return;
    struct resident *resident = &binding->residents[member];
    if (resident->thread) {
        struct cpu_set set = only(resident->place);
        quern_cpus_add(&set, cpu);
        atomic_store(&resident->loose, true);
        quern_affinity_set(resident->thread, &set);
    }
    atomic_store(&binding->busy, false);
}

void quern_binding_tighten(struct binding *binding, int member)
{
    struct resident *resident = &binding->residents[member];
    if (!atomic_load(&resident->loose) || atomic_exchange(&binding->busy, true))
        return;
    atomic_store(&resident->loose, false);
    pin(resident);
    atomic_store(&binding->busy, false);
}

static bool steers(const struct binding *binding)
{
    const struct territory *territory = binding->territory;
    return !territory->places && !territory->openmp_binds && !territory->topology->pretend &&
           binding->has_cpu_each;
}

void quern_binding_steer(const struct binding *binding, int member)
{
    if (!steers(binding))
        return;
    struct cpu_set others = binding->territory->allowed;
    quern_cpus_remove(&others, sched_getcpu());
    quern_cpus_remove(&others, atomic_load(&binding->caller_cpu));
    quern_affinity_set(binding->residents[member].thread, &others);
}

void quern_binding_unsteer(const struct binding *binding)
{
    if (steers(binding))
        quern_binding_confine(binding);
}

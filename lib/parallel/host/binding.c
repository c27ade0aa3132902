#include "parallel/host/binding.h"

#include <stdlib.h>
#include <unistd.h>

#include "parallel/host/threads.h"
#include "parallel/process.h"
#include "parallel/wait.h"

struct bound_worker {
    pid_t thread;          /* 0 until it has started */
    const struct cpu *cpu; /* if it is pinned */
    atomic_bool widened;
};

struct binding {
    const struct cpu_domain *domain;
    int workers;
    bool has_cpu_each;
    unsigned generation;      /* of the process that made it */
    struct cpu_set main_cpus; /* the main thread's, when it was made */
    struct cpu_set leader_cpus;
    atomic_uint leader; /* its thread id; 0 until it is bound */
    atomic_int cpus_left;
    atomic_int caller_cpu; /* where the last caller was running */
    atomic_bool busy;      /* guards what follows; only a worker that is starting waits for it */
    const struct cpu *vacant;
    struct bound_worker bound[];
};

struct binding *quern_binding_create(const struct cpu_domain *domain, int workers)
{
    struct binding *binding =
        calloc(1, sizeof *binding + (size_t)workers * sizeof(struct bound_worker));
    if (binding) {
        binding->domain = domain;
        binding->workers = workers;
        binding->has_cpu_each = workers < quern_cpus_count(&domain->allowed);
        binding->generation = quern_process_generation();
        quern_affinity_get(getpid(), &binding->main_cpus);
    }
    return binding;
}

static bool is_pretend(const struct binding *binding)
{
    return binding->domain->topology->pretend;
}

static bool pins(const struct binding *binding)
{
    return binding->domain->cpus && !is_pretend(binding);
}

/* What `limit` leaves of `wanted`, or else all of `limit`. */
static struct cpu_set within(struct cpu_set wanted, const struct cpu_set *limit)
{
    quern_cpus_intersect(&wanted, limit);
    return quern_cpus_count(&wanted) ? wanted : *limit;
}

/* Whether every thread has been confined to `cpus` since the binding was made. An only thread on a
 * single CPU may just have pinned itself, as a caller may, unless it is a forked child's. */
static bool was_confined(const struct binding *binding, struct cpu_set *cpus)
{
    if (!quern_affinity_get(getpid(), cpus) || quern_cpus_equal(cpus, &binding->main_cpus))
        return false;
    bool may_be_pin = quern_cpus_count(cpus) == 1 && !binding->domain->follows_only_thread &&
                      binding->generation == quern_process_generation();
    return quern_threads_within(cpus) > (may_be_pin ? 1 : 0);
}

void quern_binding_reset(struct binding *binding)
{
    const struct cpu_domain *domain = binding->domain;
    struct cpu_set limit;
    binding->leader_cpus =
        was_confined(binding, &limit) ? within(domain->allowed, &limit) : domain->allowed;
    atomic_store(&binding->leader, 0);
    atomic_store(&binding->cpus_left, MAX_CPUS);
    atomic_store(&binding->caller_cpu, -1);
    atomic_store(&binding->busy, false);
    if (!pins(binding))
        return;
    binding->vacant = domain->cpus;
    for (int worker = 0; worker < binding->workers; worker++)
        binding->bound[worker] = (struct bound_worker){.cpu = domain->cpus + 1 + worker};
}

bool quern_binding_confine_leader(const struct binding *binding)
{
    if (is_pretend(binding))
        return true;
    struct cpu_set granted;
    quern_affinity_set(0, &binding->leader_cpus);
    return !quern_affinity_get(0, &granted) ||
           quern_cpus_equal(&granted, &binding->domain->allowed);
}

void quern_binding_bind_leader(struct binding *binding)
{
    quern_binding_confine_leader(binding);
    atomic_store(&binding->leader, (unsigned)quern_thread_id());
    quern_wake_all(&binding->leader);
}

/* The leader's CPUs now. */
static struct cpu_set read_limit(struct binding *binding)
{
    struct cpu_set limit;
    if (!quern_affinity_get((pid_t)atomic_load(&binding->leader), &limit))
        limit = binding->leader_cpus;
    int count = quern_cpus_count(&limit);
    int left = count < quern_cpus_count(&binding->domain->allowed) ? count : MAX_CPUS;
    if (atomic_load(&binding->cpus_left) != left)
        atomic_store(&binding->cpus_left, left);
    return limit;
}

/* It looks at the limit again afterwards, in case it has just undone a confinement. */
static void move(struct binding *binding, pid_t thread, const struct cpu_set *wanted)
{
    if (is_pretend(binding))
        return;
    struct cpu_set limit = read_limit(binding);
    struct cpu_set applied;
    do {
        applied = limit;
        struct cpu_set set = within(*wanted, &limit);
        quern_affinity_set(thread, &set);
        limit = read_limit(binding);
    } while (!quern_cpus_equal(&limit, &applied));
}

int quern_binding_cpus_left(const struct binding *binding)
{
    return atomic_load(&binding->cpus_left);
}

/* To its own CPU, and to `also` unless that is negative. */
static void pin(struct binding *binding, const struct bound_worker *bound, int also)
{
    struct cpu_set set = {0};
    quern_cpus_add(&set, bound->cpu->number);
    quern_cpus_add(&set, also);
    move(binding, bound->thread, &set);
}

void quern_binding_bind_worker(struct binding *binding, int worker)
{
    quern_sleep_while(&binding->leader, 0);
    struct cpu_set set = binding->domain->allowed;
    if (binding->domain->openmp_binds)
        quern_affinity_get(0, &set);
    move(binding, 0, &set);
    while (atomic_exchange(&binding->busy, true))
        sched_yield();
    binding->bound[worker].thread = quern_thread_id();
    if (pins(binding))
        pin(binding, &binding->bound[worker], -1);
    atomic_store(&binding->busy, false);
}

void quern_binding_unbind_worker(struct binding *binding, const struct cpu_set *previous)
{
    if (is_pretend(binding))
        return;
    struct cpu_set limit = read_limit(binding);
    quern_affinity_set(0, quern_cpus_equal(&limit, &binding->leader_cpus) ? previous : &limit);
}

/* The worker on this very CPU, else one on its core unless the vacant CPU is there too. */
static struct bound_worker *in_the_way(struct binding *binding, int number)
{
    const struct cpu *cpu = quern_topology_find(binding->domain->topology, number);
    if (!cpu || binding->vacant->number == cpu->number)
        return NULL;
    struct bound_worker *sibling = NULL;
    for (int worker = 0; worker < binding->workers; worker++) {
        struct bound_worker *bound = &binding->bound[worker];
        if (bound->cpu->number == cpu->number)
            return bound;
        if (bound->cpu->core == cpu->core && binding->vacant->core != cpu->core)
            sibling = bound;
    }
    return sibling;
}

void quern_binding_avoid_caller(struct binding *binding)
{
    int cpu = sched_getcpu();
    if (cpu == atomic_load(&binding->caller_cpu) || atomic_exchange(&binding->busy, true))
        return;
    struct bound_worker *bound = pins(binding) ? in_the_way(binding, cpu) : NULL;
    if (bound) {
        const struct cpu *left = bound->cpu;
        bound->cpu = binding->vacant;
        binding->vacant = left;
        if (bound->thread)
            pin(binding, bound, -1);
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
    struct bound_worker *bound = &binding->bound[worker];
    if (bound->thread) {
        atomic_store(&bound->widened, true);
        pin(binding, bound, cpu);
    }
    atomic_store(&binding->busy, false);
}

void quern_binding_restore_pin(struct binding *binding, int worker)
{
    struct bound_worker *bound = &binding->bound[worker];
    if (!atomic_load(&bound->widened) || atomic_exchange(&binding->busy, true))
        return;
    atomic_store(&bound->widened, false);
    pin(binding, bound, -1);
    atomic_store(&binding->busy, false);
}

static bool bars_waker(const struct binding *binding)
{
    return !binding->domain->cpus && !binding->domain->openmp_binds && binding->has_cpu_each;
}

void quern_binding_before_wake(struct binding *binding, int worker)
{
    if (!bars_waker(binding))
        return;
    struct cpu_set others = binding->domain->allowed;
    quern_cpus_remove(&others, sched_getcpu());
    quern_cpus_remove(&others, atomic_load(&binding->caller_cpu));
    move(binding, binding->bound[worker].thread, &others);
}

void quern_binding_after_wake(struct binding *binding)
{
    if (bars_waker(binding))
        move(binding, 0, &binding->domain->allowed);
    else if (!is_pretend(binding))
        read_limit(binding);
}

#include "parallel/openmp.h"

#include <omp.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "parallel/process.h"
#include "parallel/wait.h"

static const int64_t LONGEST_EXIT_NS = 100000000;

/* libomp binds a thread the first time that it asks about processors or places. */
static int count_places(void)
{
    struct cpu_set affinity;
    struct cpu_set afterwards;
    bool known = quern_affinity_get(0, &affinity);
    int places = omp_get_num_places();
    if (known && quern_affinity_get(0, &afterwards) &&
        !CPU_EQUAL_S(sizeof affinity, affinity.bits, afterwards.bits))
        quern_affinity_set(0, &affinity);
    return places;
}

void quern_openmp_start(void)
{
    if (!quern_process_hold_exit())
        return;
    count_places();
    quern_process_release_exit();
}

bool quern_openmp_places(struct cpu_set *set)
{
    *set = (struct cpu_set){0};
    if (!quern_process_hold_exit())
        return false;
    int places = count_places();
    for (int place = 0; place < places; place++) {
        int count = omp_get_place_num_procs(place);
        int *cpus = count > 0 ? calloc((size_t)count, sizeof *cpus) : NULL;
        if (!cpus)
            continue;
        omp_get_place_proc_ids(place, cpus);
        for (int i = 0; i < count; i++)
            quern_cpus_add(set, cpus[i]);
        free(cpus);
    }
    quern_process_release_exit();
    return quern_cpus_count(set) > 0;
}

bool quern_openmp_allows_team(bool in_job)
{
    if (!quern_process_hold_exit())
        return false;
    bool outside = in_job || !omp_in_parallel();
    quern_process_release_exit();
    return outside;
}

struct probe {
    pthread_t thread;
    pid_t id;
    atomic_uint *released;
};

static void *stand_in(void *argument)
{
    struct probe *probe = argument;
    probe->id = gettid();
    quern_sleep_while(probe->released, false);
    return NULL;
}

/* A thread counts against the limits for a moment after it has been joined. */
static void await_exit(const struct probe *probe, int64_t deadline_ns)
{
    pthread_join(probe->thread, NULL);
    while (tgkill(getpid(), probe->id, 0) == 0 && quern_now_ns() < deadline_ns)
        sched_yield();
}

int quern_openmp_probe(int wanted)
{
    struct probe *probes = wanted ? calloc((size_t)wanted, sizeof *probes) : NULL;
    if (!probes)
        return 0;
    atomic_uint released = false;
    int made = 0;
    for (; made < wanted; made++) {
        probes[made].released = &released;
        if (pthread_create(&probes[made].thread, NULL, stand_in, &probes[made]) != 0)
            break;
    }
    atomic_store(&released, true);
    quern_wake_all(&released);
    int64_t deadline_ns = quern_now_ns() + LONGEST_EXIT_NS;
    for (int i = 0; i < made; i++)
        await_exit(&probes[i], deadline_ns);
    free(probes);
    /* At a limit, half of what is left stays the host's. */
    return made == wanted ? made : made / 2;
}

/* Out of line, because Clang calls the runtime on entry to any function that holds a region. */
__attribute__((noinline)) static void open_region(int threads, region_fn *body, void *argument)
{
    atomic_int arrived = 0;
    /* The region outlives the load of the moment. The setting is this thread's own. */
    omp_set_dynamic(0);
#pragma omp parallel num_threads(threads)
    {
        int thread = omp_get_thread_num();
        int granted = omp_get_num_threads();
        if (atomic_fetch_add(&arrived, 1) + 1 == granted)
            quern_process_release_exit();
        body(argument, thread, granted);
    }
}

void quern_openmp_region(int threads, region_fn *body, void *argument)
{
    if (quern_process_hold_exit())
        open_region(threads, body, argument);
}

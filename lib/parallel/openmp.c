#include "parallel/openmp.h"

#include <omp.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "parallel/process.h"

/* ---- Forks ---- */

/* Once libomp 14 has started, it reads its variables again in each forked child, and crashes on an
 * OMP_PLACES that lists CPUs. So the variable is hidden while libomp's fork handler runs, by one
 * handler that is added before the runtime starts and one that is added after. They edit `environ`,
 * since unsetenv() takes a lock that another thread may have had. */
static char **hidden_entry, *hidden_text;
static atomic_bool will_restore;

static void hide_places(void)
{
    hidden_entry = NULL;
    for (char **entry = environ; atomic_load(&will_restore) && entry && *entry; entry++) {
        if (!strncmp(*entry, "OMP_PLACES=", strlen("OMP_PLACES="))) {
            hidden_entry = entry;
            hidden_text = *entry;
            ++*entry; /* now MP_PLACES */
            return;
        }
    }
}

static void promise_to_restore(void)
{
    atomic_store(&will_restore, true);
}

static void restore_places(void)
{
    if (hidden_entry)
        *hidden_entry = hidden_text;
}

__attribute__((constructor(101))) static void add_first_fork_handler(void)
{
    pthread_atfork(NULL, NULL, hide_places);
}

static void add_last_fork_handler(void)
{
    static atomic_bool added;
    if (!atomic_exchange(&added, true))
        pthread_atfork(promise_to_restore, NULL, restore_places);
}

/* ---- The runtime ---- */

/* libomp binds a thread the first time that it asks about processors or places. */
static int count_places(void)
{
    struct cpu_set affinity;
    struct cpu_set afterwards;
    bool known = quern_affinity_get(0, &affinity);
    int places = omp_get_num_places();
    add_last_fork_handler();
    if (known && quern_affinity_get(0, &afterwards) && !quern_cpus_equal(&affinity, &afterwards))
        quern_affinity_set(0, &affinity);
    return places;
}

int quern_openmp_start(void)
{
    if (!quern_process_hold_exit())
        return 1;
    count_places();
    int limit = omp_get_thread_limit();
    quern_process_release_exit();
    return limit;
}

static struct cpu_set cpus_of_place(int place)
{
    struct cpu_set set = {0};
    int count = omp_get_place_num_procs(place);
    int *cpus = count > 0 ? calloc((size_t)count, sizeof *cpus) : NULL;
    if (!cpus)
        return set;
    omp_get_place_proc_ids(place, cpus);
    for (int i = 0; i < count; i++)
        quern_cpus_add(&set, cpus[i]);
    free(cpus);
    return set;
}

bool quern_openmp_places(struct cpu_set *set, bool *binds_main)
{
    *set = (struct cpu_set){0};
    *binds_main = false;
    if (!quern_process_hold_exit())
        return false;
    struct cpu_set of_main_thread;
    quern_affinity_get(getpid(), &of_main_thread);
    int places = count_places();
    for (int place = 0; omp_get_proc_bind() != omp_proc_bind_false && place < places; place++) {
        struct cpu_set cpus = cpus_of_place(place);
        quern_cpus_unite(set, &cpus);
        if (place == 0 || place == omp_get_place_num())
            *binds_main |= quern_cpus_equal(&cpus, &of_main_thread);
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

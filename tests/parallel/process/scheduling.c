/* Hosts that set affinities and priorities, themselves or through OpenMP. */
#include <omp.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>

#include "process.h"

/* ---- Binding by OpenMP ---- */

/* Every worker is bound to one CPU, which is `cpu` unless that is negative. */
static void require_bound_team(quern_context *context, int cpu)
{
    pid_t workers[MOST_THREADS];
    await_workers(context, TEAM - 1, workers);
    for (int i = 0; i < TEAM - 1; i++) {
        cpu_set_t set = affinity_of(workers[i]);
        REQUIRE(CPU_COUNT(&set) == 1 && (cpu < 0 || CPU_ISSET(cpu, &set)));
    }
    quern_context_destroy(context);
}

/* Under OMP_PLACES=threads. */
void places(void)
{
    cpu_set_t before = affinity_of(0);
    quern_context *context = make_team((quern_config){0});
    quern_config config;
    quern_host host;
    REQUIRE(!quern_context_config(context, &config) && !quern_context_host(context, &host));
    REQUIRE(config.pinning == QUERN_PIN_AUTO);
    require_bound_team(context, -1);
    cpu_set_t after = affinity_of(0);
    REQUIRE(CPU_EQUAL(&before, &after));
    REQUIRE(host.cpus == omp_get_num_places());

    int cpu = 0;
    char list[16];
    omp_get_place_proc_ids(omp_get_num_places() - 1, &cpu);
    (void)snprintf(list, sizeof list, "%d", cpu);
    require_bound_team(make_team((quern_config){.cpus = list}), cpu);
}

/* After it, libomp too has bound the main thread. */
static void run_hosts_region(void)
{
    int threads = 0;
#pragma omp parallel num_threads(2) reduction(+ : threads)
    threads++;
    REQUIRE(threads > 0);
}

static int cpus_of(const quern_context *context)
{
    quern_host host;
    REQUIRE(!quern_context_host(context, &host));
    return host.cpus;
}

static void use_whole_team(quern_context *inherited, int number)
{
    REQUIRE(getenv("OMP_PLACES"));
    quern_context *context = number % 2 ? inherited : make_team((quern_config){0});
    pid_t workers[MOST_THREADS];
    await_workers(context, TEAM - 1, workers);
    quern_context_destroy(context);
}

void fork_with_places(void)
{
    quern_context *context = make_team((quern_config){0});
    pid_t workers[MOST_THREADS];
    for (int child = 0; child < 6; child++) {
        if (child == 2)
            await_workers(context, TEAM - 1, workers);
        if (child == 4)
            run_hosts_region();
        run_child(use_whole_team, context, child);
    }
    quern_context_destroy(context);
}

static void restart_with(const char *variable, const char *value)
{
    set_number("EXPECTED_CPUS", cpus_of(NULL));
    REQUIRE(setenv(variable, value, 1) == 0);
    become("bound_main_thread");
}

void fork_with_listed_places(void)
{
    char list[32];
    (void)snprintf(list, sizeof list, "{%d},{%d}", sched_getcpu(), sched_getcpu());
    REQUIRE(setenv("OMP_PLACES", list, 1) == 0);
    become("fork_with_places");
}

void gomp_cpu_affinity(void)
{
    quern_config config;
    REQUIRE(!quern_context_config(NULL, &config));
    restart_with("GOMP_CPU_AFFINITY", config.cpus);
}

void kmp_affinity(void)
{
    restart_with("KMP_AFFINITY", "granularity=fine,compact");
}

void bound_main_thread(void)
{
    run_hosts_region();
    REQUIRE(cpus_of(NULL) == get_number("EXPECTED_CPUS"));
    whole_team();
}

/* ---- A later affinity ---- */

/* As `taskset -a -p` does. */
static void confine_all_threads(const cpu_set_t *set)
{
    pid_t threads[MOST_THREADS];
    for (int i = 0, count = list_threads(NULL, threads); i < count; i++)
        sched_setaffinity(threads[i], sizeof *set, set);
}

/* The pauses let the worker fall asleep, since waking it moves it. */
static void require_confined(quern_context *context, int cpu)
{
    cpu_set_t only;
    CPU_ZERO(&only);
    CPU_SET(cpu, &only);
    confine_all_threads(&only);
    pid_t workers[MOST_THREADS];
    await_workers(context, 1, workers);
    for (int turn = 0; turn < 10; turn++) {
        REQUIRE(real_job_is_right(context));
        usleep(1000);
        cpu_set_t set = affinity_of(workers[0]);
        REQUIRE(CPU_EQUAL(&set, &only));
    }
    quern_context_destroy(context);
}

/* A team of two, pinned and not, is confined to the CPU of each of its threads in turn. */
static void for_each_confinement(void (*check)(quern_context *, int))
{
    quern_context *plan = make_team((quern_config){.threads = 2, .pinning = QUERN_PIN_COMPACT});
    for (int turn = 0; turn < 4; turn++) {
        quern_cpu cpu;
        REQUIRE(!quern_context_thread_cpu(plan, turn % 2, &cpu));
        quern_pinning pinning = turn / 2 ? QUERN_PIN_NONE : QUERN_PIN_COMPACT;
        cpu_set_t before = affinity_of(0);
        check(make_team((quern_config){.threads = 2, .pinning = pinning}), cpu.number);
        confine_all_threads(&before);
    }
    quern_context_destroy(plan);
}

static void confine_child(quern_context *context, int cpu)
{
    pid_t workers[MOST_THREADS];
    await_workers(context, 1, workers);
    run_child(require_confined, context, cpu);
    quern_context_destroy(context);
}

void confined_child(void)
{
    for_each_confinement(confine_child);
}

static void confine_started_team(quern_context *context, int cpu)
{
    pid_t workers[MOST_THREADS];
    await_workers(context, 1, workers);
    require_confined(context, cpu);
}

static void *wait_for_ever(void *unused)
{
    for (;;)
        pause();
    return unused;
}

void confined_process(void)
{
    for_each_confinement(confine_started_team);
    /* Before the team has started. An only thread would count as a pinned caller of these. */
    pthread_detach(start(wait_for_ever, NULL));
    for_each_confinement(require_confined);
}

/* The default context is made by the first call, however small. */
void confined_only_thread(void)
{
    REQUIRE(!setenv("QUERN_NUM_THREADS", "2", 1) && !setenv("QUERN_GRAIN_SIZE", "1", 1));
    REQUIRE(cpus_of(NULL) > 0);
    require_confined(NULL, sched_getcpu());
}

static void note_thread_and_pause(void *threads, int64_t index)
{
    ((pthread_t *)threads)[index] = pthread_self();
    usleep(5000);
}

static int threads_taking_part(quern_context *context)
{
    pthread_t threads[TEAM];
    REQUIRE(!quern_parallel_for(context, TEAM, note_thread_and_pause, threads));
    int count = 0;
    for (int i = 0; i < TEAM; i++) {
        int first = 0;
        while (!pthread_equal(threads[first], threads[i]))
            first++;
        count += first == i;
    }
    return count;
}

/* Until `jobs` in a row have had from `least` to `most` threads. */
static void await_team_size(quern_context *context, int least, int most, int jobs)
{
    time_t deadline = time(NULL) + PATIENCE_SECONDS;
    for (int in_a_row = 0; in_a_row < jobs;) {
        REQUIRE(time(NULL) < deadline);
        usleep(1000);
        int count = threads_taking_part(context);
        in_a_row = count >= least && count <= most ? in_a_row + 1 : 0;
    }
}

/* Pinned or not, the workers notice that CPUs have gone, and that they are back. */
void confined_team_shrinks(void)
{
    for (quern_pinning pinning = QUERN_PIN_NONE; pinning <= QUERN_PIN_COMPACT; pinning++) {
        quern_context *context = make_team((quern_config){.pinning = pinning});
        pid_t workers[MOST_THREADS];
        await_workers(context, TEAM - 1, workers);
        cpu_set_t all = affinity_of(0);
        cpu_set_t only;
        CPU_ZERO(&only);
        CPU_SET(sched_getcpu(), &only);
        confine_all_threads(&only);
        await_team_size(context, 1, CPU_COUNT(&all) > 1 ? 2 : TEAM, 5);
        confine_all_threads(&all);
        await_team_size(context, 3, TEAM, 1);
        quern_context_destroy(context);
    }
}

/* ---- Priority ---- */

struct first_call {
    quern_context *context;
    int policy;
};

static void *call_at_low_priority(void *argument)
{
    const struct first_call *call = argument;
    if (call->policy == SCHED_OTHER)
        REQUIRE(setpriority(PRIO_PROCESS, 0, 19) == 0);
    else
        REQUIRE(sched_setscheduler(0, call->policy, &(struct sched_param){0}) == 0);
    REQUIRE(real_job_is_right(call->context));
    return NULL;
}

static void require_main_threads_priority(int policy)
{
    struct first_call call = {make_team((quern_config){.threads = 3}), policy};
    REQUIRE(pthread_join(start(call_at_low_priority, &call), NULL) == 0);
    pid_t workers[MOST_THREADS];
    await_workers(call.context, 2, workers);
    for (int i = 0; i < 2; i++) {
        REQUIRE(getpriority(PRIO_PROCESS, (id_t)workers[i]) == getpriority(PRIO_PROCESS, 0));
        REQUIRE(sched_getscheduler(workers[i]) == sched_getscheduler(0));
    }
    quern_context_destroy(call.context);
}

void low_priority(void)
{
    drop_root(getpid());
    require_main_threads_priority(SCHED_OTHER);
    require_main_threads_priority(SCHED_BATCH);
    require_main_threads_priority(SCHED_IDLE);
    /* A process that is nice as a whole still has its team. */
    pid_t threads[MOST_THREADS];
    int nice = getpriority(PRIO_PROCESS, 0) + 1;
    for (int i = 0, count = list_threads(NULL, threads); i < count; i++)
        setpriority(PRIO_PROCESS, (id_t)threads[i], nice);
    require_main_threads_priority(SCHED_BATCH);
    /* A sanitizer's leak check needs rights that are gone. */
    _exit(EXIT_SUCCESS);
}

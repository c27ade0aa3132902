/* Hosts that need a process of their own: `host_process SCENARIO` exits with 0 if all went well.
 * OpenMP reads its variables once, at its start, and a test runner's exit is not a plain one. */
#include <dirent.h>
#include <omp.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "real_job.h"

#define REQUIRE(condition)                                                                         \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            (void)fprintf(stderr, "line %d: %s\n", __LINE__, #condition);                          \
            _exit(EXIT_FAILURE);                                                                   \
        }                                                                                          \
    } while (0)

enum { TEAM = 8, CHILDREN = 40, PATIENCE_SECONDS = 60 };

static quern_context *make_team(const char *cpus)
{
    quern_context *context = NULL;
    quern_config config = {.threads = TEAM, .grain_size = 1, .cpus = cpus};
    REQUIRE(quern_context_create(&config, &context) == QUERN_OK);
    return context;
}

static pthread_t start(void *(*routine)(void *), void *argument)
{
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, routine, argument) == 0);
    return thread;
}

static void run_child(void (*routine)(quern_context *, int), quern_context *context, int number)
{
    pid_t child = fork();
    if (child == 0) {
        alarm(PATIENCE_SECONDS);
        routine(context, number);
        _exit(EXIT_SUCCESS);
    }
    int status = -1;
    REQUIRE(child > 0 && waitpid(child, &status, 0) == child);
    if (status)
        (void)fprintf(stderr, "child %d: wait status %#x\n", number, status);
    REQUIRE(status == 0);
}

static void *make_and_destroy(void *unused)
{
    for (;;) {
        quern_context *context = make_team(NULL);
        REQUIRE(real_job_is_right(context));
        quern_context_destroy(context);
    }
    return unused;
}

/* At moments from before the team's start until well into its work. */
static void exit_during_job(quern_context *unused, int number)
{
    (void)unused;
    quern_context *context = make_team(NULL);
    if (number % 2)
        REQUIRE(real_job_is_right(context));
    pthread_detach(start(repeat_real_job, context));
    if (number % 4 == 3)
        pthread_detach(start(make_and_destroy, NULL));
    usleep((useconds_t)(number * number * 4));
    exit(EXIT_SUCCESS);
}

static void exits(void)
{
    for (int i = 0; i < CHILDREN; i++)
        run_child(exit_during_job, NULL, i);
}

static void compute(quern_context *inherited, int number)
{
    quern_context *context = number % 2 ? inherited : make_team(NULL);
    for (int i = 0; i < 5; i++)
        REQUIRE(real_job_is_right(context) && real_job_is_right(NULL));
    quern_context_destroy(context);
}

/* While other threads run jobs, and start and end teams. */
static void forks(void)
{
    quern_context *context = make_team(NULL);
    pthread_t caller = start(repeat_real_job, context);
    pthread_detach(start(make_and_destroy, NULL));
    for (int i = 0; i < CHILDREN; i++)
        run_child(compute, context, i);
    stop_repeating();
    void *fault = NULL;
    REQUIRE(pthread_join(caller, &fault) == 0 && !fault);
}

static cpu_set_t affinity_of(pid_t thread)
{
    cpu_set_t set;
    CPU_ZERO(&set);
    sched_getaffinity(thread, sizeof set, &set);
    return set;
}

/* Counts the team's workers, by their name, and those of them that are confined to `cpu`. */
static int count_workers(int cpu, int *confined)
{
    DIR *tasks = opendir("/proc/self/task");
    REQUIRE(tasks);
    int workers = *confined = 0;
    for (struct dirent *task = readdir(tasks); task; task = readdir(tasks)) {
        char text[300];
        (void)snprintf(text, sizeof text, "/proc/self/task/%s/comm", task->d_name);
        FILE *name = fopen(text, "r");
        if (name && fgets(text, sizeof text, name) && !strcmp(text, "quern\n")) {
            cpu_set_t set = affinity_of((pid_t)strtol(task->d_name, NULL, 10));
            workers++;
            *confined += CPU_COUNT(&set) == 1 && (cpu < 0 || CPU_ISSET(cpu, &set));
        }
        if (name)
            (void)fclose(name);
    }
    closedir(tasks);
    return workers;
}

/* Every worker is bound to one CPU, which is `cpu` unless that is negative. */
static void require_bound_team(quern_context *context, int cpu)
{
    int confined = 0;
    do
        REQUIRE(real_job_is_right(context));
    while (count_workers(cpu, &confined) < TEAM - 1);
    REQUIRE(confined == TEAM - 1);
    quern_context_destroy(context);
}

/* Under OMP_PLACES=threads. */
static void places(void)
{
    cpu_set_t before = affinity_of(0);
    quern_context *context = make_team(NULL);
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
    require_bound_team(make_team(list), cpu);
}

/* Under whatever OMP_* values the test sets. */
static void results(void)
{
    quern_context *context = make_team(NULL);
    for (int i = 0; i < 100; i++)
        REQUIRE(real_job_is_right(context) && real_job_is_right(NULL));
    quern_context_destroy(context);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } scenarios[] = {{"exits", exits}, {"forks", forks}, {"places", places}, {"results", results}};
    REQUIRE(argc == 2 && prepare_real_job());
    for (size_t i = 0; i < sizeof scenarios / sizeof *scenarios; i++) {
        if (!strcmp(argv[1], scenarios[i].name)) {
            scenarios[i].run();
            return EXIT_SUCCESS;
        }
    }
    return EXIT_FAILURE;
}

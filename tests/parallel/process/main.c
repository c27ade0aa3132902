/* Hosts that need a process of their own: `host_process SCENARIO` exits with 0 if all went well.
 * OpenMP reads its variables once, at its start, and a test runner's exit is not a plain one. */
#include <dirent.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>

#include "process.h"

quern_context *make_team(quern_config config)
{
    quern_context *context = NULL;
    config.threads = config.threads ? config.threads : TEAM;
    config.grain_size = 1;
    REQUIRE(quern_context_create(&config, &context) == QUERN_OK);
    return context;
}

pthread_t start(void *(*routine)(void *), void *argument)
{
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, routine, argument) == 0);
    return thread;
}

void require_success(pid_t child)
{
    int status = -1;
    REQUIRE(child > 0 && waitpid(child, &status, 0) == child);
    if (status)
        (void)fprintf(stderr, "a child's wait status is %#x\n", status);
    REQUIRE(status == 0);
}

void run_child(void (*routine)(quern_context *, int), quern_context *context, int number)
{
    pid_t child = fork();
    if (child == 0) {
        alarm(PATIENCE_SECONDS);
        routine(context, number);
        _exit(EXIT_SUCCESS);
    }
    require_success(child);
}

void become(const char *scenario)
{
    execl("/proc/self/exe", "host_process", scenario, (char *)NULL);
    perror("execl");
    _exit(EXIT_FAILURE);
}

void set_number(const char *variable, int value)
{
    char text[16];
    (void)snprintf(text, sizeof text, "%d", value);
    REQUIRE(setenv(variable, text, 1) == 0);
}

int get_number(const char *variable)
{
    const char *text = getenv(variable);
    REQUIRE(text);
    return (int)strtol(text, NULL, 10);
}

void drop_root(pid_t seed)
{
    /* Root of a user namespace may have no other user to become, and then has no such rights. */
    if (geteuid() == 0 && setuid(40000 + (uid_t)seed % 20000) != 0)
        perror("setuid");
}

cpu_set_t affinity_of(pid_t thread)
{
    cpu_set_t set;
    CPU_ZERO(&set);
    sched_getaffinity(thread, sizeof set, &set);
    return set;
}

static bool has_name(pid_t thread, const char *name)
{
    char text[64];
    (void)snprintf(text, sizeof text, "/proc/self/task/%d/comm", thread);
    FILE *file = fopen(text, "r");
    if (!file)
        return false;
    bool same = fgets(text, sizeof text, file) && strcspn(text, "\n") == strlen(name) &&
                !strncmp(text, name, strlen(name));
    (void)fclose(file);
    return same;
}

int list_threads(const char *name, pid_t threads[MOST_THREADS])
{
    DIR *list = opendir("/proc/self/task");
    REQUIRE(list);
    int count = 0;
    for (struct dirent *entry; count < MOST_THREADS && (entry = readdir(list));) {
        pid_t thread = (pid_t)strtol(entry->d_name, NULL, 10);
        if (thread && (!name || has_name(thread, name)))
            threads[count++] = thread;
    }
    closedir(list);
    return count;
}

void await_workers(quern_context *context, int count, pid_t workers[MOST_THREADS])
{
    time_t deadline = time(NULL) + PATIENCE_SECONDS;
    do
        REQUIRE(real_job_is_right(context) && time(NULL) < deadline);
    while (list_threads("quern", workers) != count);
}

#define SCENARIO(name)                                                                             \
    {                                                                                              \
#name, name                                                                                \
    }

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } scenarios[] = {SCENARIO(exits),
                     SCENARIO(forks),
                     SCENARIO(main_thread_ends),
                     SCENARIO(main_thread_ends_last),
                     SCENARIO(thread_per_request),
                     SCENARIO(cancelled_caller),
                     SCENARIO(results),
                     SCENARIO(whole_team),
                     SCENARIO(address_limit),
                     SCENARIO(process_limit),
                     SCENARIO(contend),
                     SCENARIO(places),
                     SCENARIO(fork_with_places),
                     SCENARIO(fork_with_listed_places),
                     SCENARIO(gomp_cpu_affinity),
                     SCENARIO(kmp_affinity),
                     SCENARIO(bound_main_thread),
                     SCENARIO(confined_child),
                     SCENARIO(confined_process),
                     SCENARIO(confined_only_thread),
                     SCENARIO(confined_team_shrinks),
                     SCENARIO(low_priority)};
    REQUIRE(argc == 2 && prepare_real_job());
    for (size_t i = 0; i < sizeof scenarios / sizeof *scenarios; i++) {
        if (!strcmp(argv[1], scenarios[i].name)) {
            scenarios[i].run();
            return EXIT_SUCCESS;
        }
    }
    return EXIT_FAILURE;
}

/* Ten times the files should cost the command ten times the time, and no more memory. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support.h"

enum { MOST_FILES = 4000 };

static const int file_counts[] = {MOST_FILES / 100, MOST_FILES / 10, MOST_FILES};

/* Returns the command's peak resident memory in MiB. */
static double run_command(char **arguments)
{
    /* A child of posix_spawn would count this program's own peak as its own. */
    pid_t child = fork();
    if (child == 0) {
        execv(QUERN_COMMAND, arguments);
        _exit(EXIT_FAILURE);
    }
    int status = 0;
    struct rusage usage;
    if (child < 0 || wait4(child, &status, 0, &usage) != child || status != 0) {
        (void)fputs(QUERN_COMMAND " failed\n", stderr);
        exit(EXIT_FAILURE);
    }
    return (double)usage.ru_maxrss / 1024;
}

static void resize_files(bench_state *state, const void *argument)
{
    int files = *(const int *)argument;
    char output[] = QUERN_COMMAND "-bench.npy";
    char *arguments[MOST_FILES + 7] = {"quern", "resize", "--size", "224", "-o", output};
    for (int i = 0; i < files; i++)
        arguments[6 + i] = PHOTO;
    double peak = 0;
    while (bench_running(state)) {
        peak = run_command(arguments);
        unlink(output);
    }
    bench_report(state, "peak_MiB", peak);
}

BENCH_CASES(command)
{
    for (size_t i = 0; i < COUNT_OF(file_counts); i++)
        bench_add(resize_files, &file_counts[i], "command/files:%d", file_counts[i]);
}

/* Runs each test in a process of its own, as Criterion does. That is a new program and not only a
 * fork, since a forked child's teams do not use OpenMP. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "criterion/criterion.h"

static struct plain_test *tests;

void plain_add(struct plain_test *test)
{
    test->next = tests;
    tests = test;
}

void plain_fail(const char *file, int line, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    (void)fprintf(stderr, "%s:%d: assertion failed. ", file, line);
    (void)vfprintf(stderr, format, arguments);
    (void)fputc('\n', stderr);
    va_end(arguments);
    _exit(EXIT_FAILURE);
}

static int run_named(const char *name)
{
    const struct plain_test *test = tests;
    while (test && strcmp(test->name, name) != 0)
        test = test->next;
    if (!test)
        return EXIT_FAILURE;
    test->suite->init();
    test->run();
    if (test->suite->fini)
        test->suite->fini();
    return EXIT_SUCCESS;
}

static int status_of(const struct plain_test *test)
{
    pid_t child = fork();
    if (child == 0) {
        execl("/proc/self/exe", "test", test->name, (char *)NULL);
        _exit(EXIT_FAILURE);
    }
    int status = -1;
    if (child > 0)
        waitpid(child, &status, 0);
    return status;
}

int main(int argc, char **argv)
{
    if (argc == 2)
        return run_named(argv[1]);
    int failures = 0;
    for (const struct plain_test *test = tests; test; test = test->next) {
        int status = status_of(test);
        (void)fprintf(stderr, "%s %s\n", status ? "FAILED" : "passed", test->name);
        failures += status != 0;
    }
    return tests && !failures ? EXIT_SUCCESS : EXIT_FAILURE;
}

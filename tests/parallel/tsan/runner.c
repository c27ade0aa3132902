/* Runs each test in a process of its own, as Criterion does. */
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

static int status_of(const struct plain_test *test)
{
    pid_t child = fork();
    if (child == 0) {
        test->suite->init();
        test->run();
        if (test->suite->fini)
            test->suite->fini();
        exit(EXIT_SUCCESS);
    }
    int status = -1;
    if (child > 0)
        waitpid(child, &status, 0);
    return status;
}

int main(void)
{
    int failures = 0;
    for (const struct plain_test *test = tests; test; test = test->next) {
        int status = status_of(test);
        (void)fprintf(stderr, "%s %s\n", status ? "FAILED" : "passed", test->name);
        failures += status != 0;
    }
    return tests && !failures ? EXIT_SUCCESS : EXIT_FAILURE;
}

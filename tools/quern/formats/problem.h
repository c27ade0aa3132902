/* Why a file could not be read or written. The caller, who knows the file's name, prints it. */
#ifndef QUERN_TOOL_PROBLEM_H
#define QUERN_TOOL_PROBLEM_H

#include <stdbool.h>
#include <stdio.h>

struct problem {
    char text[512];
};

/* Words the problem as printf does, and is false: `return PROBLEM(problem, "...")`. */
#define PROBLEM(problem, ...)                                                                      \
    ((void)snprintf((problem)->text, sizeof(problem)->text, __VA_ARGS__), false)

/* Why `file` gave fewer bytes than were asked for. */
const char *short_read_cause(FILE *file);

#endif

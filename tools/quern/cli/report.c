#include "cli/report.h"

#include <stdarg.h>
#include <stdio.h>

void report(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    flockfile(stderr);
    (void)fputs("quern: ", stderr);
    (void)vfprintf(stderr, format, arguments);
    (void)fputc('\n', stderr);
    funlockfile(stderr);
    va_end(arguments);
}

bool succeeded(quern_status status)
{
    return status == QUERN_OK || FAILED("%s", quern_last_error());
}

void print_version(void)
{
    (void)printf("quern %s\n", quern_version());
}

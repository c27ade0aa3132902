#include "cli/report.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

static atomic_bool progress_is_shown;

void show_progress(int64_t done, int64_t total)
{
    if (!isatty(STDERR_FILENO))
        return;
    progress_is_shown = true;
    (void)fprintf(stderr, "\r%" PRId64 " of %" PRId64 " images (%d%%)", done, total,
                  (int)(100 * (double)done / (double)total));
}

void clear_progress(void)
{
    if (atomic_exchange(&progress_is_shown, false))
        (void)fputs("\r\033[K", stderr);
}

void report(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    flockfile(stderr);
    clear_progress();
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

/* Messages and exit statuses. */
#ifndef QUERN_TOOL_REPORT_H
#define QUERN_TOOL_REPORT_H

#include <quern/quern.h>
#include <stdbool.h>
#include <stdlib.h>

/* Beside EXIT_SUCCESS and EXIT_FAILURE: the command line itself is wrong. */
enum { EXIT_USAGE = 2 };

/* Prints "quern: MESSAGE" as one line on standard error, from any thread. Control characters and
 * bytes that are not UTF-8 become escapes such as \t and \x1b, as file names may hold any. */
__attribute__((format(printf, 1, 2))) void report(const char *format, ...);

/* Reports, and is false: `return FAILED("...")`. */
#define FAILED(...) (report(__VA_ARGS__), false)

/* Whether a library call went well; reports the library's reason if not. */
bool succeeded(quern_status status);

/* A field of a table on standard output, escaped likewise, and with a backslash doubled. */
void print_field(const char *text);
/* The same, with "./" before a name that a spreadsheet would take for a formula or a quotation. */
void print_path_field(const char *path);

/* One line on standard error that rewrites itself, if that is a terminal. A report clears it. */
void show_progress(int64_t done, int64_t total, double seconds);
void clear_progress(void);

void print_version(void);

#endif

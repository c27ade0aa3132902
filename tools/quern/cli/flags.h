/* A subcommand's options as a table, which gives both the parser and --help.
 *
 *     const struct flag flags[] = {
 *         {"size", "N", "the output's side", read_positive, .target = &size},
 *         {"layout", "L", "the order of axes", read_name, .target = &layout, layout_names},
 *         {0},
 *     };
 *     struct usage usage = {"FILE... --size N", "Resizes pictures.", {flags}};
 *     struct operands files = parse_flags(&usage, argc, argv);
 */
#ifndef QUERN_TOOL_FLAGS_H
#define QUERN_TOOL_FLAGS_H

#include <stdbool.h>
#include <stdint.h>

#include "cli/names.h"

struct flag {
    const char *name;  /* without the dashes; NULL ends a table */
    const char *value; /* its placeholder in --help; NULL if it takes no value */
    const char *help;
    /* Stores the value in `target`, or reports what is allowed and returns false. */
    bool (*read)(const struct flag *flag, const char *text);
    void *target;
    const struct name *names; /* for read_name */
    char letter;              /* the short form, if any */
};

/* An entry that only heads the following ones in --help. */
#define HEADING(title) ((struct flag){"", .help = (title)})

enum { MAX_FLAG_TABLES = 6 };

struct usage {
    const char *synopsis; /* what follows "quern COMMAND" */
    const char *about;
    const struct flag *tables[MAX_FLAG_TABLES];
};

struct operands {
    char **words;
    int count;
};

/* Exits after --help or --version, and with EXIT_USAGE after a mistake. May be called again. */
struct operands parse_flags(const struct usage *usage, int argc, char **argv);

/* Reports a mistake on the command line, points at `command`'s help and exits with EXIT_USAGE. */
__attribute__((format(printf, 2, 3))) _Noreturn void usage_error(const char *command,
                                                                 const char *format, ...);

/* Readers, each with the type of its target. */
bool read_on(const struct flag *flag, const char *text);       /* int32_t, set to 1 */
bool read_text(const struct flag *flag, const char *text);     /* const char * */
bool read_name(const struct flag *flag, const char *text);     /* an enum */
bool read_int32(const struct flag *flag, const char *text);    /* int32_t */
bool read_count(const struct flag *flag, const char *text);    /* int64_t, from 0 */
bool read_positive(const struct flag *flag, const char *text); /* int64_t, from 1 */
bool read_pair(const struct flag *flag, const char *text);     /* int64_t[2], from 1: N or H,W */
bool read_real(const struct flag *flag, const char *text);     /* double */

/* For other readers: up to `most` numbers between commas. Returns how many, or 0 for bad text.
 * A real may be a fraction, such as 1/255. */
int scan_integers(const char *text, int64_t least, int64_t *values, int most);
int scan_reals(const char *text, double *values, int most);
/* Reports that the flag's value is not `allowed`, and returns false. */
bool refuse_value(const struct flag *flag, const char *text, const char *allowed);

#endif

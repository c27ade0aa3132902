#include "cli/flags.h"

#include <assert.h>
#include <getopt.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "cli/report.h"

enum { MAX_FLAGS = 48, HELP_COLUMN = 28, HELP_WIDTH = 100 };

/* What getopt_long returns for flag i is its letter, or else LONG_ONLY + i. */
enum { LONG_ONLY = 256 };

static const struct flag help_flag = {"help", .help = "print this help", .letter = 'h'};
static const struct flag version_flag = {"version", .help = "print the version"};

struct parser {
    int count;
    const struct flag *flags[MAX_FLAGS];
    struct option options[MAX_FLAGS + 1];
    char letters[2 * MAX_FLAGS + 2];
};

static void add_flag(struct parser *parser, const struct flag *flag)
{
    assert(parser->count < MAX_FLAGS);
    int i = parser->count++;
    parser->flags[i] = flag;
    parser->options[i] = (struct option){flag->name, flag->value ? required_argument : no_argument,
                                         NULL, flag->letter ? flag->letter : LONG_ONLY + i};
    if (flag->letter) {
        char *end = strchr(parser->letters, '\0');
        end[0] = flag->letter;
        end[1] = flag->value ? ':' : '\0';
    }
}

static const struct flag *find_flag(const struct parser *parser, int code)
{
    for (int i = 0; i < parser->count; i++) {
        if (parser->options[i].val == code)
            return parser->flags[i];
    }
    return NULL;
}

static void print_flag(const struct flag *flag)
{
    int column = flag->letter ? printf("  -%c, ", flag->letter) : printf("      ");
    column += printf("--%s %s", flag->name, flag->value ? flag->value : "");
    column += printf("%*s%s", column < HELP_COLUMN ? HELP_COLUMN - column : 1, "", flag->help);
    for (const struct name *name = flag->names; name && name->text; name++) {
        column += printf(name == flag->names ? ":" : ",");
        if (column + (int)strlen(name->text) + 2 > HELP_WIDTH)
            column = printf("\n%*s", HELP_COLUMN - 1, "") - 1;
        column += printf(" %s", name->text);
    }
    (void)putchar('\n');
}

static void print_help(const struct usage *usage, const struct parser *parser, const char *command)
{
    (void)printf("Usage: quern %s %s\n%s\n\nOptions:\n", command, usage->synopsis, usage->about);
    for (int i = 0; i < parser->count; i++)
        print_flag(parser->flags[i]);
}

static _Noreturn void point_at_help(const char *command)
{
    (void)fprintf(stderr, "Try 'quern %s --help'.\n", command);
    exit(EXIT_USAGE);
}

void usage_error(const char *command, const char *format, ...)
{
    char message[512];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    report("%s", message);
    point_at_help(command);
}

/* `code` is getopt_long's complaint, and `word` the argument that it last finished. */
static _Noreturn void refuse_flag(const struct parser *parser, int code, const char *command,
                                  const char *word)
{
    const struct flag *flag = find_flag(parser, optopt);
    if (flag)
        usage_error(command, "--%s %s", flag->name,
                    code == ':' ? "needs a value" : "takes no value");
    if (optopt)
        usage_error(command, "there is no option -%c", optopt);
    usage_error(command, "there is no option %s", word);
}

struct operands parse_flags(const struct usage *usage, int argc, char **argv)
{
    struct parser parser = {.letters = ":"}; /* the colon leaves the messages to us */
    for (int i = 0; i < MAX_FLAG_TABLES; i++) {
        for (const struct flag *flag = usage->tables[i]; flag && flag->name; flag++)
            add_flag(&parser, flag);
    }
    add_flag(&parser, &help_flag);
    add_flag(&parser, &version_flag);

    optind = 0;
    for (int code = 0; (code = getopt_long(argc, argv, parser.letters, parser.options, 0)) >= 0;) {
        const struct flag *flag = find_flag(&parser, code);
        if (!flag)
            refuse_flag(&parser, code, argv[0], argv[optind - 1]);
        if (flag == &help_flag)
            print_help(usage, &parser, argv[0]);
        if (flag == &version_flag)
            print_version();
        if (!flag->read)
            exit(fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE);
        if (!flag->read(flag, optarg))
            point_at_help(argv[0]);
    }
    return (struct operands){argv + optind, argc - optind};
}

#include "cli/flags.h"

#include <assert.h>
#include <getopt.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "cli/report.h"

enum { MAX_FLAGS = 80, HELP_COLUMN = 28, HELP_WIDTH = 100 };

/* What getopt_long returns for flag i is its letter, or else LONG_ONLY + i. */
enum { LONG_ONLY = 256 };

static const struct flag help_flag = {"help", .help = "print this help", .letter = 'h'};
static const struct flag version_flag = {"version", .help = "print the version"};

struct parser {
    int count;
    const struct flag *flags[MAX_FLAGS];
    struct option options[MAX_FLAGS + 1];
    struct option abbreviable[MAX_FLAGS + 1]; /* some of the options */
    int abbreviable_count;
    char letters[2 * MAX_FLAGS + 2];
};

/* A prefix stands for one of these alone, so that no later option makes a script ambiguous. */
static bool may_abbreviate(const char *name)
{
    static const char names[] =
        " antialias border border-value channels compat coords dilation dtype files-from filter "
        "fit height help input-layout input-scale input-zero-point kernel layout max-pixels "
        "mean milliseconds output output-dtype output-layout output-scale output-zero-point pad "
        "pad-value pixel-scale placements preset repeat scale-factor shape short-side size "
        "stats std stride swap-red-blue threads version width zero-point ";
    char word[64];
    (void)snprintf(word, sizeof word, " %s ", name);
    return strstr(names, word);
}

static void add_flag(struct parser *parser, const struct flag *flag)
{
    assert(parser->count < MAX_FLAGS);
    int i = parser->count++;
    parser->flags[i] = flag;
    parser->options[i] = (struct option){flag->name, flag->value ? required_argument : no_argument,
                                         NULL, flag->letter ? flag->letter : LONG_ONLY + i};
    if (may_abbreviate(flag->name))
        parser->abbreviable[parser->abbreviable_count++] = parser->options[i];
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

/* The options that getopt_long is to look among for the next one on the line. */
static const struct option *next_candidates(const struct parser *parser, int argc, char **argv)
{
    int next = optind > 0 ? optind : 1;
    while (next < argc && (argv[next][0] != '-' || !argv[next][1]))
        next++;
    for (int i = 0; next < argc && i < parser->count; i++) {
        const char *word = argv[next] + 2, *name = parser->options[i].name;
        if (*name && strcspn(word, "=") == strlen(name) && strncmp(word, name, strlen(name)) == 0)
            return parser->options;
    }
    return parser->abbreviable;
}

static void print_flag(const struct flag *flag)
{
    if (!*flag->name) {
        (void)printf("\n%s:\n", flag->help);
        return;
    }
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
    (void)printf("Usage: quern %s %s\n%s\n", command, usage->synopsis, usage->about);
    if (*parser->flags[0]->name)
        print_flag(&HEADING("Options"));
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
    for (int code = 0; (code = getopt_long(argc, argv, parser.letters,
                                           next_candidates(&parser, argc, argv), 0)) >= 0;) {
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

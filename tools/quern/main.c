/* The `quern` command: finds the subcommand and runs it. */
#include <errno.h>
#include <locale.h>
#include <quern/quern.h>
#include <stdio.h>
#include <string.h>

#include "cli/report.h"
#include "commands.h"

static const struct command {
    const char *name;
    int (*run)(int argc, char **argv);
    const char *summary;
} commands[] = {
    {"resize", resize_command, "resize pictures or a .npy tensor"},
    {"preprocess", preprocess_command, "turn pictures into a normalized batch for a model"},
    {"unfold", unfold_command, "turn the windows of a .npy tensor into pixels (im2col)"},
    {"fold", fold_command, "add such windows back into an image (col2im)"},
    {"info", info_command, "show the CPUs, the settings and where each thread runs"},
    {"tune", tune_command, "find the best threads, pinning and grain size for a shape"},
    {0},
};

static void print_help(FILE *stream)
{
    (void)fputs("Usage: quern COMMAND [ARGUMENT]...\n"
                "Resize, unfold and preprocess pictures and tensors on the CPU.\n\nCommands:\n",
                stream);
    for (const struct command *command = commands; command->name; command++)
        (void)fprintf(stream, "  %-12s%s\n", command->name, command->summary);
    (void)fputs("\n'quern COMMAND --help' lists a command's options; 'quern --version' prints the "
                "version.\n",
                stream);
}

static int dispatch(int argc, char **argv)
{
    if (argc < 2) {
        print_help(stderr);
        return EXIT_USAGE;
    }
    if (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0) {
        print_help(stdout);
        return EXIT_SUCCESS;
    }
    if (strcmp(argv[1], "--version") == 0) {
        print_version();
        return EXIT_SUCCESS;
    }
    for (const struct command *command = commands; command->name; command++) {
        if (strcmp(argv[1], command->name) == 0)
            return command->run(argc - 1, argv + 1);
    }
    report("there is no command '%s'; 'quern --help' lists them", argv[1]);
    return EXIT_USAGE;
}

int main(int argc, char **argv)
{
    /* File names are taken for UTF-8, to tell which of their bytes are safe to print. */
    (void)setlocale(LC_CTYPE, "C.UTF-8");
    /* A report is put together piece by piece, and must leave in one write. */
    (void)setvbuf(stderr, NULL, _IOLBF, 0);
    int status = dispatch(argc, argv);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        report("standard output: %s", strerror(errno));
        return EXIT_FAILURE;
    }
    return status;
}

/* The subcommands. Each gets its own name as argv[0] and returns the exit status. */
#ifndef QUERN_TOOL_COMMANDS_H
#define QUERN_TOOL_COMMANDS_H

int fold_command(int argc, char **argv);
int info_command(int argc, char **argv);
int preprocess_command(int argc, char **argv);
int resize_command(int argc, char **argv);
int tune_command(int argc, char **argv);
int unfold_command(int argc, char **argv);

#endif

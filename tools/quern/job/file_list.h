/* Inputs named in a file, for more of them than a command line holds. */
#ifndef QUERN_TOOL_FILE_LIST_H
#define QUERN_TOOL_FILE_LIST_H

#include "cli/flags.h"

/* Reads one name a line from `path`, or from standard input for "-". Reports its own failure.
 * The list is to be freed in either case. */
bool read_file_list(const char *path, struct operands *list);
void free_file_list(struct operands *list);

#endif

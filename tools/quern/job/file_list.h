/* The files of a job: from the command line, from a list, and from the folders that they name. */
#ifndef QUERN_TOOL_FILE_LIST_H
#define QUERN_TOOL_FILE_LIST_H

#include <stdbool.h>
#include <stdint.h>

struct file_list {
    char **paths;
    int64_t count;
};

/* These add to the list, and report their own failures. */

/* A file, which need not exist, or the pictures in a folder. */
bool add_input(struct file_list *list, const char *path, bool recursive);
/* The same for each line of the file `path`, or of standard input for "-". */
bool add_listed_inputs(struct file_list *list, const char *path, bool recursive);

void free_file_list(struct file_list *list);

#endif

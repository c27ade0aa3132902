/* Sample files and their tables, for the tests of the codec and of the command. */
#ifndef QUERN_TESTS_FILES_H
#define QUERN_TESTS_FILES_H

#include "support/support.h"

/* A private copy of a file's bytes. They last until the test ends. */
struct bytes {
    uint8_t *data;
    size_t size;
};

struct bytes read_file(const char *path);

uint32_t checksum(struct bytes bytes);

/* Calls `check` with the fields of each row of a table, and counts them. '#' starts a comment. */
int for_each_row(const char *path, int columns, void (*check)(char **fields));

#endif

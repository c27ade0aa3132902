/* Runs the built command as a user does. Each test has a scratch folder as its working directory,
 * where `files` and `photos` are links to the samples. */
#ifndef QUERN_TESTS_HARNESS_H
#define QUERN_TESTS_HARNESS_H

#include <sys/types.h>

#include "codec/files.h"

void enter_scratch(void);
void leave_scratch(void);
#define COMMAND_SUITE(name) TestSuite(name, .init = enter_scratch, .fini = leave_scratch)

struct outcome {
    int status; /* as a shell gives it: 128 + the number of a fatal signal */
    long peak_kib;
    char out[8192], err[8192];
};

/* `arguments` are words for sh. `prepare`, unless NULL, runs in the child before it. */
pid_t start_quern(void (*prepare)(void), const char *arguments);
struct outcome finish_quern(pid_t child);
__attribute__((format(printf, 1, 2))) struct outcome quern(const char *format, ...);

void assert_success(struct outcome outcome);
/* It exits with `status`, and its message holds `words`. */
void expect_failure(struct outcome outcome, int status, const char *words);

void write_file(const char *path, const void *data, size_t size);
void copy_file(const char *from, const char *to);
void expect_text(const char *path, const char *text);
void expect_same_file(const char *path, const char *other);
/* Every name in the folder, sorted, with '|' between; the scratch folder's own are left out. */
void expect_listing(const char *folder, const char *names);

/* Written and read without the command's own code. `shape` is spelled "(1, 2, 3, 4)". */
void write_npy(const char *path, const char *descr, const char *shape, const void *data,
               size_t size);
void write_raw_npy(const char *path, const char *header, const void *data, size_t size);
/* Asserts the dtype, unless `descr` is NULL, and the shape; returns the data. */
struct bytes read_npy(const char *path, const char *descr, const char *shape);
void expect_npy(const char *path, const char *descr, const char *shape, const void *data,
                size_t size);

#endif

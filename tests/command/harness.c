#include "harness.h"

#include <dirent.h>
#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static char scratch[] = "/tmp/quern-test-XXXXXX";

void enter_scratch(void)
{
    cr_assert(mkdtemp(scratch) && chdir(scratch) == 0);
    cr_assert_eq(symlink(SOURCE_ROOT "/tests/command/files", "files"), 0);
    cr_assert_eq(symlink(SOURCE_ROOT "/photos", "photos"), 0);
}

static int remove_entry(const char *path, const struct stat *file, int kind, struct FTW *walk)
{
    (void)file;
    (void)kind;
    (void)walk;
    return remove(path);
}

void leave_scratch(void)
{
    nftw(scratch, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

pid_t start_quern(void (*prepare)(void), const char *arguments)
{
    char line[2048];
    (void)snprintf(line, sizeof line, "exec \"$0\" %s", arguments);
    pid_t child = fork();
    cr_assert_geq(child, 0);
    if (child == 0) {
        dup2(creat("stdout", 0600), STDOUT_FILENO);
        dup2(creat("stderr", 0600), STDERR_FILENO);
        /* Whatever started the tests may have had these ignored. */
        (void)signal(SIGINT, SIG_DFL);
        (void)signal(SIGHUP, SIG_DFL);
        if (prepare)
            prepare();
        execl("/bin/sh", "sh", "-c", line, QUERN_COMMAND, NULL);
        _exit(127);
    }
    return child;
}

static void take_text(const char *path, char *text, size_t capacity)
{
    struct bytes bytes = read_file(path);
    (void)snprintf(text, capacity, "%.*s", (int)bytes.size, (const char *)bytes.data);
    unlink(path);
}

struct outcome finish_quern(pid_t child)
{
    int status = 0;
    struct rusage usage;
    cr_assert_eq(wait4(child, &status, 0, &usage), child);
    struct outcome outcome = {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
                              .peak_kib = usage.ru_maxrss};
    take_text("stdout", outcome.out, sizeof outcome.out);
    take_text("stderr", outcome.err, sizeof outcome.err);
    /* A sanitizer exits with the same status as a refusal. */
    cr_assert(!strstr(outcome.err, "Sanitizer") && !strstr(outcome.err, "runtime error"), "%s",
              outcome.err);
    return outcome;
}

struct outcome quern(const char *format, ...)
{
    char arguments[1024];
    va_list list;
    va_start(list, format);
    (void)vsnprintf(arguments, sizeof arguments, format, list);
    va_end(list);
    return finish_quern(start_quern(NULL, arguments));
}

void assert_success(struct outcome outcome)
{
    cr_assert_eq(outcome.status, 0, "status %d: %s", outcome.status, outcome.err);
}

void expect_failure(struct outcome outcome, int status, const char *words)
{
    cr_expect(outcome.status == status && strstr(outcome.err, words),
              "wanted status %d and '%s', got %d: %s", status, words, outcome.status, outcome.err);
}

void write_file(const char *path, const void *data, size_t size)
{
    FILE *file = fopen(path, "wb");
    cr_assert(file && fwrite(data, 1, size, file) == size && fclose(file) == 0);
}

void copy_file(const char *from, const char *to)
{
    struct bytes bytes = read_file(from);
    write_file(to, bytes.data, bytes.size);
}

static void expect_bytes(const char *path, struct bytes got, const void *data, size_t size)
{
    cr_expect(got.size == size && memcmp(got.data, data, size) == 0,
              "%s holds other bytes (%zu, and %zu were expected)", path, got.size, size);
}

void expect_text(const char *path, const char *text)
{
    expect_bytes(path, read_file(path), text, strlen(text));
}

void expect_same_file(const char *path, const char *other)
{
    struct bytes expected = read_file(other);
    expect_bytes(path, read_file(path), expected.data, expected.size);
}

static int is_listed(const struct dirent *entry)
{
    const char *const unlisted[] = {".", "..", "files", "photos"};
    for (size_t i = 0; i < COUNT_OF(unlisted); i++) {
        if (strcmp(entry->d_name, unlisted[i]) == 0)
            return 0;
    }
    return 1;
}

void expect_listing(const char *folder, const char *names)
{
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, is_listed, alphasort);
    cr_assert_geq(count, 0, "%s cannot be listed", folder);
    char listing[2048] = "";
    for (int i = 0; i < count; i++) {
        size_t used = strlen(listing);
        (void)snprintf(listing + used, sizeof listing - used, "%s%s", i ? "|" : "",
                       entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
    cr_expect(strcmp(listing, names) == 0, "%s holds '%s', not '%s'", folder, listing, names);
}

void write_raw_npy(const char *path, const char *header, const void *data, size_t size)
{
    FILE *file = fopen(path, "wb");
    cr_assert(file && strlen(header) < 256);
    (void)fprintf(file, "\x93NUMPY%c%c%c%c%s", 1, 0, (int)strlen(header), 0, header);
    cr_assert(fwrite(data, 1, size, file) == size && fclose(file) == 0);
}

void write_npy(const char *path, const char *descr, const char *shape, const void *data,
               size_t size)
{
    char header[256];
    (void)snprintf(header, sizeof header,
                   "{'descr': '%s', 'fortran_order': False, 'shape': %s, }\n", descr, shape);
    write_raw_npy(path, header, data, size);
}

struct bytes read_npy(const char *path, const char *descr, const char *shape)
{
    struct bytes file = read_file(path);
    cr_assert(file.size >= 64 && memcmp(file.data, "\x93NUMPY\1\0", 8) == 0);
    size_t offset = 10 + file.data[8] + 256 * (size_t)file.data[9];
    cr_assert(offset % 64 == 0 && offset <= file.size && file.data[offset - 1] == '\n');
    char header[256], expected[256];
    (void)snprintf(header, sizeof header, "%.*s", (int)offset - 10, (const char *)file.data + 10);
    (void)snprintf(expected, sizeof expected, "%s%s', 'fortran_order': False, 'shape': %s, }",
                   descr ? "{'descr': '" : "", descr ? descr : "", shape);
    cr_assert(strstr(header, expected), "%s has %s, not %s", path, header, expected);
    return (struct bytes){file.data + offset, file.size - offset};
}

void expect_npy(const char *path, const char *descr, const char *shape, const void *data,
                size_t size)
{
    expect_bytes(path, read_npy(path, descr, shape), data, size);
}

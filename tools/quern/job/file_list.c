#include "job/file_list.h"

#include <errno.h>
#include <fts.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "cli/report.h"
#include "formats/write_picture.h"

static bool append(struct file_list *list, const char *path)
{
    size_t count = (size_t)list->count;
    if ((count & (count - 1)) == 0) { /* full at each power of two */
        char **paths = realloc(list->paths, (2 * count + 1) * sizeof *paths);
        if (!paths)
            return FAILED("out of memory");
        list->paths = paths;
    }
    list->paths[list->count] = strdup(path);
    return list->paths[list->count++] || FAILED("out of memory");
}

/* By bytes, so that the order is the same on every machine. */
static int compare_entries(const FTSENT **a, const FTSENT **b)
{
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

struct left_out {
    int64_t files, folders;
    char example[256]; /* of the files */
};

static bool take_entry(struct file_list *list, FTS *walk, FTSENT *entry, bool recursive,
                       struct left_out *left_out)
{
    bool top = entry->fts_level == FTS_ROOTLEVEL, hidden = !top && entry->fts_name[0] == '.';
    if (entry->fts_info == FTS_D && !top && (hidden || !recursive)) {
        left_out->folders += !hidden;
        return fts_set(walk, entry, FTS_SKIP) == 0;
    }
    if (hidden || entry->fts_info == FTS_D || entry->fts_info == FTS_DP ||
        entry->fts_info == FTS_DC)
        return true;
    if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR)
        return FAILED("%s: %s", entry->fts_path, strerror(entry->fts_errno));
    if (format_of_name(entry->fts_name) != QUERN_FILE_UNKNOWN)
        return append(list, entry->fts_path);
    if (left_out->files++ == 0)
        (void)snprintf(left_out->example, sizeof left_out->example, "%s", entry->fts_name);
    return true;
}

static void tell_left_out(const char *folder, const struct left_out *left_out)
{
    if (left_out->files == 1)
        report("%s: leaving out %s, which is not named as a JPEG, PNG or WebP file", folder,
               left_out->example);
    else if (left_out->files > 1)
        report("%s: leaving out %s and %" PRId64 " more, not named as JPEG, PNG or WebP files",
               folder, left_out->example, left_out->files - 1);
    if (left_out->folders > 0)
        report("%s: leaving out the folders in it; --recursive would take them", folder);
}

static bool add_folder(struct file_list *list, const char *folder, bool recursive)
{
    FTS *walk = fts_open((char *[]){(char *)folder, NULL}, FTS_LOGICAL, compare_entries);
    if (!walk)
        return FAILED("%s: %s", folder, strerror(errno));
    int64_t before = list->count;
    struct left_out left_out = {0};
    bool ok = true;
    for (FTSENT *entry = NULL; ok && (entry = fts_read(walk));)
        ok = take_entry(list, walk, entry, recursive, &left_out);
    ok = ok && (errno == 0 || FAILED("%s: %s", folder, strerror(errno)));
    fts_close(walk);
    tell_left_out(folder, &left_out);
    return ok && (list->count > before || FAILED("%s: this folder holds no picture", folder));
}

bool add_input(struct file_list *list, const char *path, bool recursive)
{
    struct stat file;
    bool is_folder = stat(path, &file) == 0 && S_ISDIR(file.st_mode);
    return is_folder ? add_folder(list, path, recursive) : append(list, path);
}

/* The bytes of the blank that `text` starts with, or 0. Text that is pasted from a page brings
 * no-break and zero-width spaces along, and Windows starts a file with a byte order mark. */
static size_t blank_length(const char *text)
{
    static const char *const blanks[] = {" ", "\t", "\u00A0", "\u200B", "\u3000", "\uFEFF"};
    for (size_t i = 0; i < sizeof blanks / sizeof *blanks; i++) {
        if (strncmp(text, blanks[i], strlen(blanks[i])) == 0)
            return strlen(blanks[i]);
    }
    return 0;
}

/* Takes off the blanks around a name, and the quotes that Windows and spreadsheets add. */
static char *trim(char *name)
{
    while (blank_length(name) > 0)
        name += blank_length(name);
    char *end = name;
    for (char *at = name; *at;) {
        size_t blank = blank_length(at);
        at += blank ? blank : 1;
        end = blank ? end : at;
    }
    bool quoted = end - name >= 2 && name[0] == '"' && end[-1] == '"';
    end[-quoted] = '\0';
    return name + quoted;
}

/* A file whose name really has blanks at its ends is taken at its word. */
static bool add_line(struct file_list *list, char *line, bool recursive)
{
    struct stat file;
    if (strncmp(line, "\uFEFF", 3) == 0)
        line += 3;
    const char *name = lstat(line, &file) == 0 ? line : trim(line);
    return !*name || add_input(list, name, recursive);
}

static bool read_lines(FILE *file, const char *path, struct file_list *list, bool recursive)
{
    char *line = NULL;
    size_t capacity = 0;
    bool ok = true;
    for (ssize_t length = 0; ok && (length = getline(&line, &capacity, file)) > 0;) {
        ok = strlen(line) == (size_t)length ||
             FAILED("%s: this is not UTF-8 text with one name a line; save it as such", path);
        /* Lines end in LF, CR LF or a lone CR. */
        for (char *rest = line; ok && rest;)
            ok = add_line(list, strsep(&rest, "\r\n"), recursive);
    }
    if (ok && !feof(file))
        ok = FAILED("%s: %s", path, strerror(errno));
    free(line);
    return ok && (list->count > 0 || FAILED("%s: it names no file", path));
}

bool add_listed_inputs(struct file_list *list, const char *path, bool recursive)
{
    if (strcmp(path, "-") == 0)
        return read_lines(stdin, "standard input", list, recursive);
    FILE *file = fopen(path, "r");
    if (!file)
        return FAILED("%s: %s", path, strerror(errno));
    bool ok = read_lines(file, path, list, recursive);
    (void)fclose(file);
    return ok;
}

void free_file_list(struct file_list *list)
{
    for (int64_t i = 0; i < list->count; i++)
        free(list->paths[i]);
    free(list->paths);
}

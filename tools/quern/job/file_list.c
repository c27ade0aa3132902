#include "job/file_list.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "cli/report.h"

static bool append(struct operands *list, const char *name)
{
    size_t count = (size_t)list->count;
    if ((count & (count - 1)) == 0) { /* full at each power of two */
        char **words = realloc(list->words, (2 * count + 1) * sizeof *words);
        if (!words)
            return false;
        list->words = words;
    }
    list->words[list->count] = strdup(name);
    return list->words[list->count++];
}

static bool read_lines(FILE *file, const char *path, struct operands *list)
{
    char *line = NULL;
    size_t capacity = 0;
    bool ok = true;
    for (ssize_t length = 0; ok && (length = getline(&line, &capacity, file)) > 0;) {
        if (strlen(line) != (size_t)length) {
            ok = FAILED("%s: this is not UTF-8 text with one name a line", path);
            break;
        }
        while (length > 0 && strchr("\r\n", line[length - 1]))
            line[--length] = '\0';
        /* Windows editors start a file with a byte order mark. */
        const char *name = strncmp(line, "\xEF\xBB\xBF", 3) == 0 ? line + 3 : line;
        ok = !*name || append(list, name) || FAILED("out of memory");
    }
    if (ok && !feof(file))
        ok = FAILED("%s: %s", path, strerror(errno));
    free(line);
    return ok && (list->count > 0 || FAILED("%s: it names no file", path));
}

bool read_file_list(const char *path, struct operands *list)
{
    *list = (struct operands){0};
    if (strcmp(path, "-") == 0)
        return read_lines(stdin, "standard input", list);
    FILE *file = fopen(path, "r");
    if (!file)
        return FAILED("%s: %s", path, strerror(errno));
    bool ok = read_lines(file, path, list);
    (void)fclose(file);
    return ok;
}

void free_file_list(struct operands *list)
{
    for (int i = 0; i < list->count; i++)
        free(list->words[i]);
    free(list->words);
}

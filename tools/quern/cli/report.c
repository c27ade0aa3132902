#include "cli/report.h"

#include <inttypes.h>
#include <limits.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <wchar.h>
#include <wctype.h>

static atomic_bool progress_is_shown;

void show_progress(int64_t done, int64_t total, double seconds)
{
    if (!isatty(STDERR_FILENO))
        return;
    progress_is_shown = true;
    double rate = (double)done / seconds;
    int64_t left = (int64_t)((double)(total - done) / rate) + 1;
    (void)fprintf(stderr,
                  "\r%" PRId64 " of %" PRId64 " images (%d%%), %.*f a second, %" PRId64
                  ":%02d left\033[K",
                  done, total, (int)(100 * (double)done / (double)total), rate < 10, rate,
                  left / 60, (int)(left % 60));
    (void)fflush(stderr);
}

void clear_progress(void)
{
    if (atomic_exchange(&progress_is_shown, false)) {
        (void)fputs("\r\033[K", stderr);
        (void)fflush(stderr);
    }
}

/* The bytes of the character that `text` starts with, or 0 if it must not reach a terminal. */
static size_t printable_length(const char *text)
{
    wchar_t character = 0;
    size_t length = mbrtowc(&character, text, strnlen(text, MB_LEN_MAX), &(mbstate_t){0});
    bool turns_the_text = (character >= 0x202A && character <= 0x202E) ||
                          (character >= 0x2066 && character <= 0x2069);
    return length <= MB_LEN_MAX && iswprint((wint_t)character) && !turns_the_text ? length : 0;
}

static void put_escaped(const char *text, bool doubles_backslashes, FILE *stream)
{
    static const char controls[] = "\t\n\r\\", letters[] = "tnr\\";
    while (*text) {
        size_t length = *text == '\\' && doubles_backslashes ? 0 : printable_length(text);
        const char *control = strchr(controls, *text);
        if (length > 0)
            (void)fwrite(text, 1, length, stream);
        else if (control)
            (void)fprintf(stream, "\\%c", letters[control - controls]);
        else
            (void)fprintf(stream, "\\x%02x", (unsigned char)*text);
        text += length > 0 ? length : 1;
    }
}

void print_field(const char *text)
{
    put_escaped(text, true, stdout);
}

void print_path_field(const char *path)
{
    if (*path && strchr("=+-@\"", *path))
        (void)fputs("./", stdout);
    print_field(path);
}

void report(const char *format, ...)
{
    char message[2 * PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    flockfile(stderr);
    clear_progress();
    (void)fputs("quern: ", stderr);
    put_escaped(message, false, stderr);
    (void)fputc('\n', stderr);
    funlockfile(stderr);
}

bool succeeded(quern_status status)
{
    return status == QUERN_OK || FAILED("%s", quern_last_error());
}

void print_version(void)
{
    (void)printf("quern %s\n", quern_version());
}

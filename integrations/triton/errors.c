#include "errors.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { MAX_TEXT = 1024 };

triton_error *refuse(const char *format, ...)
{
    char text[MAX_TEXT];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    return TRITONSERVER_ErrorNew(TRITON_INVALID_ARG, text);
}

triton_error *out_of_memory(void)
{
    return TRITONSERVER_ErrorNew(TRITON_UNAVAILABLE, "out of memory");
}

/* `text` has room for MAX_TEXT bytes. */
static void replace(char *text, const char *old, const char *new)
{
    for (char *at = text; (at = strstr(at, old)); at += strnlen(at, strlen(new))) {
        char rest[MAX_TEXT];
        (void)snprintf(rest, sizeof rest, "%s", at + strlen(old));
        (void)snprintf(at, (size_t)(text + MAX_TEXT - at), "%s%s", new, rest);
    }
}

triton_error *library_error(quern_status status, const char *cause)
{
    static const char *const wordings[][2] = {
        {"preset.", ""},
        {"params.resize.", ""},
        {"params.", ""},
        {"config.", ""},
        {"dst.c", "channels"},
        {"dst.zero_point", "quantization's zero point"},
        {"image.c", "the image's number of channels"},
        {"and max_pixels is", "and max_file_pixels is"},
    };
    if (status == QUERN_OK)
        return NULL;
    char text[MAX_TEXT];
    (void)snprintf(text, sizeof text, "%s", cause);
    for (size_t i = 0; i < sizeof wordings / sizeof *wordings; i++)
        replace(text, wordings[i][0], wordings[i][1]);
    return TRITONSERVER_ErrorNew(
        status == QUERN_OUT_OF_MEMORY ? TRITON_UNAVAILABLE : TRITON_INVALID_ARG, text);
}

triton_error *checked(quern_status status)
{
    return library_error(status, quern_last_error());
}

const char *last_cause(void)
{
    const char *cause = quern_last_error(), *colon = strstr(cause, ": ");
    return quern_last_error_index() >= 0 && colon ? colon + 2 : cause;
}

void log_line(triton_log_level level, const char *format, ...)
{
    char text[MAX_TEXT];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    triton_error *error = TRITONSERVER_LogMessage(level, "quern", 0, text);
    if (error)
        TRITONSERVER_ErrorDelete(error);
}

void log_error(triton_error *error)
{
    if (!error)
        return;
    log_line(TRITON_LOG_ERROR, "%s", TRITONSERVER_ErrorMessage(error));
    TRITONSERVER_ErrorDelete(error);
}

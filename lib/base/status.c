#include "base/status.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static _Thread_local char last_error[512];
static _Thread_local int64_t last_error_index = -1;

const char *quern_version(void)
{
    return QUERN_VERSION_TEXT;
}

const char *quern_status_name(quern_status status)
{
    switch (status) {
    case QUERN_OK: return "QUERN_OK";
    case QUERN_INVALID_ARGUMENT: return "QUERN_INVALID_ARGUMENT";
    case QUERN_UNSUPPORTED: return "QUERN_UNSUPPORTED";
    case QUERN_TOO_LARGE: return "QUERN_TOO_LARGE";
    case QUERN_OUT_OF_MEMORY: return "QUERN_OUT_OF_MEMORY";
    }
    return "unknown status";
}

const char *quern_last_error(void)
{
    return last_error;
}

int64_t quern_last_error_index(void)
{
    return last_error_index;
}

void quern_set_error(const char *format, ...)
{
    last_error_index = -1;
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(last_error, sizeof last_error, format, arguments);
    va_end(arguments);
}

void quern_locate_error(const char *what, size_t index)
{
    char cause[sizeof last_error];
    memcpy(cause, last_error, sizeof cause);
    quern_set_error("%s %zu: %s", what, index, cause);
    last_error_index = (int64_t)index;
}

void quern_extend_error(const char *text)
{
    strncat(last_error, text, sizeof last_error - 1 - strlen(last_error));
}

quern_status quern_out_of_memory(const char *what, int64_t bytes)
{
    return FAIL(QUERN_OUT_OF_MEMORY, "out of memory: %" PRId64 " bytes for %s", bytes, what);
}

quern_status quern_check_range(const char *owner, const char *field, int64_t value, int64_t least,
                               int64_t most)
{
    if (value < least || value > most)
        return FAIL(value < least ? QUERN_INVALID_ARGUMENT : QUERN_TOO_LARGE,
                    "%s%s%s is %" PRId64 "; it must be from %" PRId64 " to %" PRId64,
                    owner ? owner : "", owner ? "." : "", field, value, least, most);
    return QUERN_OK;
}

quern_status quern_check_enum(const char *owner, const char *field, int value, int last)
{
    if (value < 0 || value > last)
        return FAIL(QUERN_INVALID_ARGUMENT, "%s.%s is %d; it must be from 0 to %d", owner, field,
                    value, last);
    return QUERN_OK;
}

quern_status quern_check_reserved(const char *owner, const uint64_t *reserved, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (reserved[i])
            return FAIL(QUERN_INVALID_ARGUMENT, "%s.reserved[%zu] is %" PRIu64 "; it must be 0",
                        owner, i, reserved[i]);
    }
    return QUERN_OK;
}

quern_status quern_check_reserved_halves(const char *owner, const uint32_t *reserved, size_t count)
{
    uint64_t words[8] = {0};
    for (size_t i = 0; i < count; i++)
        words[i] = reserved[i];
    return quern_check_reserved(owner, words, count);
}

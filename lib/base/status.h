/* How a call reports why it failed. */
#ifndef QUERN_BASE_STATUS_H
#define QUERN_BASE_STATUS_H

#include <quern/quern.h>

/* Sets this thread's quern_last_error(). */
__attribute__((cold, format(printf, 1, 2))) void quern_set_error(const char *format, ...);

/* `return FAIL(QUERN_TOO_LARGE, "src.h is ...")`. A macro, so that analyzers see the status. */
#define FAIL(status, ...) (quern_set_error(__VA_ARGS__), (status))

/* Returns from the calling function unless `call` gives QUERN_OK. */
#define TRY(call)                                                                                  \
    do {                                                                                           \
        quern_status tried = (call);                                                               \
        if (tried != QUERN_OK)                                                                     \
            return tried;                                                                          \
    } while (0)

/* Puts "<what> <index>: " before the last error, to say which member of a batch is at fault. */
void quern_locate_error(const char *what, size_t index);

/* Puts `text` after the last error. */
void quern_extend_error(const char *text);

quern_status quern_out_of_memory(const char *what, int64_t bytes);

static inline quern_status quern_check_result(const char *name, const void *result)
{
    return result ? QUERN_OK
                  : FAIL(QUERN_INVALID_ARGUMENT, "%s is NULL; it must point to the result", name);
}

/* Refuses a `value` outside `least` to `most`. It is called "<owner>.<field>", or just `field`. */
quern_status quern_check_range(const char *owner, const char *field, int64_t value, int64_t least,
                               int64_t most);

/* Refuses a `value` outside 0 to `last`. */
quern_status quern_check_enum(const char *owner, const char *field, int value, int last);

/* Refuses a `reserved` array of the struct called `owner` unless it is all zero. */
quern_status quern_check_reserved(const char *owner, const uint64_t *reserved, size_t count);
/* The same for up to 8 half words. */
quern_status quern_check_reserved_halves(const char *owner, const uint32_t *reserved, size_t count);

#endif

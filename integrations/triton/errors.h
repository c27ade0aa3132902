/* Triton's errors and log, from this backend's findings and from the library's. */
#ifndef QUERN_TRITON_ERRORS_H
#define QUERN_TRITON_ERRORS_H

#include <quern/quern.h>

#include "triton.h"

#define TRY(call)                                                                                  \
    do {                                                                                           \
        triton_error *try_error = (call);                                                          \
        if (try_error)                                                                             \
            return try_error;                                                                      \
    } while (0)

/* The fault of a request or a configuration. */
triton_error *refuse(const char *format, ...)
    __attribute__((format(printf, 1, 2), returns_nonnull));
triton_error *out_of_memory(void) __attribute__((returns_nonnull));

/* NULL for QUERN_OK; otherwise `cause`, with settings' names for the library's fields. */
triton_error *library_error(quern_status status, const char *cause);
/* The same for the call of libquern that this thread has just made. */
triton_error *checked(quern_status status);
/* quern_last_error(), less the index of the image. */
const char *last_cause(void);

void log_line(triton_log_level level, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
/* For an error that no client can be told. */
void log_error(triton_error *error);

#endif

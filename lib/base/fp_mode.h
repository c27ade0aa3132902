/* Results must not depend on the caller's rounding mode, flush-to-zero or traps. */
#ifndef QUERN_BASE_FP_MODE_H
#define QUERN_BASE_FP_MODE_H

#include <stdint.h>

#if defined(__x86_64__) || defined(__aarch64__)
typedef uint64_t fp_mode;
#else
#include <fenv.h>
typedef fenv_t fp_mode;
#endif

/* Puts this thread in the default IEEE mode, and returns the mode that it had. Both are out of
 * line, so that the compiler cannot move arithmetic across them. */
fp_mode quern_fp_enter(void);
void quern_fp_leave(fp_mode saved);

#endif

#include "base/fp_mode.h"

#if defined(__x86_64__)

#include <xmmintrin.h>

enum { MXCSR_DEFAULT = 0x1F80, MXCSR_FLAGS = 0x3F };

/* Writing the register stalls the pipeline, so the usual caller is spared it. */
fp_mode quern_fp_enter(void)
{
    unsigned saved = _mm_getcsr();
    if ((saved & ~MXCSR_FLAGS) != MXCSR_DEFAULT)
        _mm_setcsr(MXCSR_DEFAULT);
    return saved;
}

void quern_fp_leave(fp_mode saved)
{
    if ((saved & ~MXCSR_FLAGS) != MXCSR_DEFAULT)
        _mm_setcsr((unsigned)saved);
}

#elif defined(__aarch64__)

fp_mode quern_fp_enter(void)
{
    uint64_t saved = 0;
    __asm__ volatile("mrs %0, fpcr" : "=r"(saved));
    if (saved)
        __asm__ volatile("msr fpcr, xzr");
    return saved;
}

void quern_fp_leave(fp_mode saved)
{
    if (saved)
        __asm__ volatile("msr fpcr, %0" : : "r"(saved));
}

#else

fp_mode quern_fp_enter(void)
{
    fenv_t saved;
    fegetenv(&saved);
    fesetenv(FE_DFL_ENV);
    return saved;
}

void quern_fp_leave(fp_mode saved)
{
    fesetenv(&saved);
}

#endif

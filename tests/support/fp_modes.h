/* Floating-point modes that a host program may have set, and that must not change a result. */
#ifndef QUERN_TESTS_SUPPORT_FP_MODES_H
#define QUERN_TESTS_SUPPORT_FP_MODES_H

#include <fenv.h>
#include <stdbool.h>
#include <stdint.h>

#if defined(__x86_64__)
enum { FLUSH_TO_ZERO = 0x8040 }; /* results, and operands too */

static inline uint64_t read_fp_control(void)
{
    return __builtin_ia32_stmxcsr();
}

static inline void write_fp_control(uint64_t control)
{
    __builtin_ia32_ldmxcsr((unsigned)control);
}
#else
enum { FLUSH_TO_ZERO = 1 << 24 };

static inline uint64_t read_fp_control(void)
{
    uint64_t control = 0;
    __asm__ volatile("mrs %0, fpcr" : "=r"(control));
    return control;
}

static inline void write_fp_control(uint64_t control)
{
    __asm__ volatile("msr fpcr, %0" : : "r"(control));
}
#endif

/* Sets the rounding, flushes subnormals to zero, and traps errors where the CPU can. */
static inline void enter_unusual_fp_mode(int rounding)
{
    (void)fesetround(rounding);
    write_fp_control(read_fp_control() | FLUSH_TO_ZERO);
    (void)feclearexcept(FE_ALL_EXCEPT);
    (void)feenableexcept(FE_INVALID | FE_OVERFLOW | FE_DIVBYZERO);
}

/* Returns to the default mode. False if the unusual one had been lost. */
static inline bool leave_unusual_fp_mode(int rounding)
{
    uint64_t control = read_fp_control();
    enter_unusual_fp_mode(rounding);
    const uint64_t sticky_flags = 0x3F;
    bool kept = (control | sticky_flags) == (read_fp_control() | sticky_flags);
    (void)fesetenv(FE_DFL_ENV);
    write_fp_control(read_fp_control() & ~(uint64_t)FLUSH_TO_ZERO);
    return kept;
}

#endif

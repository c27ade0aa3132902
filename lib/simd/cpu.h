/* Which tiers of kernels this CPU and its operating system can run. */
#ifndef QUERN_SIMD_CPU_H
#define QUERN_SIMD_CPU_H

#include <stdbool.h>

/* Of the tiers that one CPU has, a later one is the better. */
enum tier {
    TIER_SCALAR,
    TIER_PORTABLE,
    TIER_AVX2,
    TIER_AVX512,
    TIER_AVX512_VNNI,
    TIER_AVX512_VBMI,
    TIER_NEON,
    TIER_NEON_DOT,
    TIER_COUNT
};

enum {
    LANE_BYTES = 16, /* a vector is one or more lanes, within which shuffles are cheap */
    WIDEST_VECTOR = 64,
    ROW_SLACK = 256 /* the room after a row in scratch, which kernels may read and write */
};

bool quern_cpu_has(enum tier tier);

#if defined(__x86_64__)
/* ECX of cpuid's leaf 1, EBX and ECX of its leaf 7, and XCR0; each 0 where it cannot be read. */
struct x86_features {
    unsigned basic, extended_b, extended_c, saved_registers;
};

enum tier quern_best_x86_tier(struct x86_features cpu);
#endif

#endif

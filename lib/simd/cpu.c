#include "simd/cpu.h"

#include <stdint.h>

#if defined(__x86_64__)

#include <cpuid.h>

/* The register files that XCR0 must show the operating system to be saving. */
enum { SAVES_YMM = 0x06, SAVES_ZMM = 0xE6 };

static bool all_of(unsigned bits, unsigned wanted)
{
    return (bits & wanted) == wanted;
}

static unsigned saved_registers(void)
{
    unsigned low = 0;
    unsigned high = 0;
    __asm__("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
    return low;
}

static enum tier best_x86_tier(void)
{
    unsigned a = 0;
    unsigned b = 0;
    unsigned c = 0;
    unsigned d = 0;
    if (!__get_cpuid(1, &a, &b, &c, &d) || !all_of(c, bit_SSE3 | bit_SSSE3 | bit_SSE4_1))
        return TIER_SCALAR;
    if (!all_of(c, bit_OSXSAVE | bit_AVX | bit_FMA | bit_F16C))
        return TIER_PORTABLE;
    unsigned saved = saved_registers();
    if (!all_of(saved, SAVES_YMM) || !__get_cpuid_count(7, 0, &a, &b, &c, &d) || !(b & bit_AVX2))
        return TIER_PORTABLE;
    if (!all_of(saved, SAVES_ZMM) ||
        !all_of(b, bit_AVX512F | bit_AVX512BW | bit_AVX512VL | bit_AVX512DQ))
        return TIER_AVX2;
    return all_of(c, bit_AVX512VBMI | bit_AVX512VNNI) ? TIER_AVX512_VBMI : TIER_AVX512;
}

bool quern_cpu_has(enum tier tier)
{
    return tier <= best_x86_tier();
}

#elif defined(__aarch64__)

#include <sys/auxv.h>

bool quern_cpu_has(enum tier tier)
{
    return tier == TIER_SCALAR || (tier == TIER_NEON && getauxval(AT_HWCAP) & HWCAP_ASIMD);
}

#else

/* Here the portable tier, if it is built, needs no more than the rest of the library. */
bool quern_cpu_has(enum tier tier)
{
    return tier <= TIER_PORTABLE;
}

#endif

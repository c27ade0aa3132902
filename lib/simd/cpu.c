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

static struct x86_features read_features(void)
{
    struct x86_features cpu = {0};
    unsigned unused = 0;
    __get_cpuid(1, &unused, &unused, &cpu.basic, &unused);
    __get_cpuid_count(7, 0, &unused, &cpu.extended_b, &cpu.extended_c, &unused);
    cpu.saved_registers = cpu.basic & bit_OSXSAVE ? saved_registers() : 0;
    return cpu;
}

enum tier quern_best_x86_tier(struct x86_features cpu)
{
    if (!all_of(cpu.basic, bit_SSE3 | bit_SSSE3 | bit_SSE4_1))
        return TIER_SCALAR;
    if (!all_of(cpu.saved_registers, SAVES_YMM) || !all_of(cpu.extended_b, bit_AVX2) ||
        !all_of(cpu.basic, bit_AVX | bit_FMA | bit_F16C))
        return TIER_PORTABLE;
    if (!all_of(cpu.saved_registers, SAVES_ZMM) ||
        !all_of(cpu.extended_b, bit_AVX512F | bit_AVX512BW | bit_AVX512VL | bit_AVX512DQ))
        return TIER_AVX2;
    if (!all_of(cpu.extended_c, bit_AVX512VNNI))
        return TIER_AVX512;
    return all_of(cpu.extended_c, bit_AVX512VBMI) ? TIER_AVX512_VBMI : TIER_AVX512_VNNI;
}

bool quern_cpu_has(enum tier tier)
{
    return tier <= quern_best_x86_tier(read_features());
}

#elif defined(__aarch64__)

#include <sys/auxv.h>

bool quern_cpu_has(enum tier tier)
{
    const unsigned long dot_products = 1UL << 20; /* HWCAP_ASIMDDP, which old headers lack */
    const unsigned long features = getauxval(AT_HWCAP);
    return tier == TIER_SCALAR ||
           (features & HWCAP_ASIMD &&
            (tier == TIER_NEON || (tier == TIER_NEON_DOT && features & dot_products)));
}

#else

/* Here the portable tier, if it is built, needs no more than the rest of the library. */
bool quern_cpu_has(enum tier tier)
{
    return tier <= TIER_PORTABLE;
}

#endif

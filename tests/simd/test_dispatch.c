/* The tier in use is the best that this CPU has, and the one that an emulator is meant to test. */
#include "simd/kernels.h"
#include "support/support.h"

Test(dispatch, chooses_the_expected_tier)
{
    const char *expected = getenv("QUERN_TEST_TIER");
    for (int tier = TIER_COUNT - 1; !expected && tier >= 0; tier--) {
        const struct kernels *kernels = quern_kernels_of_tier((enum tier)tier);
        expected = kernels ? kernels->name : NULL;
    }
    const struct kernels *chosen = quern_kernels_for(QUERN_ISA_AUTO);
    cr_assert_str_eq(chosen->name, expected, "chose %s, not %s", chosen->name, expected);

    unsetenv("QUERN_ISA");
    quern_config config = {0};
    ASSERT_OK(quern_context_config(NULL, &config));
    cr_assert_eq(config.isa, chosen->isa);
}

#if defined(__x86_64__)

#include <cpuid.h>

Test(dispatch, detects_what_the_compiler_detects)
{
    bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
    bool avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
                  __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq");
    cr_expect_eq(quern_cpu_has(TIER_PORTABLE), !!__builtin_cpu_supports("sse4.1"));
    cr_expect_eq(quern_cpu_has(TIER_AVX2), avx2);
    cr_expect_eq(quern_cpu_has(TIER_AVX512), avx512);
    cr_expect_eq(quern_cpu_has(TIER_AVX512_VNNI), avx512 && __builtin_cpu_supports("avx512vnni"));
    cr_expect_eq(quern_cpu_has(TIER_AVX512_VBMI), avx512 && __builtin_cpu_supports("avx512vbmi") &&
                                                      __builtin_cpu_supports("avx512vnni"));
    cr_expect_not(quern_cpu_has(TIER_NEON));
}

/* No emulator has a Cascade Lake, nor a Cannon Lake, which has VBMI without VNNI. */
Test(dispatch, tells_the_kinds_of_avx512_apart)
{
    struct x86_features cpu = {bit_SSE3 | bit_SSSE3 | bit_SSE4_1 | bit_AVX | bit_FMA | bit_F16C,
                               bit_AVX2 | bit_AVX512F | bit_AVX512BW | bit_AVX512VL | bit_AVX512DQ,
                               .saved_registers = 0xE7};
    cr_expect_eq(quern_best_x86_tier(cpu), TIER_AVX512);
    cpu.extended_c = bit_AVX512VBMI;
    cr_expect_eq(quern_best_x86_tier(cpu), TIER_AVX512);
    cpu.extended_c = bit_AVX512VNNI;
    cr_expect_eq(quern_best_x86_tier(cpu), TIER_AVX512_VNNI);
    cpu.extended_c |= bit_AVX512VBMI;
    cr_expect_eq(quern_best_x86_tier(cpu), TIER_AVX512_VBMI);
    cpu.saved_registers = 0x07;
    cr_expect_eq(quern_best_x86_tier(cpu), TIER_AVX2);
}
#endif

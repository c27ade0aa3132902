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
Test(dispatch, detects_what_the_compiler_detects)
{
    bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
    bool avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
                  __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq");
    cr_expect_eq(quern_cpu_has(TIER_PORTABLE), !!__builtin_cpu_supports("sse4.1"));
    cr_expect_eq(quern_cpu_has(TIER_AVX2), avx2);
    cr_expect_eq(quern_cpu_has(TIER_AVX512), avx512);
    cr_expect_eq(quern_cpu_has(TIER_AVX512_VBMI), avx512 && __builtin_cpu_supports("avx512vbmi") &&
                                                      __builtin_cpu_supports("avx512vnni"));
    cr_expect_not(quern_cpu_has(TIER_NEON));
}
#endif

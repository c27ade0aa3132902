/* The tier in use is the best that this CPU has, and the one that an emulator is meant to test. */
#include "api/unfold.h"
#include "resample/resampler.h"
#include "simd/kernels.h"
#include "simd/tiers.h"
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

/* Whether a bicubic resize of one square plane takes another tier's kernels. */
static bool hands_over_convolution(const struct kernels *tier, quern_dtype dtype, int64_t from,
                                   int64_t to, bool antialias)
{
    const quern_tensor plane = {
        .dtype = dtype, .layout = QUERN_NCHW, .n = 1, .c = 1, .h = from, .w = from};
    const quern_resize_params params = {.filter = QUERN_BICUBIC, .antialias = antialias};
    struct view src;
    ASSERT_OK(quern_view_of(&plane, "src", SOURCE, &src));
    const struct resampling request = {&params, &src, &src, to, to, {0, 0, to, to}, .channels = 1};
    struct resampler resampler = {0};
    ASSERT_OK(quern_resampler_init(&resampler, tier, &request));
    return resampler.kernels != tier;
}

Test(dispatch, avx512_hands_over_the_convolutions_that_it_loses)
{
    for (const struct kernels *tier = NULL; (tier = next_tier(tier));) {
        const bool wide = tier->isa == QUERN_ISA_AVX512;
        cr_expect_eq(hands_over_convolution(tier, QUERN_F32, 300, 500, false), wide);
        cr_expect_eq(hands_over_convolution(tier, QUERN_F32, 1025, 400, true), wide);
        cr_expect_eq(hands_over_convolution(tier, QUERN_U8, 2000, 200, false), wide);
        cr_expect_eq(hands_over_convolution(tier, QUERN_F32, 8, 2, true), wide);
        cr_expect_not(hands_over_convolution(tier, QUERN_F32, 8, 3, true));
        cr_expect_not(hands_over_convolution(tier, QUERN_F32, 9, 2, true));
        cr_expect_not(hands_over_convolution(tier, QUERN_F32, 1024, 400, true));
        cr_expect_not(hands_over_convolution(tier, QUERN_U8, 2000, 200, true));
        cr_expect_not(hands_over_convolution(tier, QUERN_U8, 300, 500, false));
    }
}

/* The same for a 3x3 unfold of square planes of bytes. */
static bool hands_over_unfold(const struct kernels *tier, int64_t side, int64_t stride)
{
    const quern_tensor src = {
        .dtype = QUERN_U8, .layout = QUERN_NCHW, .n = 1, .c = 8, .h = side, .w = side};
    const quern_unfold_params params = {
        .kernel_h = 3, .kernel_w = 3, .stride_h = stride, .stride_w = stride};
    quern_tensor dst;
    quern_plan *plan = NULL;
    quern_context *context = context_of(tier);
    ASSERT_OK(quern_unfold_shape(&src, &params, &dst));
    ASSERT_OK(quern_plan_unfold(context, &src, &dst, &params, &plan));
    const bool own = ((struct unfold_plan *)plan)->unfolder.kernels == &tier->copy;
    quern_plan_destroy(plan);
    quern_context_destroy(context);
    return !own;
}

Test(dispatch, avx512_hands_over_the_unfolds_that_it_loses)
{
    for (const struct kernels *tier = NULL; (tier = next_tier(tier));) {
        cr_expect_eq(hands_over_unfold(tier, 11, 1), tier->isa == QUERN_ISA_AVX512);
        cr_expect_not(hands_over_unfold(tier, 10, 1));
        cr_expect_not(hands_over_unfold(tier, 56, 2));
    }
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

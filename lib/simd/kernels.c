#include "simd/kernels.h"

#include <pthread.h>

static struct kernels tiers[TIER_COUNT];
static pthread_once_t tiers_once = PTHREAD_ONCE_INIT;

static void install_scalar(struct kernels *kernels)
{
    kernels->vector_bytes = 1;
    quern_install_convolution_scalar(kernels);
    quern_install_pixels_scalar(kernels);
    quern_install_copy_scalar(kernels);
    quern_install_fold_scalar(kernels);
    quern_install_weights_scalar(kernels);
}

/* A tier starts as a copy of `base`. */
static void add_tier(enum tier tier, enum tier base, const char *name, quern_isa isa,
                     void (*install)(struct kernels *))
{
    if (!quern_cpu_has(tier))
        return;
    tiers[tier] = tiers[base];
    tiers[tier].name = name;
    tiers[tier].isa = isa;
    install(&tiers[tier]);
}

#if defined(__x86_64__)
/* Without VBMI, copies and nearest are slower at full width, so that tier has none of its own. */
static void install_avx512(struct kernels *kernels)
{
    kernels->half_width = &tiers[TIER_AVX2];
    kernels->two_tap.half_width = &tiers[TIER_AVX2].two_tap;
    kernels->copy = tiers[TIER_AVX2].copy;
    kernels->copy.half_width = &tiers[TIER_AVX2].copy;
    quern_install_avx512(kernels);
}
#endif

static void add_tiers(void)
{
    add_tier(TIER_SCALAR, TIER_SCALAR, "scalar", QUERN_ISA_SCALAR, install_scalar);
#ifdef HAS_PORTABLE_TIER
    add_tier(TIER_PORTABLE, TIER_SCALAR, "portable", QUERN_ISA_PORTABLE, quern_install_portable);
#endif
#if defined(__x86_64__)
    add_tier(TIER_AVX2, TIER_SCALAR, "avx2", QUERN_ISA_AVX2, quern_install_avx2);
    add_tier(TIER_AVX512, TIER_SCALAR, "avx512", QUERN_ISA_AVX512, install_avx512);
    add_tier(TIER_AVX512_VNNI, TIER_AVX512, "avx512-vnni", QUERN_ISA_AVX512,
             quern_install_avx512_vnni);
    add_tier(TIER_AVX512_VBMI, TIER_AVX512_VNNI, "avx512-vbmi", QUERN_ISA_AVX512,
             quern_install_avx512_vbmi);
#endif
#ifdef HAS_NEON_TIER
    add_tier(TIER_NEON, TIER_SCALAR, "neon", QUERN_ISA_NEON, quern_install_neon);
#endif
#ifdef HAS_NEON_DOT_TIER
    add_tier(TIER_NEON_DOT, TIER_NEON, "neon-dot", QUERN_ISA_NEON, quern_install_neon_dot);
#endif
}

const struct kernels *quern_kernels_of_tier(enum tier tier)
{
    pthread_once(&tiers_once, add_tiers);
    return tiers[tier].name ? &tiers[tier] : NULL;
}

const struct kernels *quern_kernels_for(quern_isa isa)
{
    for (int tier = TIER_COUNT - 1; tier >= 0; tier--) {
        const struct kernels *kernels = quern_kernels_of_tier((enum tier)tier);
        if (kernels && (isa == QUERN_ISA_AUTO || isa == kernels->isa))
            return kernels;
    }
    return NULL;
}

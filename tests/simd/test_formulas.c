/* The faster ways to normalize, which would give way to slower ones without a word. */

#include "simd/tiers.h"

Test(fast_formulas, serve_the_well_known_normalizations)
{
    static const quern_preprocess_params usual[] = {
        {.pixel_scale = 1 / 255.0,
         .mean = {0.485F, 0.456F, 0.406F},
         .std = {0.229F, 0.224F, 0.225F}},
        {.pixel_scale = 1 / 255.0,
         .mean = {0.48145466F, 0.4578275F, 0.40821073F},
         .std = {0.26862954F, 0.26130258F, 0.27577711F}},
        {.pixel_scale = 1 / 255.0, .mean = {0.5F, 0.5F, 0.5F}, .std = {0.5F, 0.5F, 0.5F}},
        {.pixel_scale = 1 / 255.0, .std = {1, 1, 1}},
        {.pixel_scale = 1.0F / 255,
         .mean = {0.485F, 0.456F, 0.406F},
         .std = {0.229F, 0.224F, 0.225F}},
        {.pixel_scale = 1 / 127.5, .mean = {1, 1, 1}, .std = {1, 1, 1}},
        {.pixel_scale = 1, .mean = {123.675F, 116.28F, 103.53F}, .std = {58.395F, 57.12F, 57.375F}},
    };
    if (!next_vector_tier(NULL))
        cr_skip_test("this CPU has no vector tier");
    for (const struct kernels *tier = NULL; (tier = next_vector_tier(tier));) {
        for (size_t i = 0; must_fuse(tier) && i < COUNT_OF(usual); i++) {
            struct normalizer how = {QUERN_U8, RGB, RGB, usual[i].pixel_scale, .pick = {0, 1, 2}};
            memcpy(how.mean, usual[i].mean, sizeof usual[i].mean);
            memcpy(how.std, usual[i].std, sizeof usual[i].std);
            quern_prepare_normalizer(&tier->pixels, &how);
            cr_expect(how.formula == FORMULA_FUSED &&
                          quern_prepare_planar_normalizer(&tier->pixels, &how),
                      "%s, case %zu", tier->name, i);
        }
    }
}

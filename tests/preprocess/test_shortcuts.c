/* The faster ways to fill a batch, which would give way to slower ones without a word. */
#include "resample/pixel_sink.h"
#include "simd/tiers.h"

Test(shortcuts, serve_the_well_known_normalizations)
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
        for (size_t i = 0; i < COUNT_OF(usual); i++) {
            struct shortcuts found = quern_find_shortcuts(&tier->rows, &usual[i], RGB);
            cr_expect(found.quick && found.split_repeat, "%s, case %zu", tier->name, i);
        }
    }
}

/* The shortcut to Lanczos's weights keeps its bound, and knows when it cannot be trusted. */
#include <math.h>

#include "simd/tiers.h"
#include "simd/weights/weights.h"

enum { COUNT = 4096 };

/* Half of them lie next to a zero or a change of quadrant, at any scale. */
static void draw_distances(uint64_t *state, double *distances)
{
    for (int i = 0; i < COUNT; i++) {
        const double near = ldexp(random_real(state, -1, 1), -(int)random_between(state, 1, 70));
        distances[i] =
            i % 2 ? random_real(state, -3.2, 3.2) : (double)random_between(state, -7, 7) / 2 + near;
    }
}

Test(weights, near_lanczos_keeps_its_bound)
{
    static double exact[COUNT];
    static double near[COUNT];
    uint64_t state = 1;
    for (const struct kernels *tier = NULL; (tier = next_tier(tier));) {
        for (int round = 0; round < (is_emulated() ? 1 : 50); round++) {
            draw_distances(&state, exact);
            memcpy(near, exact, sizeof near);
            tier->weights->weigh[CURVE_LANCZOS3](exact, COUNT, 0);
            tier->weights->weigh[CURVE_NEAR_LANCZOS3](near, COUNT, 0);
            int i = 0;
            while (i < COUNT && fabs(near[i] - exact[i]) <= NEAR_ULPS * 0x1p-53 * fabs(exact[i]))
                i++;
            cr_assert_eq(i, COUNT, "%s: %a for %a", tier->name, near[i % COUNT], exact[i % COUNT]);
        }
    }
}

static bool trusts(const struct kernels *tier, double weight, bool to_floats)
{
    double weights[] = {0.1, 0, 1, -0.3, 1e-17, weight};
    const struct window_lanes windows = {2, COUNT_OF(weights) / 2, .total = {1, 1}, weights};
    return tier->weights->round_alike(&windows, to_floats);
}

Test(weights, next_to_a_tie_are_not_trusted)
{
    for (const struct kernels *tier = NULL; (tier = next_tier(tier));) {
        for (int side = -1; side <= 1; side++) {
            const double error = 1 + side * NEAR_ULPS * 0x1p-52;
            cr_expect(!trusts(tier, (0.75 + 0x1p-25) * error, true));
            cr_expect(trusts(tier, 0.75 * error, true));
            for (int shift = 14; shift <= 22; shift++) {
                cr_expect(!trusts(tier, ldexp(-1000.5, -shift) * error, false));
                cr_expect(trusts(tier, ldexp(1000.5, -shift) + 0x1p-36, false));
            }
        }
    }
}

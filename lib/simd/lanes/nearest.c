/* Nearest moves bytes, so one kernel serves every dtype, unless a tier picks larger items faster.
 */
#include "simd/lanes/blend.h"

struct mid {
    vec bytes;
};

ALWAYS_INLINE bool wants_pairs(struct variant variant)
{
    (void)variant;
    return false;
}

ALWAYS_INLINE struct mid across(struct variant variant, struct taps taps, const struct block *block)
{
    (void)variant, (void)block;
    return (struct mid){taps.v[0]};
}

ALWAYS_INLINE vec down(struct variant variant, const struct mid *upper, const struct mid *lower,
                       const union weight *weight, const struct block *block)
{
    (void)variant, (void)lower, (void)weight, (void)block;
    return upper->bytes;
}

#include "simd/lanes/sweep.h"

DEFINE_SWEEP(sweep_nearest, BLEND_NEAREST, QUERN_U8, true)
DEFINE_SWEEP(sweep_nearest_16, BLEND_NEAREST, QUERN_U16, true)
DEFINE_SWEEP(sweep_nearest_32, BLEND_NEAREST, QUERN_I32, true)

void TIERED(quern_install_nearest)(struct kernels *kernels)
{
    kernels->two_tap.sweep[BLEND_NEAREST][QUERN_U8] = sweep_nearest;
    if (vec_picking(2).group > vec_picking(1).group)
        kernels->two_tap.sweep[BLEND_NEAREST][QUERN_U16] = sweep_nearest_16;
    if (vec_picking(4).group > vec_picking(1).group)
        kernels->two_tap.sweep[BLEND_NEAREST][QUERN_I32] = sweep_nearest_32;
}

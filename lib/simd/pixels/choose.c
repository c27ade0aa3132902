/* Works out a normalizer's constants, and tries each fast formula on every u8. */
#include <math.h>
#include <string.h>

#include "simd/convolution/convolution.h"
#include "simd/pixels/pixels.h"

enum { LEVELS = 256 };

/* A float, and what that leaves over. */
static void round_in_two(double value, float *high, float *low)
{
    /* When GCC 12 vectorizes a double to float and back, it drops the rounding. */
    volatile float rounded = (float)value;
    *high = rounded;
    *low = (float)(value - rounded);
}

static void extend_to_period(struct normalizer *how)
{
    const int64_t channels = how->out_channels;
    how->formula = FORMULA_EXACT;
    how->in_order = how->in_channels == channels;
    round_in_two(how->scale, &how->scale_parts[0], &how->scale_parts[1]);
    for (int64_t i = 0; i < channels; i++) {
        how->in_order &= how->pick[i] == i;
        round_in_two(1.0 / how->std[i], &how->reciprocal_parts[0][i], &how->reciprocal_parts[1][i]);
    }
    for (int64_t i = channels; i < PERIOD_PIXELS * channels; i++) {
        how->pick[i] = how->pick[i - channels] + (int32_t)how->in_channels;
        how->mean[i] = how->mean[i - channels];
        how->std[i] = how->std[i - channels];
        how->reciprocal_parts[0][i] = how->reciprocal_parts[0][i - channels];
        how->reciprocal_parts[1][i] = how->reciprocal_parts[1][i - channels];
    }
}

static struct planar_constants planar_constants(const struct normalizer *how, uint32_t repeat)
{
    double per_count = how->scale / repeat;
    double unit = exp2(rint(log2(fabs(per_count))));
    struct planar_constants planar = {.repeat = repeat, .excess = (float)(per_count / unit - 1)};
    for (int i = 0; i < RGB; i++) {
        planar.mean[i] = (float)(how->mean[i] / unit);
        round_in_two(unit / how->std[i], &planar.reciprocal_parts[0][i],
                     &planar.reciprocal_parts[1][i]);
    }
    return planar;
}

/* Takes the formula if it gives what the exact one does. */
static bool try_formula(const struct pixel_kernels *kernels, struct normalizer *how,
                        enum formula formula)
{
    if (!kernels->has_fast_formulas || how->dtype != QUERN_U8)
        return false;
    uint8_t levels[LEVELS * MAX_CHANNELS + ROW_SLACK] = {0};
    uint32_t exact[LEVELS * MAX_CHANNELS];
    uint32_t tried[LEVELS * MAX_CHANNELS];
    for (int64_t i = 0; i < LEVELS; i++)
        memset(levels + i * how->in_channels, (int)i, MAX_CHANNELS);
    kernels->normalize(how, (uint8_t *)exact, 0, levels, LEVELS);
    how->formula = formula;
    kernels->normalize(how, (uint8_t *)tried, LEVELS * sizeof(float), levels, LEVELS);
    uint32_t differs = 0;
    for (int64_t i = 0; formula == FORMULA_PLANAR && i < LEVELS; i++)
        differs |= (exact[RGB * i] ^ tried[i]) | (exact[RGB * i + 1] ^ tried[LEVELS + i]) |
                   (exact[RGB * i + 2] ^ tried[2 * LEVELS + i]);
    if (formula != FORMULA_PLANAR)
        differs = memcmp(exact, tried, (size_t)how->out_channels * LEVELS * sizeof(float)) != 0;
    how->formula = differs ? FORMULA_EXACT : formula;
    return !differs;
}

void quern_prepare_normalizer(const struct pixel_kernels *kernels, struct normalizer *how)
{
    extend_to_period(how);
    try_formula(kernels, how, FORMULA_FUSED);
}

bool quern_prepare_planar_normalizer(const struct pixel_kernels *kernels, struct normalizer *how)
{
    static const uint32_t repeats[] = {0x010101, 1};
    extend_to_period(how);
    for (size_t i = 0; how->out_channels == RGB && i < COUNT_OF(repeats); i++) {
        how->planar = planar_constants(how, repeats[i ^ (how->scale == 1)]);
        if (try_formula(kernels, how, FORMULA_PLANAR))
            return true;
    }
    return false;
}

/* Normalizations that run, and give a model nonsense. */
#include <math.h>

#include "cli/report.h"
#include "preprocess/recipe.h"

/* What pixels from 0 to `brightest` become. */
struct reals {
    double lowest, highest, widest; /* the last is the range of one channel */
    bool is_normalized, is_for_unit_pixels, is_for_bytes;
};

static struct reals measure(const struct recipe *recipe, double brightest)
{
    const quern_preset *preset = &recipe->preset;
    double scale = preset->params.pixel_scale != 0 ? preset->params.pixel_scale : 1;
    struct reals reals = {INFINITY, -INFINITY, 0, scale != 1, true, true};
    for (int64_t c = 0; c < preset->c; c++) {
        double mean = recipe->channels[c].mean, std = recipe->channels[c].std;
        std = std != 0 ? std : 1;
        double dark = -mean / std, bright = (brightest * scale - mean) / std;
        reals.lowest = fmin(reals.lowest, fmin(dark, bright));
        reals.highest = fmax(reals.highest, fmax(dark, bright));
        reals.widest = fmax(reals.widest, fabs(bright - dark));
        reals.is_normalized |= mean != 0 || std != 1;
        reals.is_for_unit_pixels &= fabs(mean) < 2 && fabs(std) < 2;
        reals.is_for_bytes &= fabs(mean) > 16 && fabs(mean) < 256;
    }
    return reals;
}

static bool is_squeezed(const quern_preset *preset, struct reals reals)
{
    if ((preset->dtype != QUERN_U8 && preset->dtype != QUERN_I8) || preset->scale != 0)
        return false;
    double lowest_level = (preset->dtype == QUERN_I8 ? -128 : 0) - (double)preset->zero_point;
    return reals.is_normalized && (reals.widest < 64 || reals.lowest < lowest_level - 16 ||
                                   reals.highest > lowest_level + 255 + 16);
}

void warn_of_mistakes(const struct recipe *recipe, quern_dtype source)
{
    const quern_preset *preset = &recipe->preset;
    double scale = preset->params.pixel_scale;
    bool is_integer = source == QUERN_U8 || source == QUERN_U16;
    int brightest = source == QUERN_U16 ? 65535 : 255;
    /* Floats are taken to run to 1, unless a pixel scale says otherwise. */
    struct reals reals = measure(recipe, is_integer || scale != 0 ? brightest : 1);
    if (is_integer && scale == 0 && reals.is_normalized && reals.is_for_unit_pixels)
        report("warning: --mean and --std suit pixels from 0 to 1, and these run to %d; add "
               "--pixel-scale 1/%d, or --pixel-scale 1 if this is meant",
               brightest, brightest);
    else if (source == QUERN_U16 && fabs(scale * 255 - 1) < 1e-6)
        report("warning: the pixel scale is 1/255, and 16-bit pixels run to 65535; add "
               "--pixel-scale 1/65535");
    else if (source == QUERN_U8 && fabs(scale * 65535 - 1) < 1e-6)
        report("warning: the pixel scale is 1/65535, and 8-bit pixels run to 255; give those "
               "--pixel-scale 1/255, or keep 16 bits with --keep-format");
    else if (is_integer && reals.is_for_bytes && fabs(brightest * scale - 1) < 1e-3)
        report("warning: the mean suits pixels from 0 to 255, and once scaled these run to 1; "
               "set --pixel-scale %s",
               source == QUERN_U16 ? "1/257" : "1");
    else if (is_squeezed(preset, reals) && (is_integer || reals.widest < 64))
        report("warning: normalized values from %.3g to %.3g are rounded and clipped to %s; add "
               "--output-scale and --output-zero-point, or keep the pixels with --pixel-scale 1 "
               "--mean 0 --std 1",
               reals.lowest, reals.highest, name_of(dtype_names, (int)preset->dtype));
}

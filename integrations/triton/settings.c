#include "settings.h"

#include <float.h>
#include <inttypes.h>
#include <string.h>

#include "choices.h"
#include "errors.h"
#include "values.h"

/* A small file can claim a vast picture, and a thin picture can be resized to a vast output. */
enum { DEFAULT_MAX_FILE_PIXELS = 8192 * 8192, DEFAULT_MAX_OUTPUT_BYTES = 1 << 30 };

/* These are checked once the number of channels is known. */
struct lists {
    struct per_channel mean, std, pad_value;
};

/* NULL if the setting is not given. */
static const char *text_of(json_t *parameters, const char *name)
{
    json_t *parameter = json_object_get(parameters, name);
    const char *text = json_string_value(json_object_get(parameter, "string_value"));
    return parameter && !text ? "" : text;
}

/* ---- Reading ---- */

static triton_error *read_preset(const struct setting *setting, const char *text)
{
    enum { MAX_PRESETS = 64 };
    struct choice presets[MAX_PRESETS + 1] = {{0}};
    for (int i = 0; i < MAX_PRESETS && quern_preset_name((size_t)i); i++)
        presets[i] = (struct choice){quern_preset_name((size_t)i), i};
    int index = 0;
    TRY(read_choice(&(struct setting){setting->name, .target = &index, .choices = presets}, text));
    return checked(quern_preset_find(presets[index].name, setting->target));
}

static triton_error *read_patch(const struct setting *setting, const char *text)
{
    quern_preprocess_params *params = setting->target;
    quern_size patch;
    TRY(read_size(&(struct setting){setting->name, .target = &patch}, text));
    params->patch_h = (int32_t)patch.h;
    params->patch_w = (int32_t)patch.w;
    return NULL;
}

static triton_error *read_coefficient(const struct setting *setting, const char *text)
{
    double value = 0;
    if (!scan_numbers(text, &value, 1))
        return refuse_value(setting, text, "a number");
    *(float *)setting->target = (float)value != 0 ? (float)value : FLT_MIN; /* 0 is the default */
    return NULL;
}

static triton_error *read_background(const struct setting *setting, const char *text)
{
    quern_preprocess_params *params = setting->target;
    double levels[3] = {0};
    int count = scan_numbers(text, levels, 3);
    for (int c = 0; c < 3; c++) {
        if ((count != 1 && count != 3) || !is_whole(levels[c % count], 0, UINT8_MAX))
            return refuse_value(setting, text, "one level from 0 to 255, or R,G,B");
        params->background[c] = (float)levels[c % count];
    }
    params->composite = 1;
    return NULL;
}

static triton_error *read_quantization(const struct setting *setting, const char *text)
{
    quern_preset *preset = setting->target;
    double pair[2] = {0};
    if (scan_numbers(text, pair, 2) != 2 || pair[0] < FLT_MIN ||
        !is_whole(pair[1], INT8_MIN, UINT8_MAX))
        return refuse_value(setting, text, "SCALE,ZERO_POINT: a number above 0, and a level");
    preset->scale = (float)pair[0];
    preset->zero_point = (int32_t)pair[1];
    return NULL;
}

/* In the table's order, whatever the configuration's, so that all override the preset. */
static triton_error *read_table(json_t *parameters, const struct setting *table)
{
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach(parameters, name, value)
    {
        bool is_for_server = strncmp(name, "TRITON_", strlen("TRITON_")) == 0;
        if (!is_for_server && !find_setting(table, name))
            return refuse_unknown_setting(table, name);
    }
    for (const struct setting *setting = table; setting->name; setting++) {
        const char *text = text_of(parameters, setting->name);
        if (text)
            TRY(setting->read(setting, text));
    }
    return NULL;
}

static triton_error *read_given(json_t *parameters, struct settings *settings, struct lists *lists)
{
    quern_preset *preset = &settings->preset;
    quern_preprocess_params *params = &preset->params;
    quern_decode_params *decoding = &settings->decoding;
    const struct setting table[] = {
        {"preset", read_preset, .target = preset},
        {"size", read_size, .target = &preset->size},
        {"fit", read_choice, &params->fit, fit_choices},
        {"rule", read_choice, &preset->rule, rule_choices},
        {"short_side", read_bound, .target = &params->short_side},
        {"long_side", read_bound, .target = &preset->long_side},
        {"min_pixels", read_bound, .target = &preset->min_pixels},
        {"max_pixels", read_bound, .target = &preset->max_pixels},
        {"multiple", read_positive, .target = &preset->multiple},
        {"rounding", read_choice, &preset->rounding, rounding_choices},
        {"filter", read_choice, &params->resize.filter, filter_choices},
        {"antialias", read_flag, .target = &params->resize.antialias},
        {"coords", read_choice, &params->resize.coords, coords_choices},
        {"compat", read_choice, &params->resize.compat, compat_choices},
        {"nearest_mode", read_choice, &params->resize.nearest_mode, nearest_mode_choices},
        {"cubic_coeff_a", read_coefficient, .target = &params->resize.cubic_coeff_a},
        {"exclude_outside", read_flag, .target = &params->resize.exclude_outside},
        {"resize_in_floats", read_flag, .target = &params->resize_in_floats},
        {"premultiply", read_flag, .target = &params->resize.premultiply},
        {"background", read_background, .target = params},
        {"channels", read_positive, .target = &preset->c},
        {"swap_red_blue", read_flag, .target = &params->swap_red_blue},
        {"pixel_scale", read_factor, .target = &params->pixel_scale},
        {"mean", read_per_channel, .target = &lists->mean},
        {"std", read_per_channel, .target = &lists->std},
        {"pad_value", read_per_channel, .target = &lists->pad_value},
        {"pad_is_real", read_flag, .target = &params->pad_is_real},
        {"patch", read_patch, .target = params},
        {"merge", read_count, .target = &params->merge},
        {"frames", read_count, .target = &params->frames},
        {"quantization", read_quantization, .target = preset},
        {"layout", read_choice, &preset->layout, layout_choices},
        {"image_layout", read_choice, &settings->image_layout, image_layout_choices},
        {"decode_mode", read_choice, &decoding->mode, decode_mode_choices},
        {"scaled_decoding", read_flag, .target = &decoding->reduce_to_output},
        {"max_file_pixels", read_positive, .target = &decoding->max_pixels},
        {"max_output_bytes", read_positive, .target = &settings->max_output_bytes},
        {0},
    };
    return read_table(parameters, table);
}

/* ---- Checking ---- */

static triton_error *settle_list(const char *name, const struct per_channel *list, int64_t channels,
                                 float values[4])
{
    if (list->count > 1 && list->count != channels)
        return refuse("%s has %d values; it must have one, or one for each of %" PRId64 " channels",
                      name, list->count, channels);
    for (int c = 0; list->count && c < 4; c++)
        values[c] = list->values[c % list->count];
    return NULL;
}

static triton_error *settle_channels(quern_preset *preset, const struct lists *lists)
{
    if (preset->c > 4)
        return refuse("channels is %" PRId64 "; it must be from 1 to 4", preset->c);
    for (int c = 0; c < lists->std.count; c++) {
        if (lists->std.values[c] == 0) /* which the library would take for 1 */
            return refuse("std holds a 0; pixels are divided by it");
    }
    TRY(settle_list("mean", &lists->mean, preset->c, preset->params.mean));
    TRY(settle_list("std", &lists->std, preset->c, preset->params.std));
    return settle_list("pad_value", &lists->pad_value, preset->c, preset->params.pad_value);
}

static bool holds_bytes(const quern_preset *preset)
{
    return preset->dtype == QUERN_U8 || preset->dtype == QUERN_I8;
}

static triton_error *check_effects(json_t *parameters, const struct settings *settings,
                                   bool takes_files)
{
    const quern_preset *preset = &settings->preset;
    const quern_size_rule rule = preset->rule;
    const quern_fit fit = preset->params.fit;
    bool by_side = rule == QUERN_SIZE_SHORT_SIDE || rule == QUERN_SIZE_LONG_SIDE;
    bool by_budget = rule == QUERN_SIZE_PIXEL_BUDGET && !preset->size.h;
    bool by_fit = !by_side && !by_budget;
    bool crops = by_fit && (fit == QUERN_FIT_CENTER_CROP || fit == QUERN_FIT_CENTER_CROP_FLOOR);
    bool has_alpha =
        !preset->params.composite && (!takes_files || settings->decoding.mode != QUERN_DECODE_RGB);
    const struct {
        const char *name;
        bool has_effect;
        const char *needs;
    } conditions[] = {
        {"fit", by_fit, "the rule fixed"},
        {"short_side", crops || rule == QUERN_SIZE_SHORT_SIDE,
         "the rule short_side, or a fit that crops"},
        {"long_side", by_side, "the rule short_side or long_side"},
        {"rounding", by_side, "the rule short_side or long_side"},
        {"min_pixels", by_budget, "the rule pixel_budget, and no size"},
        {"max_pixels", by_budget,
         "the rule pixel_budget, and no size; max_file_pixels refuses large files"},
        {"multiple", !by_fit || rule == QUERN_SIZE_SMALLEST_RECTANGLE, "a rule that chooses sizes"},
        {"premultiply", has_alpha || !preset->params.resize.premultiply,
         "alpha: a decode_mode that keeps it, and no background"},
        {"merge", preset->params.patch_h, "a patch"},
        {"frames", preset->params.patch_h, "a patch"},
        {"quantization", holds_bytes(preset), "an output of TYPE_UINT8 or TYPE_INT8"},
        {"image_layout", !takes_files, "an input of raw images"},
        {"decode_mode", takes_files, "an input of files"},
        {"scaled_decoding", takes_files, "an input of files"},
        {"max_file_pixels", takes_files, "an input of files"},
    };
    for (size_t i = 0; i < sizeof conditions / sizeof *conditions; i++) {
        if (!conditions[i].has_effect && text_of(parameters, conditions[i].name))
            return refuse("%s has no effect here; it needs %s", conditions[i].name,
                          conditions[i].needs);
    }
    return NULL;
}

/* Presets differ in their pixel_scale, and a mean or std in the wrong unit would still run. */
static triton_error *check_unit(const char *name, const struct per_channel *list,
                                double pixel_scale)
{
    bool keeps_levels = pixel_scale == 0 || pixel_scale == 1;
    for (int c = 0; c < list->count; c++) {
        float value = list->values[c];
        if (keeps_levels ? value > 0 && value < 1 : value > 16)
            return refuse("%s holds %g, and pixels here run from 0 to %g; set pixel_scale to the "
                          "one that is meant, such as 1 or 1/255",
                          name, (double)value, keeps_levels ? 255 : 255 * pixel_scale);
    }
    return NULL;
}

static bool scales_pixels(const quern_preprocess_params *params)
{
    return (params->pixel_scale != 0 && params->pixel_scale != 1) ||
           (params->std[0] != 0 && params->std[0] != 1);
}

static triton_error *check_needs(const quern_preset *preset)
{
    if (!preset->size.h &&
        (preset->rule == QUERN_SIZE_FIXED || preset->rule == QUERN_SIZE_SMALLEST_RECTANGLE))
        return refuse("no size is given; the parameters need a preset, a size, or a rule that "
                      "chooses one");
    if (holds_bytes(preset) && preset->scale == 0 && scales_pixels(&preset->params))
        return refuse("quantization is not given; without it, normalized values would be rounded "
                      "to whole numbers in an output of bytes");
    return NULL;
}

triton_error *read_settings(json_t *parameters, bool takes_files, quern_dtype dtype,
                            struct settings *settings)
{
    *settings = (struct settings){.decoding.max_pixels = DEFAULT_MAX_FILE_PIXELS,
                                  .image_layout = QUERN_NHWC,
                                  .max_output_bytes = DEFAULT_MAX_OUTPUT_BYTES};
    struct lists lists = {0};
    TRY(read_given(parameters, settings, &lists));
    quern_preset *preset = &settings->preset;
    preset->dtype = dtype;
    preset->layout = preset->layout ? preset->layout : QUERN_NCHW;
    preset->c = preset->c ? preset->c : 3;
    TRY(settle_channels(preset, &lists));
    if (!text_of(parameters, "pixel_scale")) {
        TRY(check_unit("mean", &lists.mean, preset->params.pixel_scale));
        TRY(check_unit("std", &lists.std, preset->params.pixel_scale));
    }
    TRY(check_effects(parameters, settings, takes_files));
    return check_needs(preset);
}

#include "preprocess/recipe.h"

#include <inttypes.h>
#include <stddef.h>

#include "cli/report.h"

enum { MAX_PRESETS = 32, NOT_GIVEN = -1 };

static const struct name batch_dtypes[] = {
    {"f32", QUERN_F32}, {"f16", QUERN_F16}, {"bf16", QUERN_BF16},
    {"u8", QUERN_U8},   {"i8", QUERN_I8},   {0},
};

/* A list is checked once the number of channels is known. */
struct channel_list {
    const struct flag *flag; /* NULL if it was not given */
    const char *text;
};

struct options {
    int preset, rule, fit; /* or NOT_GIVEN */
    struct channel_list mean, std, pad_value;
};

static bool read_channel_list(const struct flag *flag, const char *text)
{
    *(struct channel_list *)flag->target = (struct channel_list){flag, text};
    return true;
}

/* Sets one field of every channel from the list, or else from the preset's `four`, which it
 * updates. */
static void settle_list(struct recipe *recipe, struct channel_list list, float four[4],
                        size_t field, const char *command)
{
    double values[MAX_CHANNELS] = {0};
    int64_t channels = recipe->preset.c;
    int count = list.flag ? scan_reals(list.text, values, MAX_CHANNELS) : 4;
    if (list.flag && count != 1 && count != channels && (channels > 4 || count < 3 || count > 4))
        usage_error(command,
                    "--%s is '%s'; it must be one number, or one for each of the %" PRId64
                    " --channels",
                    list.flag->name, list.text, channels);
    for (int c = 0; c < MAX_CHANNELS; c++) {
        float unlisted = c < 4 ? four[c] : 0;
        float value = list.flag ? (float)values[count == 1 ? 0 : c] : unlisted;
        *(float *)((char *)&recipe->channels[c] + field) = value;
        if (c < 4)
            four[c] = value;
    }
}

static void settle_channels(struct recipe *recipe, const struct options *options,
                            const char *command)
{
    quern_preprocess_params *params = &recipe->preset.params;
    if (recipe->preset.c > MAX_CHANNELS)
        usage_error(command, "--channels is %" PRId64 "; it must be at most %d", recipe->preset.c,
                    MAX_CHANNELS);
    settle_list(recipe, options->mean, params->mean, offsetof(quern_channel, mean), command);
    settle_list(recipe, options->std, params->std, offsetof(quern_channel, std), command);
    settle_list(recipe, options->pad_value, params->pad_value, offsetof(quern_channel, pad_value),
                command);
    bool has_std = options->std.flag || params->std[0] != 0;
    for (int c = 0; !has_std && c < MAX_CHANNELS; c++)
        recipe->channels[c].std = 1;
    if (recipe->preset.c <= 4)
        return;
    params->channels = recipe->channels;
    for (int c = 0; c < 4; c++)
        params->mean[c] = params->std[c] = params->pad_value[c] = 0;
}

/* A rule's own numbers choose it. Beside a size, --short-side alone belongs to a crop. */
static quern_size_rule implied_rule(const quern_preset *preset)
{
    if (preset->rule != QUERN_SIZE_FIXED)
        return preset->rule;
    if (preset->max_pixels)
        return QUERN_SIZE_PIXEL_BUDGET;
    if (preset->params.short_side && (preset->long_side || !preset->size.h))
        return QUERN_SIZE_SHORT_SIDE;
    return preset->long_side ? QUERN_SIZE_LONG_SIDE : QUERN_SIZE_FIXED;
}

static void settle_size(struct recipe *recipe, const struct options *options, const char *command)
{
    quern_preset *preset = &recipe->preset;
    bool had_budget = preset->rule == QUERN_SIZE_PIXEL_BUDGET;
    preset->rule =
        options->rule == NOT_GIVEN ? implied_rule(preset) : (quern_size_rule)options->rule;
    if (options->fit != NOT_GIVEN)
        preset->params.fit = (quern_fit)options->fit;
    bool needs_size =
        preset->rule == QUERN_SIZE_FIXED || preset->rule == QUERN_SIZE_SMALLEST_RECTANGLE;
    if (!preset->size.h != !preset->size.w || (needs_size && !preset->size.h))
        usage_error(command, "no size is given: add --preset NAME, --size N, --height H --width W, "
                             "--short-side N, --long-side N or --pixel-budget N");
    if (preset->rule == QUERN_SIZE_PIXEL_BUDGET && preset->size.h && !had_budget)
        usage_error(command, "--pixel-budget does not go with a fixed size");
    if (options->fit != NOT_GIVEN && !needs_size && !(had_budget && preset->size.h))
        usage_error(command, "--fit needs a fixed --size, and the size rule here is %s",
                    name_of(size_rule_names, (int)preset->rule));
    if (preset->multiple && preset->rule == QUERN_SIZE_FIXED && options->rule == NOT_GIVEN)
        usage_error(command,
                    "--multiple needs a size rule, such as --size-rule smallest-rectangle");
    if (recipe->region.h && (preset->rule != QUERN_SIZE_FIXED || recipe->top_left))
        usage_error(command, "--region goes with a fixed --size, and without --top-left");
}

/* A number that differs from the preset's was given, and the rule in force may not read it. */
static void check_rule_reads_options(const quern_preset *preset, const quern_preset *original,
                                     const char *command)
{
    const quern_size_rule rule = preset->rule;
    const char *name = name_of(size_rule_names, (int)rule);
    bool by_side = rule == QUERN_SIZE_SHORT_SIDE || rule == QUERN_SIZE_LONG_SIDE;
    bool by_budget = rule == QUERN_SIZE_PIXEL_BUDGET && !preset->size.h;
    bool by_fit = !by_side && !by_budget;
    bool crops = by_fit && (preset->params.fit == QUERN_FIT_CENTER_CROP ||
                            preset->params.fit == QUERN_FIT_CENTER_CROP_FLOOR);
    bool has_short_side =
        preset->params.short_side && preset->params.short_side != original->params.short_side;
    const char *unread = NULL;
    if (has_short_side && rule != QUERN_SIZE_SHORT_SIDE && rule != QUERN_SIZE_FIXED && !crops)
        unread = "short-side";
    else if (preset->long_side && preset->long_side != original->long_side && !by_side)
        unread = "long-side";
    else if (preset->max_pixels != original->max_pixels && !by_budget)
        unread = "pixel-budget";
    else if (preset->rounding != original->rounding && !by_side)
        unread = "rounding";
    if (unread)
        usage_error(command, "--%s has no effect under the size rule %s%s; see --size-rule", unread,
                    name, rule == QUERN_SIZE_PIXEL_BUDGET && !by_budget ? " with a --size" : "");
    /* Release 0.1 takes this one. */
    if (has_short_side && rule == QUERN_SIZE_FIXED && !crops)
        report("warning: beside a size, --short-side has no effect without --fit center-crop");
}

static void settle_job(const struct recipe *recipe, struct job *job, const char *command)
{
    const quern_preprocess_params *params = &recipe->preset.params;
    if (!params->patch_h && (recipe->video || params->merge > 1 || params->frames > 1))
        usage_error(command, "--merge, --frames and --video need --patch");
    if (recipe->video && recipe->boxes.count > 1)
        usage_error(command, "--video takes one --box");
    if (recipe->print_placements && job->manifest)
        usage_error(command, "give either --placements or --manifest, not both");
    if (recipe->preset.rule == QUERN_SIZE_PIXEL_BUDGET &&
        job->decoding.max_pixels <= recipe->preset.max_pixels)
        report("warning: --max-pixels refuses larger pictures; --pixel-budget would shrink them");
    settle_decoding(job, params, &recipe->boxes, command);
    job->output_layout = recipe->preset.layout;
    job->gives_rows = params->patch_h != 0;
    job->results_per_image = recipe->boxes.count ? recipe->boxes.count : 1;
    if (recipe->video)
        job->video_frames = params->frames > 1 ? params->frames : 1;
}

static bool read_region(const struct flag *flag, const char *text)
{
    int64_t values[4] = {0};
    if (scan_integers(text, INT32_MIN, values, 4) != 4 || values[2] < 1 || values[3] < 1)
        return refuse_value(flag, text, "TOP,LEFT,H,W in whole pixels, with H and W 1 or more");
    *(quern_placement *)flag->target =
        (quern_placement){.top = values[0], .left = values[1], .h = values[2], .w = values[3]};
    return true;
}

static bool read_patch(const struct flag *flag, const char *text)
{
    quern_preprocess_params *params = flag->target;
    int64_t sides[2] = {0};
    int count = scan_integers(text, 0, sides, 2);
    if (count == 0 || sides[0] > INT32_MAX || sides[1] > INT32_MAX)
        return refuse_value(flag, text, "one whole number or H,W; 0 is no patches");
    params->patch_h = (int32_t)sides[0];
    params->patch_w = (int32_t)sides[count - 1];
    if (!params->patch_h)
        params->merge = params->frames = 0;
    return true;
}

static void list_presets(struct name names[MAX_PRESETS + 1])
{
    for (int i = 0; i < MAX_PRESETS && quern_preset_name((size_t)i); i++)
        names[i] = (struct name){quern_preset_name((size_t)i), i};
}

static void start_from_preset(struct recipe *recipe, int index)
{
    quern_preset *preset = &recipe->preset;
    *recipe = (struct recipe){0};
    if (index != NOT_GIVEN)
        (void)quern_preset_find(quern_preset_name((size_t)index), preset);
    preset->dtype = preset->dtype ? preset->dtype : QUERN_F32;
    preset->layout = preset->layout ? preset->layout : QUERN_NCHW;
    preset->c = preset->c ? preset->c : 3;
}

void parse_recipe(struct recipe *recipe, struct job *job, int argc, char **argv)
{
    struct options options = {NOT_GIVEN, NOT_GIVEN, NOT_GIVEN, .mean = {0}};
    struct name presets[MAX_PRESETS + 1] = {{0}};
    list_presets(presets);
    quern_preset *preset = &recipe->preset;
    quern_preprocess_params *params = &preset->params;
    struct resize_flags shared = resize_flags(&preset->size, &params->resize);
    struct resize_flags source = source_flags(preset, &recipe->boxes, &job->scaled_decoding);
    const struct flag preset_flag[] = {
        {"preset", "NAME", "the recipe to start from", read_name, &options.preset,
         .names = presets},
        {0},
    };
    const struct flag flags[] = {
        {"resize-in-floats", NULL, "resize integers as floats, with no rounding in between",
         read_on, .target = &params->resize_in_floats},
        {"input-layout", "L", "of a .npy input (default nhwc)", read_name, &job->input_layout,
         .names = layout_names},
        HEADING("Where the image lies in the output"),
        {"fit", "FIT", "how it meets a fixed size", read_name, &options.fit, .names = fit_names},
        {"top-left", NULL, "at the top left, and not in the middle", read_on,
         .target = &recipe->top_left},
        {"region", "T,L,H,W", "at this top and left, with this height and width", read_region,
         .target = &recipe->region},
        {"size-rule", "RULE", "by default what the sizes imply", read_name, &options.rule,
         .names = size_rule_names},
        {"pad-value", "R,G,B", "the padding's colour, as pixel values", read_channel_list,
         .target = &options.pad_value},
        {"pad-is-real", NULL, "write the padding as it is, not normalized", read_on,
         .target = &params->pad_is_real},
        {"placements", NULL, "print where each resized image lies", read_on,
         .target = &recipe->print_placements},
        HEADING("Values"),
        {"swap-red-blue", NULL, "turn RGB into BGR, or back", read_on,
         .target = &params->swap_red_blue},
        {"pixel-scale", "X", "such as 1/255: real = (pixel * X - mean) / std", read_real,
         .target = &params->pixel_scale},
        {"mean", "R,G,B", "in the output's order of channels; one number serves all",
         read_channel_list, .target = &options.mean},
        {"std", "R,G,B", "likewise", read_channel_list, .target = &options.std},
        {"dtype", "T", "of the output", read_name, &preset->dtype, .names = batch_dtypes},
        {"output-scale", "S", "for u8 and i8: real = S * (stored - Z)", read_scale,
         .target = &preset->scale},
        {"output-zero-point", "Z", "default 0", read_int32, .target = &preset->zero_point},
        {"channels", "N", "of the output (default 3)", read_positive, .target = &preset->c},
        {"layout", "L", "of the output (default nchw)", read_name, &preset->layout,
         .names = layout_names},
        HEADING("Patches"),
        {"patch", "N", "write a row for each patch of N x N, or of H,W", read_patch,
         .target = params},
        {"merge", "N", "in blocks of N x N patches", read_int32, .target = &params->merge},
        {"frames", "N", "of each patch; a picture is repeated", read_int32,
         .target = &params->frames},
        {"video", NULL, "the images of a .npy input are the frames of one video", read_on,
         .target = &recipe->video},
        {0},
    };
    const struct usage usage = {
        "INPUT... (--preset NAME | --size N) [OPTION]... -o BATCH.npy",
        "Resizes, crops or pads, and normalizes JPEG, PNG and WebP pictures, folders of them, or\n"
        "one .npy tensor into a model's input. Each --box gives a result of its own.\n"
        "Where neither a preset nor this list gives a default, it is the first name.",
        {preset_flag, shared.table, source.table, flags}};
    /* Twice, so that options override the preset wherever they stand. */
    parse_job(job, usage, argc, argv);
    start_from_preset(recipe, options.preset);
    const quern_preset original = *preset;
    parse_job(job, usage, argc, argv);
    settle_channels(recipe, &options, argv[0]);
    settle_size(recipe, &options, argv[0]);
    check_rule_reads_options(preset, &original, argv[0]);
    settle_job(recipe, job, argv[0]);
}

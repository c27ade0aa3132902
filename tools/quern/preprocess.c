/* quern preprocess */
#include <inttypes.h>
#include <stdio.h>

#include "cli/report.h"
#include "commands.h"
#include "job/job.h"
#include "resize_flags.h"

struct recipe {
    int64_t size[2];
    quern_preprocess_params params;
};

enum preset { NO_PRESET, IMAGENET, CLIP, SIGLIP, YOLO };

static const struct name preset_names[] = {
    {"imagenet", IMAGENET}, {"clip", CLIP}, {"siglip", SIGLIP}, {"yolo", YOLO}, {0},
};

static const struct name batch_dtypes[] = {
    {"f32", QUERN_F32}, {"f16", QUERN_F16}, {"bf16", QUERN_BF16},
    {"u8", QUERN_U8},   {"i8", QUERN_I8},   {0},
};

/* docs/preprocess.md says what each equals. A short side of 0 follows --size. */
static const struct recipe presets[] = {
    [IMAGENET] = {{224, 224},
                  {.resize = {QUERN_BILINEAR, .compat = QUERN_COMPAT_PILLOW},
                   .fit = QUERN_FIT_CENTER_CROP,
                   .short_side = 256,
                   .pixel_scale = 1.0 / 255,
                   .mean = {0.485F, 0.456F, 0.406F},
                   .std = {0.229F, 0.224F, 0.225F}}},
    [CLIP] = {{224, 224},
              {.resize = {QUERN_BICUBIC, .compat = QUERN_COMPAT_PILLOW},
               .fit = QUERN_FIT_CENTER_CROP_FLOOR,
               .pixel_scale = 1.0 / 255,
               .mean = {0.48145466F, 0.4578275F, 0.40821073F},
               .std = {0.26862954F, 0.26130258F, 0.27577711F}}},
    [SIGLIP] = {{224, 224},
                {.resize = {QUERN_BICUBIC, .compat = QUERN_COMPAT_PILLOW},
                 .fit = QUERN_FIT_STRETCH,
                 .pixel_scale = 1.0 / 255,
                 .mean = {0.5F, 0.5F, 0.5F},
                 .std = {0.5F, 0.5F, 0.5F}}},
    [YOLO] = {{640, 640},
              {.resize = {QUERN_BILINEAR, .compat = QUERN_COMPAT_OPENCV},
               .fit = QUERN_FIT_LETTERBOX,
               .pixel_scale = 1.0 / 255,
               .pad_value = {114, 114, 114}}},
};

struct settings {
    const struct job *job;
    struct recipe recipe;
    quern_tensor batch; /* dtype, channels and quantization */
    int32_t print_placements;
    /* An entry for each image of the round. */
    quern_tensor *images;
    quern_placement *placements;
};

static quern_status describe(const void *data, quern_tensor *src, quern_tensor *dst)
{
    const struct settings *settings = data;
    *dst = settings->batch;
    dst->layout = settings->job->output_layout;
    dst->n = src->n;
    dst->h = settings->recipe.size[0];
    dst->w = settings->recipe.size[1];
    return QUERN_OK;
}

static quern_status run(void *data, quern_context *context, const struct round *round)
{
    struct settings *settings = data;
    size_t count = (size_t)round->images;
    for (size_t i = 0; i < count; i++)
        settings->images[i] = image_of(round->srcs, round->count, (int64_t)i);
    quern_tensor batch = round->dsts[0];
    batch.n = round->images;
    return quern_preprocess(context, count, settings->images, &batch, &settings->recipe.params,
                            settings->placements);
}

static void print_placements(const void *data, const struct round *round)
{
    const struct settings *settings = data;
    clear_progress();
    if (round->first == 0)
        (void)puts("top\tleft\theight\twidth\tinput_height\tinput_width\tfile");
    for (int64_t i = 0; i < round->images; i++) {
        const quern_placement *place = &settings->placements[i];
        (void)printf("%" PRId64 "\t%" PRId64 "\t%" PRId64 "\t%" PRId64 "\t%" PRId64 "\t%" PRId64
                     "\t%s\n",
                     place->top, place->left, place->h, place->w, settings->images[i].h,
                     settings->images[i].w, input_of(settings->job, round->first + i));
    }
}

/* Into float[4]; one number serves every channel. */
static bool read_channels(const struct flag *flag, const char *text)
{
    double values[4] = {0};
    int count = scan_reals(text, values, 4);
    if (count == 0 || count == 2)
        return refuse_value(flag, text, "one number, or one for each channel, such as 0.5,0.4,0.3");
    for (int i = 0; i < 4; i++)
        ((float *)flag->target)[i] = (float)values[count == 1 ? 0 : i];
    return true;
}

static void parse(struct settings *settings, struct job *job, int argc, char **argv)
{
    enum preset preset = NO_PRESET;
    quern_preprocess_params *params = &settings->recipe.params;
    struct resize_flags shared = resize_flags(settings->recipe.size, &params->resize);
    const struct flag preset_flag[] = {
        {"preset", "NAME", "the recipe to start from", read_name, &preset, .names = preset_names},
        {0},
    };
    const struct flag flags[] = {
        {"fit", "FIT", "how the image meets the output", read_name, &params->fit,
         .names = fit_names},
        {"short-side", "N", "before a crop; 0 is the least that covers the output", read_count,
         .target = &params->short_side},
        {"pad-value", "R,G,B", "the letterbox's colour, as pixel values", read_channels,
         .target = params->pad_value},
        {"swap-red-blue", NULL, "turn RGB into BGR, or back", read_on,
         .target = &params->swap_red_blue},
        {"pixel-scale", "X", "such as 1/255: real = (pixel * X - mean) / std", read_real,
         .target = &params->pixel_scale},
        {"mean", "R,G,B", "in the output's order of channels", read_channels,
         .target = params->mean},
        {"std", "R,G,B", "likewise", read_channels, .target = params->std},
        {"dtype", "T", "of the output", read_name, &settings->batch.dtype, .names = batch_dtypes},
        {"output-scale", "S", "for u8 and i8: real = S * (stored - Z)", read_scale,
         .target = &settings->batch.scale},
        {"output-zero-point", "Z", "default 0", read_int32, .target = &settings->batch.zero_point},
        {"channels", "N", "of the output (default 3)", read_positive, .target = &settings->batch.c},
        {"layout", "L", "of the output (default nchw)", read_name, &job->output_layout,
         .names = layout_names},
        {"input-layout", "L", "of a .npy input (default nhwc)", read_name, &job->input_layout,
         .names = layout_names},
        {"placements", NULL, "print where each resized image lies in the output", read_on,
         .target = &settings->print_placements},
        {0},
    };
    const struct usage usage = {
        "FILE... (--preset NAME | --size N) [OPTION]... -o BATCH.npy",
        "Resizes, crops or pads, and normalizes pictures or one .npy tensor into a model's input.\n"
        "Where neither a preset nor this list gives a default, it is the first name.",
        {preset_flag, shared.table, flags}};
    /* Twice, so that options override the preset wherever they stand. */
    parse_job(job, usage, argc, argv);
    settings->recipe = presets[preset];
    parse_job(job, usage, argc, argv);
}

int preprocess_command(int argc, char **argv)
{
    struct settings settings = {.batch = {.dtype = QUERN_F32, .c = 3}};
    struct job job = {{describe, run, .settings = &settings},
                      .input_layout = QUERN_NHWC,
                      .output_layout = QUERN_NCHW};
    settings.job = &job;
    parse(&settings, &job, argc, argv);
    if (!settings.recipe.size[0] || !settings.recipe.size[1])
        usage_error(argv[0],
                    "no size is given: add --preset NAME, --size N, or --height H --width W");
    if (settings.print_placements)
        job.operation.after = print_placements;

    settings.images = calloc(MAX_ROUND_IMAGES, sizeof *settings.images);
    settings.placements = calloc(MAX_ROUND_IMAGES, sizeof *settings.placements);
    int status = EXIT_FAILURE;
    if (settings.images && settings.placements)
        status = run_job(&job);
    else
        report("out of memory");
    free(settings.images);
    free(settings.placements);
    return status;
}

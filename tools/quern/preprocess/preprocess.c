/* quern preprocess */
#include <inttypes.h>
#include <stdio.h>

#include "cli/report.h"
#include "commands.h"
#include "formats/npy.h"
#include "preprocess/recipe.h"

/* The whole job is one batch, however it is cut into rounds. Where the output's size depends on
 * the batch, these few of its images decide it, so each image is arranged in their company. */
enum { FIRST, ANOTHER_SIZE, TALLEST, WIDEST, DECIDERS };

struct deciders {
    size_t count; /* 0 or DECIDERS */
    quern_tensor images[DECIDERS];
    quern_box boxes[DECIDERS];
    quern_size largest; /* of their outputs */
};

struct settings {
    const struct job *job;
    struct recipe recipe;
    struct deciders deciders;
    unsigned weighed_dtypes; /* a bit for each that warn_of_mistakes has had */
    bool has_heading;
    /* The library's arguments: for each image of a round, an entry for each box. */
    quern_tensor *images, *dsts;
    quern_region *regions;
    quern_placement *placements;
};

static bool size_depends_on_batch(const quern_preset *preset)
{
    return preset->rule == QUERN_SIZE_SMALLEST_RECTANGLE ||
           (preset->rule != QUERN_SIZE_FIXED && !preset->size.h && !preset->params.patch_h);
}

static void survey_box(struct deciders *deciders, const quern_preset *preset,
                       const quern_tensor *image, const quern_box *box)
{
    quern_tensor alone, both[2];
    if (quern_preset_arrange(preset, 1, image, box, NULL, &alone, NULL, NULL) != QUERN_OK)
        return;
    bool decides[DECIDERS] = {
        [TALLEST] = alone.h > deciders->largest.h, [WIDEST] = alone.w > deciders->largest.w};
    /* Images of two sizes show by a rectangle that is not the smallest. */
    decides[ANOTHER_SIZE] =
        deciders->count > 0 &&
        quern_preset_arrange(preset, 2, (quern_tensor[]){*image, deciders->images[FIRST]},
                             (quern_box[]){*box, deciders->boxes[FIRST]}, NULL, both, NULL,
                             NULL) == QUERN_OK &&
        both[0].h == preset->size.h && both[0].w == preset->size.w;
    for (int i = 0; i < DECIDERS; i++) {
        if (decides[i] || deciders->count == 0) {
            deciders->images[i] = *image;
            deciders->boxes[i] = *box;
        }
    }
    deciders->count = DECIDERS;
    deciders->largest.h = decides[TALLEST] ? alone.h : deciders->largest.h;
    deciders->largest.w = decides[WIDEST] ? alone.w : deciders->largest.w;
}

static void survey(void *data, const quern_tensor *src)
{
    struct settings *settings = data;
    quern_tensor image = *src;
    image.n = 1;
    for (int64_t k = 0; k < settings->job->results_per_image; k++)
        survey_box(&settings->deciders, &settings->recipe.preset, &image,
                   &settings->recipe.boxes.boxes[k]);
}

/* The destination, without data, and the region for one box of one image or video. */
static quern_status arrange(const struct settings *settings, const quern_tensor *image, int64_t box,
                            quern_tensor *dst, quern_region *region)
{
    const struct recipe *recipe = &settings->recipe;
    const struct deciders *deciders = &settings->deciders;
    quern_tensor images[1 + DECIDERS] = {*image}, dsts[1 + DECIDERS];
    quern_box boxes[1 + DECIDERS] = {recipe->boxes.boxes[box]};
    quern_region regions[1 + DECIDERS];
    for (size_t i = 0; i < deciders->count; i++) {
        images[1 + i] = deciders->images[i];
        boxes[1 + i] = deciders->boxes[i];
    }
    quern_status status = quern_preset_arrange(&recipe->preset, 1 + deciders->count, images, boxes,
                                               NULL, dsts, regions, NULL);
    if (status != QUERN_OK)
        return status;
    *dst = dsts[0];
    *region = regions[0];
    if (recipe->region.h)
        *region = (quern_region){.box = region->box,
                                 recipe->region.top,
                                 recipe->region.left,
                                 recipe->region.h,
                                 recipe->region.w};
    return QUERN_OK;
}

/* Where the fit would place the image, spells that out in the region. */
static quern_status fix_region(const struct settings *settings, quern_context *context,
                               const quern_tensor *image, const quern_tensor *dst,
                               quern_region *region)
{
    if (region->h)
        return QUERN_OK;
    quern_plan *plan = NULL;
    quern_placement place = {0};
    quern_status status = quern_plan_preprocess(context, image, dst, region,
                                                &settings->recipe.preset.params, &place, &plan);
    quern_plan_destroy(plan);
    *region = (quern_region){.box = region->box, place.top, place.left, place.h, place.w};
    return status;
}

/* What the library takes as one image of a source: all of a video, or else the first. */
static quern_tensor unit_of(const struct settings *settings, const quern_tensor *src)
{
    quern_tensor unit = *src;
    unit.n = settings->recipe.video && src->n > 0 ? src->n : 1;
    return unit;
}

static quern_status describe(const void *data, quern_tensor *src, quern_tensor *dst)
{
    const struct settings *settings = data;
    const quern_preprocess_params *params = &settings->recipe.preset.params;
    quern_tensor unit = unit_of(settings, src);
    quern_region region;
    int64_t boxes = settings->job->results_per_image, patches = 0;
    int64_t frames = params->frames > 1 ? params->frames : 1;
    for (int64_t k = 0; k < boxes; k++) {
        quern_status status = arrange(settings, &unit, k, dst, &region);
        if (status != QUERN_OK)
            return status;
        if (params->patch_h)
            patches += dst->n / frames * (dst->h / params->patch_h) * (dst->w / params->patch_w);
    }
    dst->n = src->n / unit.n * (params->patch_h ? 1 : boxes);
    if (params->patch_h) {
        dst->h = patches;
        dst->w = dst->c * frames * params->patch_h * params->patch_w;
        dst->c = 1;
    }
    return QUERN_OK;
}

static quern_status resized_size(const void *data, quern_context *context, const quern_tensor *src,
                                 quern_size *size)
{
    quern_tensor dst;
    quern_region region = {0};
    quern_status status = arrange(data, src, 0, &dst, &region);
    if (status == QUERN_OK)
        status = fix_region(data, context, src, &dst, &region);
    *size = (quern_size){region.h, region.w};
    return status;
}

/* Fills the entries for the first image of a source, from `entry` on. The geometry is that of the
 * full size, also after scaled decoding. */
static quern_status arrange_boxes(struct settings *settings, quern_context *context,
                                  const quern_tensor *src, quern_size full_size, size_t entry)
{
    quern_tensor full = unit_of(settings, src);
    full.h = full_size.h;
    full.w = full_size.w;
    bool top_left = settings->recipe.top_left, reduced = full.h != src->h || full.w != src->w;
    quern_status status = QUERN_OK;
    for (int64_t k = 0; status == QUERN_OK && k < settings->job->results_per_image; k++, entry++) {
        quern_region *region = &settings->regions[entry];
        status = arrange(settings, &full, k, &settings->dsts[entry], region);
        if (status == QUERN_OK && (top_left || reduced))
            status = fix_region(settings, context, &full, &settings->dsts[entry], region);
        if (top_left)
            region->top = region->left = 0;
    }
    return status;
}

static size_t entries_of(const struct settings *settings, const quern_tensor *src)
{
    return (size_t)(src->n / unit_of(settings, src).n * settings->job->results_per_image);
}

/* The other images of a source lie as its first does, and their results follow one another. */
static void place_entries(struct settings *settings, const quern_tensor *src, uint8_t *results,
                          size_t first)
{
    size_t boxes = (size_t)settings->job->results_per_image;
    for (size_t i = 0; i < entries_of(settings, src); i++) {
        quern_tensor *dst = &settings->dsts[first + i];
        settings->images[first + i] =
            settings->recipe.video ? *src : image_of(src, (int64_t)(i / boxes));
        settings->regions[first + i] = settings->regions[first + i % boxes];
        *dst = settings->dsts[first + i % boxes];
        dst->data = results;
        results += tensor_bytes(dst);
    }
}

static quern_status run(void *data, quern_context *context, const struct round *round)
{
    struct settings *settings = data;
    size_t entries = 0;
    for (size_t i = 0; i < round->count; i++) {
        const quern_tensor *src = &round->srcs[i];
        quern_status status =
            arrange_boxes(settings, context, src, round->items[i].full_size, entries);
        if (status != QUERN_OK)
            return status;
        place_entries(settings, src, round->dsts[i].data, entries);
        entries += entries_of(settings, src);
    }
    return quern_preprocess_batch(context, entries, settings->images, settings->dsts,
                                  settings->regions, &settings->recipe.preset.params,
                                  settings->placements);
}

static void print_placements(struct settings *settings, const struct round *round)
{
    clear_progress();
    if (!settings->has_heading)
        (void)puts("top\tleft\theight\twidth\tinput_height\tinput_width\tfile");
    settings->has_heading = true;
    const quern_placement *place = settings->placements;
    for (size_t i = 0; i < round->count; i++) {
        const struct item *item = &round->items[i];
        /* A video has one line, however many rounds it takes. */
        size_t lines =
            settings->recipe.video && item->first > 0 ? 0 : entries_of(settings, &round->srcs[i]);
        for (; lines > 0; lines--, place++) {
            (void)printf(
                "%" PRId64 "\t%" PRId64 "\t%" PRId64 "\t%" PRId64 "\t%" PRId64 "\t%" PRId64 "\t",
                place->top, place->left, place->h, place->w, item->full_size.h, item->full_size.w);
            print_path_field(input_of(settings->job, item->first));
            (void)putchar('\n');
        }
    }
}

static void after(void *data, const struct round *round)
{
    struct settings *settings = data;
    for (size_t i = 0; i < round->count; i++) {
        quern_dtype dtype = round->srcs[i].dtype;
        if (!(settings->weighed_dtypes & 1U << dtype))
            warn_of_mistakes(&settings->recipe, dtype);
        settings->weighed_dtypes |= 1U << dtype;
    }
    if (settings->recipe.print_placements)
        print_placements(settings, round);
}

/* Pages that no round reaches cost nothing. */
static bool allocate_entries(struct settings *settings)
{
    size_t entries = MAX_ROUND_RESULTS + MAX_BOXES;
    settings->images = calloc(entries, sizeof *settings->images);
    settings->dsts = calloc(entries, sizeof *settings->dsts);
    settings->regions = calloc(entries, sizeof *settings->regions);
    settings->placements = calloc(entries, sizeof *settings->placements);
    return (settings->images && settings->dsts && settings->regions && settings->placements) ||
           FAILED("out of memory");
}

int preprocess_command(int argc, char **argv)
{
    struct settings settings = {0};
    struct job job = {{describe, run, &settings, .resized_size = resized_size, .after = after},
                      .input_layout = QUERN_NHWC};
    settings.job = &job;
    parse_recipe(&settings.recipe, &job, argc, argv);
    if (size_depends_on_batch(&settings.recipe.preset))
        job.operation.survey = survey;
    int status = allocate_entries(&settings) ? run_job(&job) : EXIT_FAILURE;
    free(settings.images);
    free(settings.dsts);
    free(settings.regions);
    free(settings.placements);
    return status;
}

/* quern resize */
#include <math.h>

#include "commands.h"
#include "resize_flags.h"

struct quantization {
    float scale;
    int32_t zero_point;
};

struct settings {
    quern_preset given; /* the size, the size rules' numbers and the params */
    double factors[2];  /* of the height and the width */
    struct boxes boxes;
    bool has_roi;
    struct quantization input, output;
};

enum { SAME_ZERO_POINT = INT32_MIN };

/* Of a side that follows the other, to the nearest pixel. */
static int64_t in_proportion(int64_t side, int64_t other_side, int64_t other_resized)
{
    double resized = (double)side * (double)other_resized / (double)other_side;
    return llround(fmin(fmax(resized, 1), (double)INT32_MAX * 2));
}

/* `from` is the size of the image, or of its box. */
static quern_status choose_size(const struct settings *settings, quern_size from, quern_size *to)
{
    const quern_preset *given = &settings->given;
    quern_size size = given->size;
    if (size.h || size.w) {
        to->h = size.h ? size.h : in_proportion(from.h, from.w, size.w);
        to->w = size.w ? size.w : in_proportion(from.w, from.h, size.h);
        return QUERN_OK;
    }
    if (given->params.short_side)
        return quern_size_by_short_side(from.h, from.w, given->params.short_side, given->long_side,
                                        given->rounding, to);
    if (given->long_side)
        return quern_size_by_long_side(from.h, from.w, given->long_side, given->rounding, to);
    if (given->max_pixels)
        return quern_size_by_pixel_budget(from.h, from.w, given->multiple ? given->multiple : 1,
                                          given->min_pixels, given->max_pixels, to);
    quern_compat compat = given->params.resize.compat;
    quern_status status = quern_scaled_size(compat, from.h, settings->factors[0], &to->h);
    return status ? status : quern_scaled_size(compat, from.w, settings->factors[1], &to->w);
}

static quern_status resized_size(const void *data, quern_context *context, const quern_tensor *src,
                                 quern_size *size)
{
    (void)context;
    const struct settings *settings = data;
    const quern_box *box = settings->boxes.boxes;
    quern_size from = {src->h, src->w};
    if (settings->boxes.count > 0)
        from = (quern_size){llround(fmin(fmax(box->bottom - box->top, 1), (double)src->h)),
                            llround(fmin(fmax(box->right - box->left, 1), (double)src->w))};
    return choose_size(settings, from, size);
}

static quern_status describe(const void *data, quern_tensor *src, quern_tensor *dst)
{
    const struct settings *settings = data;
    bool loses_alpha = settings->given.params.composite && (src->c == 2 || src->c == 4);
    quern_size size = {0};
    quern_status status = resized_size(settings, NULL, src, &size);
    src->scale = settings->input.scale;
    src->zero_point = settings->input.zero_point;
    *dst = (quern_tensor){.dtype = src->dtype,
                          .layout = src->layout,
                          .n = src->n,
                          .c = src->c - loses_alpha,
                          .h = size.h,
                          .w = size.w,
                          .scale = settings->output.scale,
                          .zero_point = settings->output.zero_point};
    return status;
}

/* Only some of a job's pictures may have alpha. Compositing is a step of preprocessing, which
 * otherwise changes nothing here. */
static quern_status resize_alone(quern_context *context, const quern_tensor *src,
                                 const quern_tensor *dst, const quern_preprocess_params *params)
{
    if (dst->c != src->c)
        return quern_preprocess_batch(context, 1, src, dst, NULL, params, NULL);
    quern_resize_params resize = params->resize;
    resize.premultiply &= src->c == 2 || src->c == 4;
    return quern_resize(context, src, dst, &resize);
}

static quern_status run(void *data, quern_context *context, const struct round *round)
{
    const struct settings *settings = data;
    quern_preprocess_params params = settings->given.params;
    params.short_side = 0;
    if (!params.composite && !params.resize.premultiply)
        return quern_resize_batch(context, round->count, round->srcs, round->dsts, &params.resize);
    quern_status status = QUERN_OK;
    for (size_t i = 0; i < round->count && status == QUERN_OK; i++)
        status = resize_alone(context, &round->srcs[i], &round->dsts[i], &params);
    return status;
}

static bool read_factors(const struct flag *flag, const char *text)
{
    double *factors = flag->target;
    int count = scan_reals(text, factors, 2);
    if (count == 0 || factors[0] <= 0 || factors[count - 1] <= 0)
        return refuse_value(flag, text, "one number or H,W, each above 0");
    factors[1] = factors[count - 1];
    return true;
}

static bool read_roi(const struct flag *flag, const char *text)
{
    struct settings *settings = flag->target;
    double edges[4] = {0};
    if (scan_reals(text, edges, 4) != 4)
        return refuse_value(flag, text, "LEFT,TOP,RIGHT,BOTTOM, in fractions of the image");
    settings->given.params.resize.box = (quern_box){edges[0], edges[1], edges[2], edges[3]};
    settings->has_roi = true;
    return true;
}

/* The library has one field for both. */
static void complete_box(struct settings *settings, const struct job *job, const char *command)
{
    quern_resize_params *params = &settings->given.params.resize;
    if (settings->boxes.count > 1)
        usage_error(command, "resize takes one --box; preprocess takes several");
    if (settings->has_roi != (params->coords == QUERN_TF_CROP_AND_RESIZE))
        usage_error(command, "--roi and --coords tf-crop-and-resize need each other");
    if (settings->has_roi && settings->boxes.count)
        usage_error(command, "give either --roi or --box, not both");
    /* A JPEG is reduced for the whole image, which would leave a region too few pixels. */
    if (settings->has_roi && job->scaled_decoding)
        usage_error(command, "give either --roi or --scaled-decoding, not both");
    if (settings->has_roi && settings->given.params.composite)
        usage_error(command, "give either --roi or --background, not both");
    if (!settings->has_roi)
        params->box = settings->boxes.boxes[0];
}

static void complete_size(struct settings *settings, const struct job *job, const char *command)
{
    quern_preset *given = &settings->given;
    bool whole_size = given->size.h && given->size.w, by_factor = settings->factors[0] != 0;
    int ways = (given->size.h || given->size.w) + (given->params.short_side || given->long_side) +
               (given->max_pixels != 0) + (by_factor && !whole_size);
    if (ways != 1)
        usage_error(command,
                    "%s --size, --width or --height; --short-side or --long-side; --pixel-budget; "
                    "or --scale-factor",
                    ways ? "the size is given twice: keep one of" : "no size is given: add");
    if (given->multiple && !given->max_pixels)
        usage_error(command, "--multiple needs --pixel-budget");
    /* The library's factors are of the whole image as it is given, and only quern_resize has them.
     */
    if (!job->scaled_decoding && settings->boxes.count == 0 && !given->params.composite) {
        given->params.resize.scale_h = settings->factors[0];
        given->params.resize.scale_w = settings->factors[1];
    }
}

static void complete_quantization(struct settings *settings, const char *command)
{
    struct quantization *output = &settings->output;
    if (settings->input.scale == 0 && (output->scale != 0 || output->zero_point != SAME_ZERO_POINT))
        usage_error(command, "requantizing needs --input-scale");
    if (output->scale == 0)
        output->scale = settings->input.scale;
    if (output->zero_point == SAME_ZERO_POINT)
        output->zero_point = settings->input.zero_point;
}

int resize_command(int argc, char **argv)
{
    struct settings settings = {.output.zero_point = SAME_ZERO_POINT};
    struct job job = {{describe, run, &settings, .resized_size = resized_size},
                      .input_layout = QUERN_NHWC};
    struct resize_flags shared = resize_flags(&settings.given.size, &settings.given.params.resize);
    struct resize_flags source =
        source_flags(&settings.given, &settings.boxes, &job.scaled_decoding);
    const struct flag own_flags[] = {
        {"scale-factor", "F", "output / input, one number or H,W; gives the size if none is set",
         read_factors, .target = settings.factors},
        {"roi", "L,T,R,B", "for --coords tf-crop-and-resize: the region, from 0 to 1 on the image",
         read_roi, .target = &settings},
        {0},
    };
    const struct flag flags[] = {
        HEADING("Tensors"),
        {"input-scale", "S", "the input's quantization: real = S * (stored - Z)", read_scale,
         .target = &settings.input.scale},
        {"input-zero-point", "Z", "default 0", read_int32, .target = &settings.input.zero_point},
        {"output-scale", "S", "requantize to this (default: the input's)", read_scale,
         .target = &settings.output.scale},
        {"output-zero-point", "Z", "default: the input's", read_int32,
         .target = &settings.output.zero_point},
        {"layout", "L", "of a .npy input and output (default nhwc)", read_name, &job.input_layout,
         .names = layout_names},
        {0},
    };
    parse_job(&job,
              (struct usage){
                  "INPUT... (--size WxH | --long-side N | ...) [OPTION]... -o OUT",
                  "Resizes JPEG, PNG and WebP pictures, folders of them, or one .npy tensor.\n"
                  "--width or --height alone keeps the proportions. Photographs want --antialias.\n"
                  "Where no default is stated, it is the first name in the list.",
                  {shared.table, own_flags, source.table, flags}},
              argc, argv);
    complete_size(&settings, &job, argv[0]);
    complete_box(&settings, &job, argv[0]);
    complete_quantization(&settings, argv[0]);
    settle_decoding(&job, &settings.given.params, &settings.boxes, argv[0]);
    job.output_layout = job.input_layout;
    return run_job(&job);
}

/* quern resize */
#include "commands.h"
#include "job/job.h"
#include "resize_flags.h"

struct quantization {
    float scale;
    int32_t zero_point;
};

struct settings {
    quern_resize_params params;
    int64_t size[2]; /* 0 = from the scale factors */
    struct quantization input, output;
};

enum { SAME_ZERO_POINT = INT32_MIN };

static quern_status describe(const void *data, quern_tensor *src, quern_tensor *dst)
{
    const struct settings *settings = data;
    const quern_resize_params *params = &settings->params;
    src->scale = settings->input.scale;
    src->zero_point = settings->input.zero_point;
    *dst = (quern_tensor){.dtype = src->dtype,
                          .layout = src->layout,
                          .n = src->n,
                          .c = src->c,
                          .h = settings->size[0],
                          .w = settings->size[1],
                          .scale = settings->output.scale,
                          .zero_point = settings->output.zero_point};
    if (dst->h)
        return QUERN_OK;
    quern_status status = quern_scaled_size(params->compat, src->h, params->scale_h, &dst->h);
    return status ? status : quern_scaled_size(params->compat, src->w, params->scale_w, &dst->w);
}

static quern_status run(void *data, quern_context *context, const struct round *round)
{
    const struct settings *settings = data;
    return quern_resize_batch(context, round->count, round->srcs, round->dsts, &settings->params);
}

static bool read_factors(const struct flag *flag, const char *text)
{
    quern_resize_params *params = flag->target;
    double factors[2] = {0};
    int count = scan_reals(text, factors, 2);
    if (count == 0 || factors[0] <= 0 || factors[count - 1] <= 0)
        return refuse_value(flag, text, "one number or H,W, each above 0");
    params->scale_h = factors[0];
    params->scale_w = factors[count - 1];
    return true;
}

static void complete(struct settings *settings, const char *command)
{
    const int64_t *size = settings->size;
    if (!size[0] != !size[1])
        usage_error(command, "--height and --width go together");
    if (!size[0] && settings->params.scale_h == 0)
        usage_error(command, "no size is given: add --size N, --height H --width W, or "
                             "--scale-factor F");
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
    struct job job = {{describe, run, .settings = &settings}, .input_layout = QUERN_NHWC};
    struct resize_flags shared = resize_flags(settings.size, &settings.params);
    const struct flag flags[] = {
        {"scale-factor", "F", "output / input, one number or H,W; gives the size if none is set",
         read_factors, .target = &settings.params},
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
              (struct usage){"FILE... (--size N | --height H --width W) [OPTION]... -o OUT",
                             "Resizes PNG and JPEG pictures, or one .npy tensor.\n"
                             "Where no default is stated, it is the first name in the list.",
                             {shared.table, flags}},
              argc, argv);
    complete(&settings, argv[0]);
    job.output_layout = job.input_layout;
    return run_job(&job);
}

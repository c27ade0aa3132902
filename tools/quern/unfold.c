/* quern unfold */
#include "commands.h"
#include "job/job.h"

struct settings {
    quern_unfold_params params;
    quern_layout output_layout;
    int32_t zero_point;
};

static quern_status describe(const void *data, quern_tensor *src, quern_tensor *dst)
{
    const struct settings *settings = data;
    src->zero_point = settings->zero_point;
    quern_status status = quern_unfold_shape(src, &settings->params, dst);
    dst->layout = settings->output_layout;
    return status;
}

static quern_status run(void *data, quern_context *context, const struct round *round)
{
    const struct settings *settings = data;
    quern_status status = QUERN_OK;
    for (size_t i = 0; i < round->count && status == QUERN_OK; i++)
        status = quern_unfold(context, &round->srcs[i], &round->dsts[i], &settings->params);
    return status;
}

/* Into top, left, bottom and right. */
static bool read_pads(const struct flag *flag, const char *text)
{
    int64_t *pads = flag->target;
    int count = scan_integers(text, 0, pads, 4);
    if (count == 0 || count == 3)
        return refuse_value(flag, text,
                            "one whole number, H,W or TOP,LEFT,BOTTOM,RIGHT, each 0 or more");
    for (int i = count; i < 4; i++)
        pads[i] = pads[i - count];
    return true;
}

int unfold_command(int argc, char **argv)
{
    struct settings settings = {0};
    struct job job = {{describe, run, .settings = &settings}, .input_layout = QUERN_NHWC};
    int64_t kernel[2] = {0}, stride[2] = {0}, dilation[2] = {0}, pads[4] = {0};
    const struct flag flags[] = {
        {"kernel", "K", "the window's size", read_pair, .target = kernel},
        {"stride", "S", "the step between windows (default 1)", read_pair, .target = stride},
        {"pad", "P", "on each side (default 0); also TOP,LEFT,BOTTOM,RIGHT", read_pads,
         .target = pads},
        {"dilation", "D", "the step within a window (default 1)", read_pair, .target = dilation},
        {"zero-point", "Z", "the padding's value (default 0)", read_int32,
         .target = &settings.zero_point},
        {"layout", "L", "of the input (default nhwc)", read_name, &job.input_layout,
         .names = layout_names},
        {"output-layout", "L", "of the output (default: the input's)", read_name,
         &job.output_layout, .names = layout_names},
        {0},
    };
    parse_job(&job,
              (struct usage){"IN.npy --kernel K [OPTION]... -o OUT.npy",
                             "Gives each window of a tensor one pixel of the output (im2col).\n"
                             "K, S, P and D are each one number or H,W.",
                             {flags}},
              argc, argv);
    if (!kernel[0])
        usage_error(argv[0], "no window is given: add --kernel K");
    if (!job.output_layout)
        job.output_layout = job.input_layout;
    settings.output_layout = job.output_layout;
    settings.params = (quern_unfold_params){
        .kernel_h = kernel[0],
        .kernel_w = kernel[1],
        .stride_h = stride[0],
        .stride_w = stride[1],
        .dilation_h = dilation[0],
        .dilation_w = dilation[1],
        .pad_top = pads[0],
        .pad_left = pads[1],
        .pad_bottom = pads[2],
        .pad_right = pads[3],
    };
    return run_job(&job);
}

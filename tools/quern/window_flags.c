#include "window_flags.h"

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

quern_unfold_params parse_window_job(struct job *job, const char *synopsis, const char *about,
                                     struct flag own, int argc, char **argv)
{
    int64_t kernel[2] = {0}, stride[2] = {0}, dilation[2] = {0}, pads[4] = {0};
    const struct flag flags[] = {
        {"kernel", "K", "the window's size", read_pair, .target = kernel},
        {"stride", "S", "the step between windows (default 1)", read_pair, .target = stride},
        {"pad", "P", "on each side (default 0); also TOP,LEFT,BOTTOM,RIGHT", read_pads,
         .target = pads},
        {"dilation", "D", "the step within a window (default 1)", read_pair, .target = dilation},
        own,
        {"layout", "L", "of the input (default nhwc)", read_name, &job->input_layout,
         .names = layout_names},
        {"output-layout", "L", "of the output (default: the input's)", read_name,
         &job->output_layout, .names = layout_names},
        {0},
    };
    job->input_layout = QUERN_NHWC;
    parse_job(job, (struct usage){synopsis, about, {flags}}, argc, argv);
    if (!kernel[0])
        usage_error(argv[0], "no window is given: add --kernel K");
    if (!job->output_layout)
        job->output_layout = job->input_layout;
    return (quern_unfold_params){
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
}

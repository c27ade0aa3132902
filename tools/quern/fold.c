/* quern fold */
#include "commands.h"
#include "resize_flags.h"
#include "window_flags.h"

struct settings {
    quern_unfold_params params;
    quern_layout output_layout;
    quern_size size;
};

static quern_status describe(const void *data, quern_tensor *src, quern_tensor *dst)
{
    const struct settings *settings = data;
    /* Where the channels do not divide, the library names the count that would. */
    int64_t channels = src->c / settings->params.kernel_h / settings->params.kernel_w;
    *dst = (quern_tensor){.dtype = src->dtype,
                          .layout = settings->output_layout,
                          .n = src->n,
                          .c = channels || !src->c ? channels : 1,
                          .h = settings->size.h,
                          .w = settings->size.w};
    /* A batch of none checks the shapes before any memory is taken for the result. */
    quern_tensor no_src = *src, no_dst = *dst;
    no_src.n = no_dst.n = 0;
    return quern_fold(NULL, &no_src, &no_dst, &settings->params);
}

static quern_status run(void *data, quern_context *context, const struct round *round)
{
    const struct settings *settings = data;
    quern_status status = QUERN_OK;
    for (size_t i = 0; i < round->count && status == QUERN_OK; i++)
        status = quern_fold(context, &round->srcs[i], &round->dsts[i], &settings->params);
    return status;
}

int fold_command(int argc, char **argv)
{
    struct settings settings = {0};
    struct job job = {.operation = {describe, run, .settings = &settings}};
    settings.params = parse_window_job(
        &job, "IN.npy --size N --kernel K [OPTION]... -o OUT.npy",
        "Adds the windows that unfold gives back into an image (col2im), for floats.\n"
        "K, S, P and D are each one number or H,W.",
        (struct flag){"size", "N", "the output's size: N for a square, WxH as in 640x480, or H,W",
                      read_size, .target = &settings.size},
        argc, argv);
    if (!settings.size.h)
        usage_error(argv[0], "no size is given: add --size N");
    settings.output_layout = job.output_layout;
    return run_job(&job);
}

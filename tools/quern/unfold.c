/* quern unfold */
#include "commands.h"
#include "window_flags.h"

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

int unfold_command(int argc, char **argv)
{
    struct settings settings = {0};
    struct job job = {.operation = {describe, run, .settings = &settings}};
    settings.params =
        parse_window_job(&job, "IN.npy --kernel K [OPTION]... -o OUT.npy",
                         "Gives each window of a tensor one pixel of the output (im2col).\n"
                         "K, S, P and D are each one number or H,W.",
                         (struct flag){"zero-point", "Z", "the padding's value (default 0)",
                                       read_int32, .target = &settings.zero_point},
                         argc, argv);
    settings.output_layout = job.output_layout;
    return run_job(&job);
}

#include "tune/workload.h"

#include <string.h>

#include "cli/clock.h"
#include "cli/report.h"
#include "formats/npy.h"
#include "job/job.h"
#include "resize_flags.h"

static const struct name kind_names[] = {
    {"resize", RESIZE}, {"unfold", UNFOLD}, {"preprocess", PREPROCESS}, {0}};

static bool read_shape(const struct flag *flag, const char *text)
{
    quern_tensor *tensor = flag->target;
    int64_t sizes[4] = {0};
    if (scan_integers(text, 1, sizes, 4) != 4)
        return refuse_value(flag, text, "N,C,H,W, each 1 or more, such as 8,3,1080,1920");
    tensor->n = sizes[0];
    tensor->c = sizes[1];
    tensor->h = sizes[2];
    tensor->w = sizes[3];
    return true;
}

static enum workload_kind kind_of(struct operands operands, const char *command)
{
    for (const struct name *name = kind_names; operands.count == 1 && name->text; name++) {
        if (strcmp(operands.words[0], name->text) == 0)
            return (enum workload_kind)name->value;
    }
    usage_error(command, "name one operation: resize, unfold or preprocess");
}

/* What the destination's options leave open follows the source, or a vision model's input. */
static void complete_destination(struct workload *workload, quern_size size)
{
    const quern_tensor *src = &workload->tensors[0];
    quern_tensor *dst = &workload->tensors[1];
    bool for_model = workload->kind == PREPROCESS;
    if (!dst->dtype)
        dst->dtype = for_model ? QUERN_F32 : src->dtype;
    if (!dst->layout)
        dst->layout = for_model ? QUERN_NCHW : src->layout;
    dst->n = src->n;
    dst->c = src->c;
    dst->h = size.h;
    dst->w = size.w;
}

void workload_parse(struct workload *workload, const struct flag *others, int argc, char **argv)
{
    *workload = (struct workload){.tensors = {{.dtype = QUERN_U8, .layout = QUERN_NHWC}},
                                  .params.pixel_scale = 1.0 / 255};
    quern_tensor *src = &workload->tensors[0];
    quern_tensor *dst = &workload->tensors[1];
    quern_size size = {0};
    int64_t kernel[2] = {0}, stride[2] = {0}, pad = 0;
    const struct flag tensor_flags[] = {
        {"shape", "N,C,H,W", "of the input, in this order for either layout", read_shape,
         .target = src},
        {"dtype", "T", "of the input (default u8)", read_name, &src->dtype, .names = dtype_names},
        {"layout", "L", "of the input (default nhwc)", read_name, &src->layout,
         .names = layout_names},
        {"output-dtype", "T", "for preprocess (default f32)", read_name, &dst->dtype,
         .names = dtype_names},
        {"output-layout", "L", "default: nchw for preprocess, else the input's", read_name,
         &dst->layout, .names = layout_names},
        {0},
    };
    const struct flag operation_flags[] = {
        {"fit", "FIT", "for preprocess", read_name, &workload->params.fit, .names = fit_names},
        {"short-side", "N", "for preprocess, before a crop", read_count,
         .target = &workload->params.short_side},
        {"kernel", "K", "for unfold: the window's size; also H,W", read_pair, .target = kernel},
        {"stride", "S", "for unfold: the step between windows", read_pair, .target = stride},
        {"pad", "P", "for unfold: on each side", read_count, .target = &pad},
        {0},
    };
    struct resize_flags shared = resize_flags(&size, &workload->params.resize);
    const struct usage usage = {
        "(resize | unfold | preprocess) --shape N,C,H,W (--size N | --kernel K) [OPTION]...",
        "Times an operation over thread counts, pinning policies and grain sizes, and prints the\n"
        "QUERN_* variables to use. Run it where the program will run, under the same load.",
        {tensor_flags, operation_flags, others, shared.table}};
    workload->kind = kind_of(parse_flags(&usage, argc, argv), argv[0]);
    if (!src->n)
        usage_error(argv[0], "no input is given: add --shape N,C,H,W");
    if (workload->kind == UNFOLD && !kernel[0])
        usage_error(argv[0], "no window is given: add --kernel K");
    if (workload->kind != UNFOLD && !(size.h && size.w))
        usage_error(argv[0], "no size is given: add --size N, or --height H --width W");
    workload->window = (quern_unfold_params){.kernel_h = kernel[0],
                                             .kernel_w = kernel[1],
                                             .stride_h = stride[0],
                                             .stride_w = stride[1],
                                             .pad_top = pad,
                                             .pad_left = pad,
                                             .pad_bottom = pad,
                                             .pad_right = pad};
    complete_destination(workload, size);
}

static bool describe_unfolded(struct workload *workload)
{
    quern_tensor *dst = &workload->tensors[1];
    quern_layout layout = dst->layout;
    if (!succeeded(quern_unfold_shape(&workload->tensors[0], &workload->window, dst)))
        return false;
    dst->layout = layout;
    return true;
}

static bool list_images(struct workload *workload)
{
    const quern_tensor *src = &workload->tensors[0];
    workload->images = calloc((size_t)src->n, sizeof *workload->images);
    if (!workload->images)
        return FAILED("out of memory");
    for (int64_t i = 0; i < src->n; i++)
        workload->images[i] = image_of(src, i);
    return true;
}

/* In floating point, which no shape can overflow. */
static double rough_bytes(const quern_tensor *tensor)
{
    quern_tensor element = {.dtype = tensor->dtype, .n = 1, .c = 1, .h = 1, .w = 1};
    return (double)tensor_bytes(&element) * (double)tensor->n * (double)tensor->c *
           (double)tensor->h * (double)tensor->w;
}

bool workload_open(struct workload *workload)
{
    if (workload->kind == UNFOLD && !describe_unfolded(workload))
        return false;
    double bytes_needed = rough_bytes(&workload->tensors[0]) + rough_bytes(&workload->tensors[1]);
    if (bytes_needed > 0x1p62 || !fits_in_memory((int64_t)bytes_needed))
        return FAILED("the input and output take %.3g bytes, which is more than this machine has",
                      bytes_needed);
    if (!place_tensors(&workload->memory, workload->tensors, 2))
        return false;
    /* Such bytes are ordinary numbers in every dtype: no NaN, and no slow subnormal. */
    uint8_t *bytes = workload->memory.data;
    for (int64_t i = 0; i < workload->memory.bytes; i++)
        bytes[i] = (uint8_t)(0x20 + i % 31);
    return workload->kind != PREPROCESS || list_images(workload);
}

void workload_close(struct workload *workload)
{
    free(workload->images);
    free(workload->memory.data);
}

/* A context, with a plan where the operation has one: a tuned program would use it. */
struct runner {
    quern_context *context;
    quern_plan *plan;
};

static quern_status start(const struct workload *workload, const quern_config *config,
                          struct runner *runner)
{
    const quern_tensor *src = &workload->tensors[0];
    const quern_tensor *dst = &workload->tensors[1];
    quern_status status = quern_context_create(config, &runner->context);
    if (status != QUERN_OK || workload->kind == PREPROCESS)
        return status;
    if (workload->kind == UNFOLD)
        return quern_plan_unfold(runner->context, src, dst, &workload->window, &runner->plan);
    return quern_plan_resize(runner->context, src, dst, &workload->params.resize, &runner->plan);
}

static quern_status call(const struct workload *workload, const struct runner *runner)
{
    const quern_tensor *src = &workload->tensors[0];
    const quern_tensor *dst = &workload->tensors[1];
    if (runner->plan)
        return quern_plan_run(runner->plan, src->n, src->data, dst->data);
    return quern_preprocess(runner->context, (size_t)src->n, workload->images, dst,
                            &workload->params, NULL);
}

static bool repeat(const struct workload *workload, const struct runner *runner, double seconds,
                   double *per_call)
{
    double began = seconds_now();
    double elapsed = 0;
    int64_t calls = 0;
    do {
        if (!succeeded(call(workload, runner)))
            return false;
        calls++;
        elapsed = seconds_now() - began;
    } while (elapsed < seconds);
    *per_call = elapsed / (double)calls;
    return true;
}

bool workload_time(const struct workload *workload, const quern_config *config, double seconds,
                   double *per_call)
{
    struct runner runner = {0};
    /* The first stretch is for the team to start and the caches to fill. */
    bool timed = succeeded(start(workload, config, &runner)) &&
                 repeat(workload, &runner, seconds / 2, per_call) &&
                 repeat(workload, &runner, seconds, per_call);
    quern_plan_destroy(runner.plan);
    quern_context_destroy(runner.context);
    return timed;
}

#include "kernel.h"

#include "element.h"
#include "general.h"
#include "plan_cache.h"

/* ONNX Runtime does not tell the size of its pool, so a run is cut for the machine: into parts that
 * each read and write enough to repay waking a thread, and a few for each CPU. */
enum { PART_BYTES = 128 << 10, PARTS_PER_CPU = 2 };

struct kernel {
    OrtNodeComputeInfo info;
    struct resize resize;
    int inputs[INPUT_COUNT]; /* where the fused node has each, or UNKNOWN */
    int64_t most_parts;
    struct plan_cache plans;
};

struct run {
    const struct resize *resize;
    struct geometry geometry;
    const void *src;
    void *dst;
    int64_t outputs, images, parts;
    const quern_plan *plan;
    atomic_int status;
};

/* ---- Running ---- */

static void run_planned_part(void *argument, size_t part)
{
    struct run *run = argument;
    quern_status status =
        quern_plan_run_part(run->plan, run->images, run->src, run->dst, (int64_t)part, run->parts);
    if (status != QUERN_OK)
        atomic_store(&run->status, status);
}

static void run_general_part(void *argument, size_t part)
{
    const struct run *run = argument;
    int64_t share = run->outputs / run->parts, begin = share * (int64_t)part;
    general_resize(run->resize, &run->geometry, run->src, run->dst, begin,
                   (int64_t)part == run->parts - 1 ? run->outputs : begin + share);
}

static OrtStatus *run_parts(struct kernel *kernel, OrtKernelContext *context, struct run *run)
{
    struct images images;
    run->images = images_of(&run->geometry, &images);
    struct shared_plan *shared = run->images ? plan_acquire(&kernel->plans, &images) : NULL;
    run->plan = shared ? shared->plan : NULL;
    OrtStatus *status = ort->KernelContext_ParallelFor(
        context, shared ? run_planned_part : run_general_part, (size_t)run->parts, 0, run);
    plan_release(shared);
    if (status || run->status == QUERN_OK)
        return status;
    return ort_error(ORT_FAIL, "resizing failed: %s", quern_status_name(run->status));
}

static OrtStatus *read_inputs(const struct kernel *kernel, const OrtKernelContext *context,
                              struct array inputs[INPUT_COUNT])
{
    for (int i = 0; i < INPUT_COUNT; i++) {
        const OrtValue *tensor = NULL;
        if (kernel->inputs[i] != UNKNOWN)
            TRY(ort->KernelContext_GetInput(context, (size_t)kernel->inputs[i], &tensor));
        TRY(array_of(tensor, &inputs[i]));
    }
    return NULL;
}

static OrtStatus *make_output(OrtKernelContext *context, struct run *run)
{
    int64_t dims[MAX_RANK];
    for (int i = 0; i < run->geometry.rank; i++)
        dims[i] = run->geometry.axes[i].out;
    OrtValue *tensor = NULL;
    struct array output;
    TRY(ort->KernelContext_GetOutput(context, 0, dims, (size_t)run->geometry.rank, &tensor));
    TRY(array_of(tensor, &output));
    run->outputs = (int64_t)output.count;
    return ort->GetTensorMutableData(tensor, &run->dst);
}

static int64_t count_parts(const struct kernel *kernel, int64_t elements)
{
    int64_t parts = elements * element_size(kernel->resize.dtype) / PART_BYTES;
    return parts < 1 ? 1 : parts < kernel->most_parts ? parts : kernel->most_parts;
}

static OrtStatus *compute(OrtNodeComputeInfo *info, void *state, OrtKernelContext *context)
{
    (void)state;
    struct kernel *kernel = (struct kernel *)info;
    struct array inputs[INPUT_COUNT];
    TRY(read_inputs(kernel, context, inputs));
    struct run run = {.resize = &kernel->resize, .src = inputs[INPUT_X].data};
    TRY(geometry_of(&kernel->resize, inputs, &run.geometry));
    TRY(make_output(context, &run));
    if (!run.outputs)
        return NULL;
    if (!changed_axes(&run.geometry) && !requantizes(&kernel->resize)) {
        memcpy(run.dst, run.src, (size_t)(run.outputs * element_size(kernel->resize.dtype)));
        return NULL;
    }
    run.parts = count_parts(kernel, (int64_t)inputs[INPUT_X].count + run.outputs);
    return run_parts(kernel, context, &run);
}

/* ---- Life cycle ---- */

/* The kernel is all the state that there is, but ONNX Runtime calls these two regardless. */
static OrtStatus *create_state(OrtNodeComputeInfo *info, OrtNodeComputeContext *context,
                               void **state)
{
    (void)context;
    *state = info;
    return NULL;
}

static void release_state(OrtNodeComputeInfo *info, void *state)
{
    (void)info, (void)state;
}

static OrtStatus *find_group(const OrtGraph *graph, struct group *group)
{
    const OrtNode **nodes = NULL;
    size_t count = 0;
    TRY(graph_nodes(graph, &nodes, &count));
    for (size_t i = 0; i < count; i++) {
        if (node_is(nodes[i], "Resize"))
            group->resize = nodes[i];
    }
    for (size_t i = 0; i < count; i++) {
        if (node_input_index(nodes[i], node_output(group->resize)) != UNKNOWN)
            group->after = nodes[i];
        else if (nodes[i] != group->resize)
            group->before = nodes[i];
    }
    free(nodes);
    return NULL;
}

OrtStatus *kernel_create(quern_context *context, const OrtGraph *graph, const OrtNode *fused,
                         OrtNodeComputeInfo **result)
{
    struct group group = {0};
    TRY(find_group(graph, &group));
    struct resize resize;
    const char *obstacle = resize_read(&group, &resize);
    if (obstacle)
        return ort_error(ORT_EP_FAIL, "a Resize changed after it was taken: %s", obstacle);
    quern_host host = {0};
    if (quern_context_host(context, &host) != QUERN_OK)
        return ort_error(ORT_EP_FAIL, "%s", quern_last_error());
    struct kernel *kernel = malloc(sizeof *kernel);
    if (!kernel)
        return ort_out_of_memory();
    *kernel = (struct kernel){.info = {API_VERSION, create_state, compute, release_state},
                              .resize = resize,
                              .most_parts = PARTS_PER_CPU * host.cpus};
    for (int i = 0; i < INPUT_COUNT; i++)
        kernel->inputs[i] = node_input_index(fused, group_input(&group, i));
    plan_cache_init(&kernel->plans, context, &kernel->resize);
    *result = &kernel->info;
    return NULL;
}

void kernel_destroy(OrtNodeComputeInfo *info)
{
    struct kernel *kernel = (struct kernel *)info;
    plan_cache_destroy(&kernel->plans);
    free(kernel);
}

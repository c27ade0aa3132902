/* The functions that Triton calls. */
#include <stdlib.h>
#include <time.h>

#include "errors.h"
#include "model.h"
#include "response.h"

triton_error *TRITONBACKEND_Initialize(triton_backend *backend)
{
    (void)backend;
    uint32_t major = 0, minor = 0;
    TRY(TRITONBACKEND_ApiVersion(&major, &minor));
    return major == TRITON_API_MAJOR
               ? NULL
               : refuse("this server's backend API is %u.%u; Quern is written for %d.x", major,
                        minor, TRITON_API_MAJOR);
}

/* For a model without an instance_group, which would otherwise get one instance on each GPU. With
 * two, a batch need not wait for the last large file of the one before. */
triton_error *TRITONBACKEND_GetBackendAttribute(triton_backend *backend,
                                                triton_attributes *attributes)
{
    (void)backend;
    return TRITONBACKEND_BackendAttributeAddPreferredInstanceGroup(attributes, TRITON_KIND_CPU, 2,
                                                                   NULL, 0);
}

static void destroy_model(struct model *model)
{
    if (model)
        unload_model(model);
    free(model);
}

triton_error *TRITONBACKEND_ModelInitialize(triton_model *model)
{
    struct model *state = calloc(1, sizeof *state);
    triton_error *error = state ? load_model(model, state) : out_of_memory();
    if (!error)
        error = TRITONBACKEND_ModelSetState(model, state);
    if (error)
        destroy_model(state);
    return error;
}

triton_error *TRITONBACKEND_ModelFinalize(triton_model *model)
{
    void *state = NULL;
    TRY(TRITONBACKEND_ModelState(model, &state));
    destroy_model(state);
    return NULL;
}

/* ---- A dynamic batch ---- */

struct outcome {
    size_t images; /* 0 for a failure */
    uint64_t end;
};

struct batch {
    const struct model *model;
    triton_request **requests;
    struct outcome *outcomes;
};

static uint64_t nanoseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

/* A request is answered as soon as it is done, and threads without one help with the others'. */
static void run_request(void *argument, int64_t index)
{
    struct batch *batch = argument;
    size_t images = respond(batch->model, batch->requests[index]);
    batch->outcomes[index] = (struct outcome){images, nanoseconds()};
}

static void report_and_release(triton_instance *instance, const struct batch *batch, uint32_t count,
                               uint64_t start)
{
    uint64_t size = 0, end = nanoseconds();
    for (uint32_t i = 0; i < count; i++) {
        const struct outcome *outcome = &batch->outcomes[i];
        size += batch->model->batches ? outcome->images : outcome->images > 0;
        log_error(TRITONBACKEND_ModelInstanceReportStatistics(instance, batch->requests[i],
                                                              outcome->images > 0, start, start,
                                                              outcome->end, outcome->end));
        log_error(TRITONBACKEND_RequestRelease(batch->requests[i], TRITON_RELEASE_ALL));
    }
    if (size > 0)
        log_error(TRITONBACKEND_ModelInstanceReportBatchStatistics(instance, size, start, start,
                                                                   end, end));
}

triton_error *TRITONBACKEND_ModelInstanceExecute(triton_instance *instance,
                                                 triton_request **requests, uint32_t count)
{
    const uint64_t start = nanoseconds();
    triton_model *handle = NULL;
    void *state = NULL;
    TRY(TRITONBACKEND_ModelInstanceModel(instance, &handle));
    TRY(TRITONBACKEND_ModelState(handle, &state));
    struct batch batch = {state, requests, calloc(count, sizeof *batch.outcomes)};
    if (!batch.outcomes)
        return out_of_memory();
    /* If this fails, it has run no task. */
    triton_error *error =
        checked(quern_parallel_for(batch.model->context, count, run_request, &batch));
    if (!error)
        report_and_release(instance, &batch, count, start);
    free(batch.outcomes);
    return error;
}

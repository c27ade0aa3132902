#include "response.h"

#include <stdlib.h>
#include <string.h>

#include "errors.h"
#include "images.h"

struct answer {
    struct images images;
    triton_response *response;
    bool wanted[OUTPUT_COUNT];
};

static triton_error *read_wanted(const struct model *model, triton_request *request,
                                 bool wanted[OUTPUT_COUNT])
{
    uint32_t count = 0;
    TRY(TRITONBACKEND_RequestOutputCount(request, &count));
    for (uint32_t i = 0; i < count; i++) {
        const char *name = NULL;
        TRY(TRITONBACKEND_RequestOutputName(request, i, &name));
        for (int output = 0; output < OUTPUT_COUNT; output++)
            wanted[output] |=
                model->output_names[output] && strcmp(name, model->output_names[output]) == 0;
    }
    return NULL;
}

/* `data` may have any alignment: a client chooses the offset in its shared memory. */
static triton_error *add_output(const struct answer *answer, enum output output, struct dims dims,
                                size_t bytes, void **data)
{
    const struct model *model = answer->images.model;
    triton_type type = output == PIXEL_VALUES ? model->pixel_type : TRITON_INT64;
    triton_output *handle = NULL;
    triton_memory memory = TRITON_MEMORY_CPU;
    int64_t device = 0;
    TRY(TRITONBACKEND_ResponseOutput(answer->response, &handle, model->output_names[output], type,
                                     dims.sizes, dims.rank));
    TRY(TRITONBACKEND_OutputBuffer(handle, data, bytes, &memory, &device));
    if (memory == TRITON_MEMORY_GPU)
        return refuse("output '%s' is in a GPU's memory; Quern writes only the CPU's",
                      model->output_names[output]);
    return *data ? NULL : out_of_memory();
}

static triton_error *get_pixel_dims(const struct images *images, struct dims *dims)
{
    const quern_shape *shape = &images->shape;
    *dims = (struct dims){.rank = (uint32_t)shape->rank};
    memcpy(dims->sizes, shape->dims, sizeof dims->sizes);
    if (!images->model->settings.preset.params.patch_h || !images->model->batches)
        return NULL;
    /* Triton's batches need an axis of images, which rows of patches lack. */
    const quern_tensor *dsts = images->dsts;
    for (size_t i = 1; i < images->count; i++) {
        if (dsts[i].h * dsts[i].w != dsts[0].h * dsts[0].w)
            return refuse("image %zu: it has another number of patches than image 0; send it in a "
                          "request of its own, or to a model whose max_batch_size is 0",
                          i);
    }
    int64_t count = (int64_t)images->count;
    *dims = (struct dims){3, {count, shape->dims[0] / count, shape->dims[1]}};
    return NULL;
}

static triton_error *add_pixel_values(struct answer *answer)
{
    size_t bytes = (size_t)answer->images.shape.bytes;
    void *data = NULL;
    if (answer->wanted[PIXEL_VALUES]) {
        struct dims dims;
        TRY(get_pixel_dims(&answer->images, &dims));
        TRY(add_output(answer, PIXEL_VALUES, dims, bytes, &data));
    }
    if (data && (uintptr_t)data % sizeof(float) == 0)
        return preprocess_images(&answer->images, data);
    void *aligned = malloc(bytes);
    if (!aligned)
        return out_of_memory();
    triton_error *error = preprocess_images(&answer->images, aligned);
    if (data && !error)
        memcpy(data, aligned, bytes);
    free(aligned);
    return error;
}

/* PLACEMENTS or IMAGE_SIZES: a row for each image. */
static triton_error *add_rows(const struct answer *answer, enum output output)
{
    if (!answer->wanted[output])
        return NULL;
    const struct images *images = &answer->images;
    const int64_t columns = output == PLACEMENTS ? 4 : 2;
    const size_t row_bytes = (size_t)columns * sizeof(int64_t);
    void *data = NULL;
    TRY(add_output(answer, output, (struct dims){2, {(int64_t)images->count, columns}},
                   images->count * row_bytes, &data));
    for (size_t i = 0; i < images->count; i++) {
        const quern_placement *place = &images->placements[i];
        const int64_t placement[] = {place->top, place->left, place->h, place->w};
        const int64_t size[] = {images->tensors[i].h, images->tensors[i].w};
        memcpy((char *)data + i * row_bytes, output == PLACEMENTS ? placement : size, row_bytes);
    }
    return NULL;
}

static triton_error *fill(const struct model *model, triton_request *request, struct answer *answer)
{
    TRY(read_wanted(model, request, answer->wanted));
    TRY(open_images(model, request, &answer->images));
    TRY(add_pixel_values(answer));
    TRY(add_rows(answer, PLACEMENTS));
    return add_rows(answer, IMAGE_SIZES);
}

size_t respond(const struct model *model, triton_request *request)
{
    struct answer answer = {0};
    triton_error *error = TRITONBACKEND_ResponseNew(&answer.response, request);
    if (error) {
        log_error(error);
        return 0;
    }
    error = fill(model, request, &answer);
    log_error(TRITONBACKEND_ResponseSend(answer.response, TRITON_RESPONSE_FINAL, error));
    size_t count = error ? 0 : answer.images.count;
    if (error)
        TRITONSERVER_ErrorDelete(error);
    close_images(&answer.images);
    return count;
}

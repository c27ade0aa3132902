#include "images.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "errors.h"

/* An image's records take a kilobyte, and an empty string only four bytes of a request. */
enum { MAX_IMAGES = 1 << 16 };

struct input {
    const uint8_t *data;
    uint64_t bytes;
    const int64_t *shape;
    uint32_t rank;
};

/* ---- The input's bytes ---- */

static triton_error *get_piece(triton_input *handle, uint32_t index, const void **data,
                               uint64_t *bytes)
{
    triton_memory memory = TRITON_MEMORY_CPU;
    int64_t device = 0;
    TRY(TRITONBACKEND_InputBuffer(handle, index, data, bytes, &memory, &device));
    return memory == TRITON_MEMORY_GPU ? refuse("the input is in a GPU's memory; Quern reads only "
                                                "the CPU's")
                                       : NULL;
}

static triton_error *gather(triton_input *handle, uint32_t pieces, uint8_t *whole, uint64_t room)
{
    for (uint32_t i = 0; i < pieces; i++) {
        const void *data = NULL;
        uint64_t bytes = 0;
        TRY(get_piece(handle, i, &data, &bytes));
        if (bytes > room)
            return refuse("the input's pieces are larger than the input");
        if (bytes > 0)
            memcpy(whole, data, bytes);
        whole += bytes;
        room -= bytes;
    }
    return room ? refuse("the input's pieces are smaller than the input") : NULL;
}

static triton_error *get_input(struct images *images, triton_request *request, struct input *input)
{
    triton_input *handle = NULL;
    uint32_t pieces = 0;
    TRY(TRITONBACKEND_RequestInput(request, images->model->input_name, &handle));
    TRY(TRITONBACKEND_InputProperties(handle, NULL, NULL, &input->shape, &input->rank,
                                      &input->bytes, &pieces));
    if (input->bytes == 0)
        return refuse("the input is empty");
    if (pieces == 1) {
        const void *data = NULL;
        TRY(get_piece(handle, 0, &data, &input->bytes));
        input->data = data;
        return NULL;
    }
    input->data = images->gathered = malloc(input->bytes);
    return images->gathered ? gather(handle, pieces, images->gathered, input->bytes)
                            : out_of_memory();
}

/* ---- Its images ---- */

static triton_error *make_records(struct images *images, const struct input *input)
{
    static const uint32_t image_ranks[] = {[FILE_STRINGS] = 0, [FILE_BYTES] = 1, [RAW_IMAGES] = 3};
    int64_t count = input->rank > image_ranks[images->model->form] ? input->shape[0] : 1;
    if (count < 1 || count > MAX_IMAGES)
        return refuse("the input has %" PRId64 " images; it must have from 1 to %d", count,
                      MAX_IMAGES);
    images->count = (size_t)count;
    images->tensors = calloc(images->count, sizeof *images->tensors);
    images->dsts = calloc(images->count, sizeof *images->dsts);
    images->regions = calloc(images->count, sizeof *images->regions);
    images->placements = calloc(images->count, sizeof *images->placements);
    images->files = calloc(images->count, sizeof *images->files);
    images->infos = calloc(images->count, sizeof *images->infos);
    return images->tensors && images->dsts && images->regions && images->placements &&
                   images->files && images->infos
               ? NULL
               : out_of_memory();
}

/* Each string follows its length, in four bytes of the host's order. */
static triton_error *split_strings(struct images *images, struct input rest)
{
    for (size_t i = 0; i < images->count; i++) {
        uint32_t size = 0;
        if (rest.bytes >= sizeof size)
            memcpy(&size, rest.data, sizeof size);
        if (rest.bytes < sizeof size + (uint64_t)size)
            return refuse("image %zu: the input ends within this string", i);
        images->files[i] = (quern_file){rest.data + sizeof size, size};
        rest.data += sizeof size + size;
        rest.bytes -= sizeof size + size;
    }
    return rest.bytes ? refuse("the input has %" PRIu64 " bytes after its last string", rest.bytes)
                      : NULL;
}

/* Triton leaves this check to the backend for some kinds of input. */
static triton_error *check_byte_count(const struct input *input)
{
    uint64_t product = 1;
    bool overflows = false;
    for (uint32_t i = 0; i < input->rank; i++)
        overflows |= __builtin_mul_overflow(product, input->shape[i], &product);
    return overflows || product != input->bytes
               ? refuse("the input has %" PRIu64 " bytes, which is not what its shape holds",
                        input->bytes)
               : NULL;
}

static quern_tensor raw_image(quern_layout layout, const int64_t sizes[3], const uint8_t *data)
{
    bool is_planar = layout == QUERN_NCHW;
    return (quern_tensor){.data = (void *)data,
                          .dtype = QUERN_U8,
                          .layout = layout,
                          .n = 1,
                          .c = sizes[is_planar ? 0 : 2],
                          .h = sizes[is_planar ? 1 : 0],
                          .w = sizes[is_planar ? 2 : 1]};
}

static triton_error *split_evenly(struct images *images, const struct input *input)
{
    TRY(check_byte_count(input));
    size_t size = input->bytes / images->count;
    for (size_t i = 0; i < images->count; i++) {
        const uint8_t *data = input->data + i * size;
        if (images->model->form == RAW_IMAGES)
            images->tensors[i] = raw_image(images->model->settings.image_layout,
                                           input->shape + input->rank - 3, data);
        else
            images->files[i] = (quern_file){data, size};
    }
    return NULL;
}

static triton_error *file_error(const struct images *images, size_t index)
{
    const quern_file_info *info = &images->infos[index];
    if (info->status == QUERN_OK)
        return NULL;
    char text[32 + sizeof info->message];
    (void)snprintf(text, sizeof text, "image %zu: %s", index, info->message);
    return library_error(info->status, text);
}

static triton_error *read_headers(struct images *images)
{
    for (size_t i = 0; i < images->count; i++) {
        quern_file_info *info = &images->infos[i];
        (void)quern_decode_header(&images->files[i], &images->model->settings.decoding, info);
        TRY(file_error(images, i));
        images->tensors[i] = (quern_tensor){.n = 1, .h = info->h, .w = info->w};
    }
    return NULL;
}

static triton_error *arrange(struct images *images, void *data)
{
    return checked(quern_preset_arrange(&images->model->settings.preset, images->count,
                                        images->tensors, NULL, data, images->dsts, images->regions,
                                        &images->shape));
}

triton_error *open_images(const struct model *model, triton_request *request, struct images *images)
{
    *images = (struct images){.model = model};
    struct input input = {0};
    TRY(get_input(images, request, &input));
    TRY(make_records(images, &input));
    TRY(model->form == FILE_STRINGS ? split_strings(images, input) : split_evenly(images, &input));
    if (model->form != RAW_IMAGES)
        TRY(read_headers(images));
    TRY(arrange(images, NULL));
    if (images->shape.bytes > model->settings.max_output_bytes)
        return refuse("the output would have %" PRId64 " bytes, and max_output_bytes is %" PRId64,
                      images->shape.bytes, model->settings.max_output_bytes);
    return NULL;
}

triton_error *preprocess_images(struct images *images, void *data)
{
    const struct model *model = images->model;
    const quern_preset *preset = &model->settings.preset;
    if (model->form == RAW_IMAGES) {
        TRY(arrange(images, data));
        return checked(quern_preprocess_batch(model->context, images->count, images->tensors,
                                              images->dsts, images->regions, &preset->params,
                                              images->placements));
    }
    /* A failure of the whole call is in every file's info too. */
    (void)quern_preprocess_files(model->context, images->count, images->files, NULL, preset,
                                 &model->settings.decoding, data, images->shape.bytes,
                                 images->placements, images->infos);
    for (size_t i = 0; i < images->count; i++)
        TRY(file_error(images, i));
    return NULL;
}

void close_images(struct images *images)
{
    free(images->gathered);
    free(images->tensors);
    free(images->dsts);
    free(images->regions);
    free(images->placements);
    free(images->files);
    free(images->infos);
}

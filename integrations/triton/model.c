#include "model.h"

#include <inttypes.h>

#include "config.h"
#include "context.h"
#include "errors.h"
#include "tensors.h"

/* Of an image that the input can bring. */
static int64_t image_channels(const struct model *model, struct dims input)
{
    const struct settings *settings = &model->settings;
    int64_t wanted = settings->preset.c;
    if (model->form == RAW_IMAGES) {
        int64_t declared = input.sizes[input.rank - (settings->image_layout == QUERN_NHWC ? 1 : 3)];
        return declared == ANY ? wanted : declared;
    }
    quern_decode_mode mode = settings->decoding.mode;
    bool can_be_kept =
        mode == QUERN_DECODE_KEEP_FORMAT || (mode == QUERN_DECODE_KEEP_ALPHA && wanted == 4);
    return can_be_kept ? wanted : 3;
}

static triton_error *try_image(const struct model *model, int64_t channels, quern_size size)
{
    const struct settings *settings = &model->settings;
    const quern_tensor image = {.dtype = QUERN_U8,
                                .layout = settings->image_layout,
                                .n = 1,
                                .c = channels,
                                .h = size.h,
                                .w = size.w};
    quern_tensor dst;
    quern_region region;
    quern_shape shape;
    quern_status status =
        quern_preset_arrange(&settings->preset, 1, &image, NULL, NULL, &dst, &region, &shape);
    if (status != QUERN_OK)
        return library_error(status, last_cause());
    if (shape.bytes > settings->max_output_bytes)
        return refuse("one image's output has %" PRId64 " bytes, and max_output_bytes is %" PRId64,
                      shape.bytes, settings->max_output_bytes);
    quern_plan *plan = NULL;
    status = quern_plan_preprocess(model->context, &image, &dst, &region, &settings->preset.params,
                                   NULL, &plan);
    quern_plan_destroy(plan);
    return library_error(status, last_cause());
}

/* Has the library judge the settings now, and not at the first request. A rule with a `size` may
 * suit only wide images, or only tall ones. */
static triton_error *try_settings(const struct model *model, int64_t channels)
{
    static const quern_size others[] = {{16, 1024}, {1024, 16}};
    triton_error *error = try_image(model, channels, (quern_size){256, 256});
    for (size_t i = 0; error && i < sizeof others / sizeof *others; i++) {
        triton_error *other = try_image(model, channels, others[i]);
        TRITONSERVER_ErrorDelete(other ? other : error);
        error = other ? error : NULL;
    }
    return error;
}

static triton_error *complete_config(triton_model *handle, const struct model *model)
{
    bool has_scheduler = json_object_get(model->config, "dynamic_batching") ||
                         json_object_get(model->config, "sequence_batching");
    if (model->batches && !has_scheduler &&
        json_object_set_new(model->config, "dynamic_batching", json_object()) != 0)
        return out_of_memory();
    return set_model_config(handle, model->config);
}

static triton_error *read_config(struct model *model, bool may_complete)
{
    model->batches = json_integer_value(json_object_get(model->config, "max_batch_size")) > 0;
    struct dims input;
    quern_dtype dtype;
    TRY(read_input(model, may_complete, &input));
    TRY(read_outputs(model, &dtype));
    TRY(read_settings(json_object_get(model->config, "parameters"), model->form != RAW_IMAGES,
                      dtype, &model->settings));
    TRY(try_settings(model, image_channels(model, input)));
    return declare_outputs(model, may_complete);
}

triton_error *load_model(triton_model *handle, struct model *model)
{
    triton_backend *backend = NULL;
    bool may_complete = false;
    TRY(TRITONBACKEND_ModelBackend(handle, &backend));
    TRY(TRITONBACKEND_ModelAutoCompleteConfig(handle, &may_complete));
    TRY(acquire_context(backend, &model->context));
    TRY(get_model_config(handle, &model->config));
    TRY(read_config(model, may_complete));
    return may_complete ? complete_config(handle, model) : NULL;
}

void unload_model(struct model *model)
{
    if (model->context)
        release_context();
    json_decref(model->config);
}

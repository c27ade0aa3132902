#include "tensors.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "errors.h"
#include "values.h"

static const char *const output_names[OUTPUT_COUNT] = {"pixel_values", "placements", "image_sizes"};

static const struct {
    const char *name;
    triton_type type;
    quern_dtype dtype;
} pixel_types[] = {
    {"TYPE_FP32", TRITON_FP32, QUERN_F32},  {"TYPE_FP16", TRITON_FP16, QUERN_F16},
    {"TYPE_BF16", TRITON_BF16, QUERN_BF16}, {"TYPE_UINT8", TRITON_UINT8, QUERN_U8},
    {"TYPE_INT8", TRITON_INT8, QUERN_I8},
};

static const char *string_of(const json_t *tensor, const char *field)
{
    const char *text = json_string_value(json_object_get(tensor, field));
    return text ? text : "";
}

/* As the backend sees the tensor. A rank over MAX_RANK is kept, without the later sizes. */
static struct dims dims_of(const json_t *tensor)
{
    const json_t *reshape = json_object_get(tensor, "reshape");
    const json_t *sizes =
        reshape ? json_object_get(reshape, "shape") : json_object_get(tensor, "dims");
    struct dims dims = {.rank = (uint32_t)json_array_size(sizes)};
    for (uint32_t i = 0; i < dims.rank && i < MAX_RANK; i++)
        dims.sizes[i] = json_integer_value(json_array_get(sizes, i));
    return dims;
}

struct dims_text {
    char text[128];
};

static struct dims_text spelled(struct dims dims)
{
    struct dims_text list = {""};
    for (uint32_t i = 0; i < dims.rank && i <= MAX_RANK; i++) {
        char size[24] = "...";
        if (i < MAX_RANK)
            (void)snprintf(size, sizeof size, "%" PRId64, dims.sizes[i]);
        append(list.text, sizeof list.text, size);
    }
    return list;
}

/* Appends to the configuration's "input" or "output". */
static triton_error *declare(json_t *config, const char *list, const char *name, const char *type,
                             struct dims dims)
{
    json_t *sizes = json_array();
    int failed = 0;
    for (uint32_t i = 0; i < dims.rank; i++)
        failed |= json_array_append_new(sizes, json_integer(dims.sizes[i]));
    json_t *tensor = json_pack("{ssssso}", "name", name, "data_type", type, "dims", sizes);
    failed |= json_array_append_new(json_object_get(config, list), tensor);
    return failed ? out_of_memory() : NULL;
}

/* ---- The input ---- */

static triton_error *settle_form(struct model *model, const char *type, struct dims dims)
{
    bool is_one = dims.rank == 0 || (dims.rank == 1 && dims.sizes[0] == 1);
    bool is_bytes = strcmp(type, "TYPE_UINT8") == 0;
    if (strcmp(type, "TYPE_STRING") == 0 && (model->batches ? is_one : dims.rank <= 1))
        model->form = FILE_STRINGS;
    else if (is_bytes && dims.rank == 1)
        model->form = FILE_BYTES;
    else if (is_bytes && (dims.rank == 3 || (dims.rank == 4 && !model->batches)))
        model->form = RAW_IMAGES;
    else
        return refuse("input '%s' is %s [%s]; it must be TYPE_STRING [%d] or TYPE_UINT8 [-1] for "
                      "files, or TYPE_UINT8 [-1, -1, 3] for raw images",
                      model->input_name, type, spelled(dims).text, model->batches ? 1 : ANY);
    return NULL;
}

triton_error *read_input(struct model *model, bool may_complete, struct dims *dims)
{
    json_t *inputs = json_object_get(model->config, "input");
    if (may_complete && json_array_size(inputs) == 0)
        TRY(declare(model->config, "input", "images", "TYPE_STRING",
                    (struct dims){1, {model->batches ? 1 : ANY}}));
    if (json_array_size(inputs) != 1)
        return refuse("there are %zu inputs; there must be one", json_array_size(inputs));
    json_t *input = json_array_get(inputs, 0);
    model->input_name = string_of(input, "name");
    *dims = dims_of(input);
    TRY(settle_form(model, string_of(input, "data_type"), *dims));
    /* Otherwise Triton batches only requests of one shape. */
    if (may_complete && model->batches && model->form != FILE_STRINGS &&
        json_object_set_new(input, "allow_ragged_batch", json_true()) != 0)
        return out_of_memory();
    return NULL;
}

/* ---- The outputs ---- */

/* The pixel values may have any name, such as that of the next model's input. */
static enum output output_named(const char *name)
{
    if (strcmp(name, output_names[PLACEMENTS]) == 0)
        return PLACEMENTS;
    return strcmp(name, output_names[IMAGE_SIZES]) == 0 ? IMAGE_SIZES : PIXEL_VALUES;
}

static triton_error *read_type(struct model *model, const json_t *tensor, quern_dtype *dtype)
{
    const char *name = string_of(tensor, "name"), *type = string_of(tensor, "data_type");
    if (output_named(name) != PIXEL_VALUES)
        return strcmp(type, "TYPE_INT64") == 0
                   ? NULL
                   : refuse("output '%s' is %s; it must be TYPE_INT64", name, type);
    char types[128] = "";
    for (size_t i = 0; i < sizeof pixel_types / sizeof *pixel_types; i++) {
        if (strcmp(type, pixel_types[i].name) == 0) {
            model->pixel_type = pixel_types[i].type;
            *dtype = pixel_types[i].dtype;
            return NULL;
        }
        append(types, sizeof types, pixel_types[i].name);
    }
    return refuse("output '%s' is %s; it must be one of: %s", name, type, types);
}

triton_error *read_outputs(struct model *model, quern_dtype *dtype)
{
    model->pixel_type = TRITON_FP32;
    *dtype = QUERN_F32;
    const json_t *outputs = json_object_get(model->config, "output");
    for (size_t i = 0; i < json_array_size(outputs); i++) {
        const json_t *tensor = json_array_get(outputs, i);
        const char *name = string_of(tensor, "name");
        const char **taken = &model->output_names[output_named(name)];
        if (*taken)
            return refuse("there are outputs '%s' and '%s'; beside placements and image_sizes "
                          "there can be only one",
                          *taken, name);
        *taken = name;
        TRY(read_type(model, tensor, dtype));
    }
    return NULL;
}

/* With the axis of images, and ANY for a size that depends on the request. */
static struct dims pixel_dims(const struct model *model)
{
    const quern_preset *preset = &model->settings.preset;
    const quern_preprocess_params *params = &preset->params;
    bool is_fixed = preset->size.h && preset->rule != QUERN_SIZE_SMALLEST_RECTANGLE;
    int64_t h = is_fixed ? preset->size.h : ANY, w = is_fixed ? preset->size.w : ANY;
    if (params->patch_h) {
        int64_t frames = params->frames ? params->frames : 1;
        int64_t row = preset->c * frames * params->patch_h * params->patch_w;
        int64_t patches = is_fixed ? h / params->patch_h * (w / params->patch_w) : ANY;
        return model->batches ? (struct dims){3, {ANY, patches, row}}
                              : (struct dims){2, {ANY, row}};
    }
    return preset->layout == QUERN_NCHW ? (struct dims){4, {ANY, preset->c, h, w}}
                                        : (struct dims){4, {ANY, h, w, preset->c}};
}

/* As a configuration declares them. */
static struct dims output_dims(const struct model *model, enum output output)
{
    struct dims dims = output == PIXEL_VALUES
                           ? pixel_dims(model)
                           : (struct dims){2, {ANY, output == PLACEMENTS ? 4 : 2}};
    if (model->batches)
        memmove(dims.sizes, dims.sizes + 1, --dims.rank * sizeof *dims.sizes);
    return dims;
}

static triton_error *check_dims(const struct model *model, const json_t *tensor)
{
    const char *name = string_of(tensor, "name");
    struct dims declared = dims_of(tensor), made = output_dims(model, output_named(name));
    bool fits = declared.rank == made.rank;
    for (uint32_t i = 0; fits && i < made.rank; i++)
        fits = declared.sizes[i] == made.sizes[i] || declared.sizes[i] == ANY;
    return fits ? NULL
                : refuse("output '%s' has dims [%s]; the settings give [%s]", name,
                         spelled(declared).text, spelled(made).text);
}

triton_error *declare_outputs(struct model *model, bool may_complete)
{
    const json_t *outputs = json_object_get(model->config, "output");
    for (size_t i = 0; i < json_array_size(outputs); i++)
        TRY(check_dims(model, json_array_get(outputs, i)));
    if (json_array_size(outputs) > 0)
        return NULL;
    if (!may_complete)
        return refuse("there is no output, and the server does not complete configurations");
    for (enum output output = 0; output < OUTPUT_COUNT; output++) {
        model->output_names[output] = output_names[output];
        TRY(declare(model->config, "output", output_names[output],
                    output == PIXEL_VALUES ? "TYPE_FP32" : "TYPE_INT64",
                    output_dims(model, output)));
    }
    return NULL;
}

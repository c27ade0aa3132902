#include "config.h"

#include <stdlib.h>
#include <string.h>

#include "errors.h"

static triton_error *parse(triton_message *message, json_t **config)
{
    const char *text = NULL;
    size_t size = 0;
    TRY(TRITONSERVER_MessageSerializeToJson(message, &text, &size));
    json_error_t error;
    *config = json_loadb(text, size, 0, &error);
    return *config ? NULL : refuse("the configuration cannot be read: %s", error.text);
}

triton_error *get_backend_config(triton_backend *backend, json_t **config)
{
    triton_message *message = NULL;
    TRY(TRITONBACKEND_BackendConfig(backend, &message));
    return parse(message, config);
}

triton_error *get_model_config(triton_model *model, json_t **config)
{
    triton_message *message = NULL;
    TRY(TRITONBACKEND_ModelConfig(model, TRITON_CONFIG_VERSION, &message));
    triton_error *error = parse(message, config);
    log_error(TRITONSERVER_MessageDelete(message));
    return error;
}

static triton_error *set_from_text(triton_model *model, const char *text)
{
    triton_message *message = NULL;
    TRY(TRITONSERVER_MessageNewFromSerializedJson(&message, text, strlen(text)));
    triton_error *error = TRITONBACKEND_ModelSetConfig(model, TRITON_CONFIG_VERSION, message);
    log_error(TRITONSERVER_MessageDelete(message));
    return error;
}

triton_error *set_model_config(triton_model *model, const json_t *config)
{
    char *text = json_dumps(config, JSON_COMPACT);
    triton_error *error = text ? set_from_text(model, text) : out_of_memory();
    free(text);
    return error;
}

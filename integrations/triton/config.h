/* Triton hands its configurations over as JSON. */
#ifndef QUERN_TRITON_CONFIG_H
#define QUERN_TRITON_CONFIG_H

#include <jansson.h>

#include "triton.h"

/* The caller owns each `config`. */
triton_error *get_backend_config(triton_backend *backend, json_t **config);
triton_error *get_model_config(triton_model *model, json_t **config);
triton_error *set_model_config(triton_model *model, const json_t *config);

#endif

/* The `parameters` of a model's configuration: a preset, and over it the fields that are given. */
#ifndef QUERN_TRITON_SETTINGS_H
#define QUERN_TRITON_SETTINGS_H

#include <jansson.h>
#include <quern/codec.h>

#include "triton.h"

struct settings {
    quern_preset preset; /* with its dtype, layout and channels filled in */
    quern_decode_params decoding;
    quern_layout image_layout; /* of raw images */
    int64_t max_output_bytes;  /* of one request */
};

/* Refuses a setting that is unknown or unreadable, or that the others leave without effect.
 * `parameters` may be NULL. */
triton_error *read_settings(json_t *parameters, bool takes_files, quern_dtype dtype,
                            struct settings *settings);

#endif

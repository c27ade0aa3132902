/* A loaded model: what its configuration declares and sets. Its instances only read it. */
#ifndef QUERN_TRITON_MODEL_H
#define QUERN_TRITON_MODEL_H

#include "settings.h"

enum input_form {
    FILE_STRINGS, /* each element is a file */
    FILE_BYTES,   /* the last axis is a file */
    RAW_IMAGES    /* the last three axes are an image */
};

enum output { PIXEL_VALUES, PLACEMENTS, IMAGE_SIZES, OUTPUT_COUNT };

enum { MAX_RANK = 4, ANY = -1 };

struct dims {
    uint32_t rank;
    int64_t sizes[MAX_RANK];
};

struct model {
    quern_context *context;
    json_t *config; /* holds the names */
    bool batches;   /* Triton puts an axis of images before the declared ones */
    const char *input_name;
    enum input_form form;
    const char *output_names[OUTPUT_COUNT]; /* NULL for one that is not declared */
    triton_type pixel_type;
    struct settings settings;
};

/* `model` starts as zeros, and must be unloaded even after a failure. */
triton_error *load_model(triton_model *handle, struct model *model);
void unload_model(struct model *model);

#endif

#include "context.h"

#include <pthread.h>

#include "status.h"
#include "util.h"

struct quern_context {
    quern_config config;
    const struct kernels *kernels;
};

static quern_context *default_context;
static pthread_mutex_t default_lock = PTHREAD_MUTEX_INITIALIZER;

quern_status quern_context_create(const quern_config *config, quern_context **context)
{
    if (!context)
        return FAIL(QUERN_INVALID_ARGUMENT, "context is NULL; it must point to the result");
    quern_config settings = config ? *config : (quern_config){0};
    TRY(quern_check_reserved("config", settings.reserved, COUNT_OF(settings.reserved)));
    const struct kernels *kernels = quern_kernels_for(settings.isa);
    if (!kernels)
        return FAIL(QUERN_UNSUPPORTED, "config.isa is %d, which this CPU lacks", (int)settings.isa);
    *context = malloc(sizeof **context);
    if (!*context)
        return quern_out_of_memory("a context", sizeof **context);
    **context = (quern_context){{.threads = 1, .isa = kernels->isa}, kernels};
    return QUERN_OK;
}

void quern_context_destroy(quern_context *context)
{
    free(context);
}

quern_status quern_context_resolve(quern_context **context)
{
    if (*context)
        return QUERN_OK;
    pthread_mutex_lock(&default_lock);
    quern_status status = default_context ? QUERN_OK : quern_context_create(NULL, &default_context);
    *context = default_context;
    pthread_mutex_unlock(&default_lock);
    return status;
}

quern_status quern_context_config(const quern_context *context, quern_config *config)
{
    if (!config)
        return FAIL(QUERN_INVALID_ARGUMENT, "config is NULL; it must point to the result");
    quern_context *resolved = (quern_context *)context;
    TRY(quern_context_resolve(&resolved));
    *config = resolved->config;
    return QUERN_OK;
}

const struct kernels *quern_context_kernels(const quern_context *context)
{
    return context->kernels;
}

#include "context.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "choices.h"
#include "config.h"
#include "errors.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static quern_context *shared;
static size_t users;

static bool is_added_by_server(const char *name)
{
    return !strcmp(name, "auto-complete-config") || !strcmp(name, "backend-directory") ||
           !strcmp(name, "default-max-batch-size") || !strcmp(name, "min-compute-capability");
}

static bool is_set(const char *variable)
{
    const char *value = getenv(variable);
    return value && *value;
}

/* Those of --backend-config. Options for all backends come mixed in, so none is refused by name. */
static triton_error *read_options(json_t *options, quern_config *config)
{
    /* The server's own threads and the other models want the same cores. */
    if (!json_object_get(options, "cpus") && !is_set("QUERN_CPUS") && !is_set("QUERN_PINNING"))
        config->pinning = QUERN_PIN_NONE;
    const struct setting table[] = {
        {"threads", read_count, .target = &config->threads},
        {"cpus", read_text, .target = &config->cpus},
        {"pinning", read_choice, &config->pinning, pinning_choices},
        {0},
    };
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach(options, name, value)
    {
        const struct setting *setting = find_setting(table, name);
        if (setting && json_is_string(value))
            TRY(setting->read(setting, json_string_value(value)));
        else if (!is_added_by_server(name))
            log_line(TRITON_LOG_WARN,
                     "quern ignores the backend option '%s'; it has threads, cpus and pinning",
                     name);
    }
    return NULL;
}

static void log_context(const quern_context *context)
{
    quern_config config;
    quern_host host;
    if (quern_context_config(context, &config) == QUERN_OK &&
        quern_context_host(context, &host) == QUERN_OK)
        log_line(TRITON_LOG_INFO, "quern %s: %d threads on CPUs %s, %s kernels", quern_version(),
                 config.threads, config.cpus, host.kernels);
}

static triton_error *create_context(triton_backend *backend)
{
    json_t *json = NULL;
    TRY(get_backend_config(backend, &json));
    quern_config config = {0};
    triton_error *error = read_options(json_object_get(json, "cmdline"), &config);
    if (!error)
        error = checked(quern_context_create(&config, &shared));
    if (!error)
        log_context(shared);
    json_decref(json);
    return error;
}

triton_error *acquire_context(triton_backend *backend, quern_context **context)
{
    pthread_mutex_lock(&lock);
    triton_error *error = users ? NULL : create_context(backend);
    if (!error) {
        users++;
        *context = shared;
    }
    pthread_mutex_unlock(&lock);
    return error;
}

void release_context(void)
{
    pthread_mutex_lock(&lock);
    if (--users == 0)
        quern_context_destroy(shared);
    pthread_mutex_unlock(&lock);
}

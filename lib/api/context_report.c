/* What a context tells its user about itself. */
#include <inttypes.h>

#include "base/status.h"
#include "runtime/context_state.h"

static quern_status begin_report(const quern_context **context, const char *name,
                                 const void *result)
{
    if (!result)
        return FAIL(QUERN_INVALID_ARGUMENT, "%s is NULL; it must point to the result", name);
    quern_context *resolved = (quern_context *)*context;
    TRY(quern_context_resolve(&resolved));
    *context = resolved;
    return QUERN_OK;
}

quern_status quern_context_config(const quern_context *context, quern_config *config)
{
    TRY(begin_report(&context, "config", config));
    *config = context->settings.config;
    return QUERN_OK;
}

quern_status quern_context_origins(const quern_context *context, quern_origins *origins)
{
    TRY(begin_report(&context, "origins", origins));
    *origins = context->settings.origins;
    return QUERN_OK;
}

quern_status quern_context_host(const quern_context *context, quern_host *host)
{
    TRY(begin_report(&context, "host", host));
    const struct cpu_domain *domain = &context->domain;
    struct topology_counts counts = quern_topology_count(domain->topology, &domain->allowed);
    *host = (quern_host){.kernels = context->kernels->name,
                         .packages = counts.packages,
                         .numa_nodes = counts.nodes,
                         .caches = counts.caches,
                         .cores = counts.cores,
                         .cpus = counts.cpus,
                         .pretend = domain->topology->pretend,
                         .quota_millicpus = context->quota};
    return QUERN_OK;
}

quern_status quern_context_thread_cpu(const quern_context *context, int32_t thread, quern_cpu *cpu)
{
    TRY(begin_report(&context, "cpu", cpu));
    int32_t threads = context->settings.config.threads;
    if (thread < 0 || thread >= threads)
        return FAIL(QUERN_INVALID_ARGUMENT, "thread is %" PRId32 "; it must be from 0 to %" PRId32,
                    thread, threads - 1);
    static const struct cpu anywhere = {-1, -1, -1, -1, -1, -1};
    const struct cpu *cpus = context->domain.cpus;
    const struct cpu *planned = cpus ? &cpus[thread] : &anywhere;
    *cpu = (quern_cpu){.number = planned->number,
                       .package = planned->package,
                       .numa_node = planned->node,
                       .cache = planned->cache,
                       .core = planned->core,
                       .kind = planned->kind};
    return QUERN_OK;
}
